import { ok } from 'node:assert';
import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../free-port';
import { findPgBouncerFolder } from './find-programs';
import { ServerProcess } from './server-process';
import type { OwnService } from './service';
import { temporaryFolder } from './temporary-folder';

/** PgBouncer in transaction mode in front of the database at `databaseUrl`, and otherwise as it comes. */
export async function startPgBouncer(databaseUrl: string, settings: Record<string, string> = {}): Promise<OwnService> {
  const programs = findPgBouncerFolder();
  if (!programs) throw new Error('PgBouncer is not installed: pgbouncer was not found');
  const folder = temporaryFolder('pgbouncer');
  chmodSync(folder.path, 0o755);
  const url = new URL(databaseUrl);
  const login = `user=${url.username}${url.password && ` password=${url.password}`}`;
  const port = await freePort();
  const all = {
    listen_addr: '127.0.0.1',
    listen_port: port,
    unix_socket_dir: '',
    auth_type: 'any',
    pool_mode: 'transaction',
    ...settings,
  };
  const lines = [
    '[databases]',
    `* = host=${url.hostname} port=${url.port || 5432} ${login}`,
    '[pgbouncer]',
    ...Object.entries(all).map(([name, value]) => `${name} = ${value}`),
  ];
  writeFileSync(join(folder.path, 'pgbouncer.ini'), lines.join('\n'));
  const server = new ServerProcess({
    command: join(programs, 'pgbouncer'),
    // It refuses to run as root.
    args: [...(process.getuid?.() === 0 ? ['-u', 'nobody'] : []), 'pgbouncer.ini'],
    cwd: folder.path,
    ready: (output) => ok(output.includes('process up')),
  });
  await server.start();
  url.host = `127.0.0.1:${port}`;
  return { url: url.href, process: server, stop: () => server.kill().then(() => folder.remove()) };
}
