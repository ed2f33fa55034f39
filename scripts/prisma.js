// Usage: node scripts/prisma.js generate | init | new NAME | drift
// Prisma's native schema engine is a download, so migrations are written and checked with its WebAssembly build.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';

const resolve = (specifier) => fileURLToPath(import.meta.resolve(specifier));
const schemaFolder = resolve('../prisma');
const migrationsFolder = join(schemaFolder, 'migrations');
const FIRST_MIGRATION = '0001_init';

const migrationNames = () =>
  existsSync(migrationsFolder)
    ? readdirSync(migrationsFolder)
        .filter((name) => /^\d+_/.test(name))
        .sort()
    : [];

function generate() {
  // `prisma generate` wants the engine to exist but never runs it.
  const env = { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' };
  const cli = resolve('../node_modules/prisma/build/index.js');
  // What it prints is shown only if it fails.
  execFileSync(process.execPath, [cli, 'generate', '--schema', schemaFolder], { env, stdio: 'pipe' });
}

async function loadEngine() {
  const glue = await import('@prisma/schema-engine-wasm/schema_engine_bg');
  const bytes = readFileSync(`${resolve('@prisma/schema-engine-wasm/schema_engine_bg').slice(0, -3)}.wasm`);
  const { instance } = await WebAssembly.instantiate(bytes, { './schema_engine_bg.js': glue });
  glue.__wbg_set_wasm(instance.exports);
  instance.exports.__wbindgen_start();
  return glue.SchemaEngine;
}

/** The SQL that leads from these migrations to the schema, or null when they agree. */
async function missingSql(migrations) {
  // The database and the engine end before optimising their WebAssembly would pay.
  setFlagsFromString('--liftoff-only');
  const { PGlite } = await import('@electric-sql/pglite');
  const { PrismaPGlite } = await import('pglite-prisma-adapter');
  const { bindMigrationAwareSqlAdapterFactory } = await import('@prisma/driver-adapter-utils');
  const scratch = new PGlite();
  for (const name of migrations)
    await scratch.exec(readFileSync(join(migrationsFolder, name, 'migration.sql'), 'utf8'));

  const files = readdirSync(schemaFolder)
    .filter((name) => name.endsWith('.prisma'))
    .map((path) => ({ path, content: readFileSync(join(schemaFolder, path), 'utf8') }));
  const engine = await (
    await loadEngine()
  ).new(
    { datamodels: files.map(({ path, content }) => [path, content]) },
    () => {},
    bindMigrationAwareSqlAdapterFactory(new PrismaPGlite(scratch)),
  );
  const { exitCode, stdout } = await engine.diff({
    from: { tag: 'schemaDatasource', files, configDir: '.' },
    to: { tag: 'schemaDatamodel', files },
    script: true,
    exitCode: true,
    filters: { externalTables: [], externalEnums: [] },
  });
  await scratch.close();
  return exitCode === 0 ? null : stdout;
}

function fail(message) {
  console.error(message);
  process.exit(1);
}

async function writeMigration(name, after) {
  generate();
  const sql = (await missingSql(after)) ?? fail('The migrations already match the schema.');
  mkdirSync(join(migrationsFolder, name), { recursive: true });
  writeFileSync(join(migrationsFolder, name, 'migration.sql'), sql);
  console.log(`Wrote prisma/migrations/${name}/migration.sql`);
}

const commands = {
  generate,
  async init() {
    if (migrationNames().length > 1) fail('Later migrations build on the first one. Use `new NAME`.');
    await writeMigration(FIRST_MIGRATION, []);
  },
  async new(name = '') {
    if (!/^\w+$/.test(name)) fail('Give the migration a name of letters, digits and underscores.');
    const existing = migrationNames();
    await writeMigration(`${String(existing.length + 1).padStart(4, '0')}_${name}`, existing);
  },
  async drift() {
    const sql = await missingSql(migrationNames());
    if (sql) fail(`The migrations do not match the schema. \`node scripts/prisma.js new NAME\` would add:\n\n${sql}`);
    console.log('The migrations match the schema.');
  },
};

const [command, ...rest] = process.argv.slice(2);
if (!Object.hasOwn(commands, command)) fail('Usage: node scripts/prisma.js generate | init | new NAME | drift');
await commands[command](...rest);
