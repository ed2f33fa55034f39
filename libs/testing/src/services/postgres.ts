import { execFile, execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chownSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { freePort } from '../free-port';
import { findPostgresFolder } from './find-programs';
import { ServerProcess } from './server-process';
import type { OwnService, Service } from './service';
import { temporaryFolder } from './temporary-folder';

/** An empty database: a new one on TEST_DATABASE_URL's server if that is set, else on a server of its own. */
export async function startPostgres(): Promise<Service> {
  const serverUrl = process.env.TEST_DATABASE_URL;
  if (!serverUrl) return startOwnPostgres();
  const name = `toolgate_test_${randomUUID().replaceAll('-', '')}`;
  await execute(serverUrl, `CREATE DATABASE ${name}`);
  const url = new URL(serverUrl);
  url.pathname = name;
  return { url: url.href, stop: () => execute(serverUrl, `DROP DATABASE IF EXISTS ${name} WITH (FORCE)`) };
}

/** Without `fsync` a commit survives a killed process, though not a power cut. */
export async function startOwnPostgres({ fsync = false } = {}): Promise<OwnService> {
  const programs = findPostgresFolder();
  if (!programs) throw new Error('Postgres is not installed: initdb and postgres were not found');
  const folder = temporaryFolder('postgres');
  const account = unprivilegedAccount();
  if (account) chownSync(folder.path, account.uid, account.gid);
  const options = { ...account, cwd: folder.path };
  const initdb = ['-D', 'data', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'];
  await promisify(execFile)(join(programs, 'initdb'), initdb, options);

  const port = await freePort();
  const url = `postgresql://postgres@127.0.0.1:${port}/postgres`;
  const settings = [`port=${port}`, 'listen_addresses=127.0.0.1', 'unix_socket_directories=', `fsync=${fsync}`];
  const server = new ServerProcess({
    ...options,
    command: join(programs, 'postgres'),
    args: ['-D', 'data', ...settings.flatMap((setting) => ['-c', setting])],
    ready: () => execute(url, 'SELECT 1'),
    stopSignal: 'SIGQUIT',
  });
  await server.start();
  return { url, process: server, stop: () => server.stop().then(() => folder.remove()) };
}

/** Postgres refuses to run as root. */
function unprivilegedAccount(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string): number =>
    Number(execFileSync('sh', ['-c', `id ${flag} postgres 2>/dev/null || id ${flag} nobody`], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

async function execute(connectionString: string, statement: string): Promise<void> {
  const client = new pg.Client({ connectionString });
  try {
    await client.connect();
    await client.query(statement);
  } finally {
    await client.end();
  }
}
