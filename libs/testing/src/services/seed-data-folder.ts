import { execFile } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';

const CREATE = "import { PGlite } from '@electric-sql/pglite'; await (await PGlite.create(process.argv[1])).close();";

/** Gives a data folder an empty embedded database, kept between runs, so that a test skips the slow initialisation. */
export async function seedDataFolder(dataDir: string): Promise<void> {
  const manifest = readFileSync('node_modules/@electric-sql/pglite/package.json', 'utf8');
  const template = resolve(
    'node_modules/.cache',
    `empty-pglite-${(JSON.parse(manifest) as { version: string }).version}`,
  );
  if (!existsSync(template)) {
    mkdirSync(resolve(template, '..'), { recursive: true });
    const draft = mkdtempSync(template);
    await promisify(execFile)(process.execPath, ['--liftoff-only', '--input-type=module', '--eval', CREATE, draft]);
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
