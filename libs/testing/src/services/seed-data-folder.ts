import { execFile } from 'node:child_process';
import { hash } from 'node:crypto';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';

const MIGRATIONS = 'prisma/migrations';

const CREATE = `import { PGlite } from '@electric-sql/pglite';
  import { text } from 'node:stream/consumers';
  const database = await PGlite.create(process.argv[1]);
  await database.exec(await text(process.stdin));
  await database.close();`;

/** Prisma's table. */
const HISTORY = `CREATE TABLE _prisma_migrations (
  id varchar(36) PRIMARY KEY DEFAULT gen_random_uuid(), checksum varchar(64) NOT NULL, finished_at timestamptz DEFAULT now(),
  migration_name varchar(255) NOT NULL, logs text, rolled_back_at timestamptz,
  started_at timestamptz NOT NULL DEFAULT now(), applied_steps_count integer NOT NULL DEFAULT 1);`;

/**
 * Gives a data folder an embedded database with no rows, kept between runs, so that a test skips the slow initialisation.
 * Without `tables` no migration has been applied to it.
 */
export async function seedDataFolder(dataDir: string, { tables = true } = {}): Promise<void> {
  const manifest = readFileSync('node_modules/@electric-sql/pglite/package.json', 'utf8');
  const sql = tables ? allMigrations() : '';
  const template = resolve('node_modules/.cache', `pglite-${hash('sha1', manifest + sql)}`);
  if (!existsSync(template)) {
    mkdirSync(resolve(template, '..'), { recursive: true });
    const draft = mkdtempSync(template);
    const creating = promisify(execFile)(process.execPath, [
      '--liftoff-only',
      '--input-type=module',
      '--eval',
      CREATE,
      draft,
    ]);
    creating.child.stdin?.end(sql);
    await creating;
    if (existsSync(template)) rmSync(draft, { recursive: true });
    else renameSync(draft, template);
  }
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const database = join(dataDir, 'database');
  cpSync(template, database, { recursive: true });
  // No test cuts the power, so its first start need not sync a thousand files.
  const { ino, birthtimeMs } = statSync(database);
  writeFileSync(join(database, 'toolgate-synced'), `${ino} ${birthtimeMs}`);
}

function allMigrations(): string {
  const names = readdirSync(MIGRATIONS).filter((name) => /^\d+_/.test(name));
  const steps = names.sort().map((name) => {
    const sql = readFileSync(join(MIGRATIONS, name, 'migration.sql'), 'utf8').replaceAll('\r\n', '\n');
    return `${sql};\nINSERT INTO _prisma_migrations (checksum, migration_name) VALUES ('${hash('sha256', sql)}', '${name}');`;
  });
  return [HISTORY, ...steps].join('\n');
}
