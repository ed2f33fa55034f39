import { ok } from 'node:assert';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { eventually } from '../eventually';
import { freePort } from '../free-port';
import { findRedisFolder } from './find-programs';
import { ServerProcess } from './server-process';
import type { OwnService, Service } from './service';
import { temporaryFolder } from './temporary-folder';

const CLAIM_SECONDS = 900;

/** An empty Redis: a server of its own, or a numbered database on TEST_REDIS_URL's server if that is set. */
export function startRedis(): Promise<Service> {
  const serverUrl = process.env.TEST_REDIS_URL;
  return serverUrl ? claimDatabase(serverUrl) : startOwnRedis({ durable: false });
}

/** When `durable`, every acknowledged write survives a kill, as with the compose file's settings. */
export async function startOwnRedis({ durable = true, args = [] as string[] } = {}): Promise<OwnService> {
  const programs = findRedisFolder();
  if (!programs) throw new Error('Redis is not installed: redis-server was not found');
  const folder = temporaryFolder('redis');
  const port = await freePort();
  const persistence = durable ? ['--appendonly', 'yes', '--appendfsync', 'always'] : [];
  const server = new ServerProcess({
    command: join(programs, 'redis-server'),
    args: ['--port', String(port), '--bind', '127.0.0.1', '--save', '', ...persistence, ...args],
    cwd: folder.path,
    ready: (output) => ok(output.includes('Ready to accept connections')),
  });
  await server.start();
  return { url: `redis://127.0.0.1:${port}`, process: server, stop: () => server.kill().then(() => folder.remove()) };
}

/** Test workers share the server. Each claims one of its databases 1 to 15 by a key in database 0, and empties it. */
async function claimDatabase(serverUrl: string): Promise<Service> {
  const redis = new Redis(serverUrl, { maxRetriesPerRequest: 1 });
  const claimKey = (database: number): string => `toolgate-test:claim:${database}`;
  const empty = (database: number): Promise<unknown> => redis.pipeline().select(database).flushdb().select(0).exec();
  try {
    await redis.select(0);
    const database = await eventually(async () => {
      for (let candidate = 1; candidate < 16; candidate++) {
        if (await redis.set(claimKey(candidate), '', 'EX', CLAIM_SECONDS, 'NX')) return candidate;
      }
      throw new Error('TEST_REDIS_URL: databases 1 to 15 are all claimed');
    });
    await empty(database);
    const url = new URL(serverUrl);
    url.pathname = `/${database}`;
    return {
      url: url.href,
      async stop() {
        await empty(database);
        await redis.del(claimKey(database));
        await redis.quit();
      },
    };
  } catch (error) {
    redis.disconnect();
    throw error;
  }
}
