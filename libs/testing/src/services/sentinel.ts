import { equal, notEqual, ok } from 'node:assert';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { eventually } from '../eventually';
import { freePort } from '../free-port';
import { findRedisFolder } from './find-programs';
import { startOwnRedis } from './redis';
import { ServerProcess } from './server-process';
import type { OwnService, Service } from './service';
import { temporaryFolder } from './temporary-folder';

const NAME = 'toolgate';
const PATIENTLY = { timeoutMs: 120_000 };

/** Two Redis servers under one Sentinel. `url` is a `redis+sentinel://` one. */
export interface SentinelGroup extends Service {
  servers: OwnService[];
  /** The server that Sentinel names now. */
  primary: () => Promise<OwnService>;
  /** Waits until the other server follows the primary and could take over. Gives the primary. */
  settled: () => Promise<OwnService>;
  /** Has Sentinel promote the replica while the primary runs. Gives the new primary. */
  failOver: () => Promise<OwnService>;
}

/** Sentinel also fails over by itself, when the primary has been silent for `downAfterMs`. */
export async function startSentinel({ downAfterMs = 600_000 } = {}): Promise<SentinelGroup> {
  const args = ['--repl-diskless-sync-delay', '0'];
  const servers = await Promise.all([startOwnRedis({ args }), startOwnRedis({ args })]);
  await ask(servers[1], 'REPLICAOF', '127.0.0.1', portOf(servers[0]));

  const folder = temporaryFolder('sentinel');
  const port = await freePort();
  const lines = [
    `port ${port}`,
    'bind 127.0.0.1',
    `sentinel monitor ${NAME} 127.0.0.1 ${portOf(servers[0])} 1`,
    `sentinel down-after-milliseconds ${NAME} ${downAfterMs}`,
    `sentinel failover-timeout ${NAME} 3000`,
  ];
  writeFileSync(join(folder.path, 'sentinel.conf'), lines.join('\n'));
  const process = new ServerProcess({
    command: join(findRedisFolder()!, 'redis-server'),
    args: ['sentinel.conf', '--sentinel'],
    cwd: folder.path,
    ready: (output) => ok(output.includes('+monitor')),
  });
  await process.start();
  const sentinel = (...words: string[]): Promise<unknown> =>
    ask({ url: `redis://127.0.0.1:${port}` }, 'SENTINEL', ...words);
  // Its usual pace makes a failover, and the return of the old primary, take over ten seconds.
  await sentinel('DEBUG', 'info-period', '300', 'publish-period', '200', 'tilt-period', '1000');

  async function primary(): Promise<OwnService> {
    const [, named] = (await sentinel('GET-MASTER-ADDR-BY-NAME', NAME)) as string[];
    return servers.find((server) => portOf(server) === named)!;
  }

  const settled = (): Promise<OwnService> =>
    eventually(async () => {
      const current = await primary();
      const [replica = []] = (await sentinel('REPLICAS', NAME)) as string[][];
      const fact = (name: string): string | undefined => replica[replica.indexOf(name) + 1];
      equal([fact('flags'), fact('master-link-status'), fact('master-port')].join(), `slave,ok,${portOf(current)}`);
      return current;
    }, PATIENTLY);

  return {
    url: `redis+sentinel://127.0.0.1:${port}/${NAME}`,
    servers,
    primary,
    settled,
    async failOver() {
      const old = await settled();
      await eventually(async () => {
        // It refuses while one is under way, and gives up one that takes too long.
        if ((await primary()) === old) await sentinel('FAILOVER', NAME);
        notEqual(await primary(), old);
      }, PATIENTLY);
      return primary();
    },
    async stop() {
      await process.kill();
      await Promise.all([folder.remove(), ...servers.map((server) => server.stop())]);
    },
  };
}

const portOf = ({ url }: Service): string => new URL(url).port;

async function ask({ url }: { url: string }, command: string, ...words: string[]): Promise<unknown> {
  const redis = new Redis(url, { protocol: 2, retryStrategy: null }).on('error', () => {});
  return redis.call(command, ...words).finally(() => redis.disconnect());
}
