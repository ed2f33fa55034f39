import { once } from 'node:events';
import type { Logger } from '@toolgate/telemetry';
import type { Redis } from 'ioredis';

const TIMEOUT_MS = 2000;

/** Resolves after the first attempt, whatever its end: the client keeps reconnecting, and `/readyz` tells. */
export async function connectRedis(url: string, logger: Logger): Promise<Redis> {
  // This and BullMQ are loaded only where there is a Redis, which saves an embedded process memory and time.
  const { Redis } = await import('ioredis');
  const redis = new Redis(url, {
    enableOfflineQueue: false,
    maxRetriesPerRequest: 0,
    connectTimeout: TIMEOUT_MS,
    commandTimeout: TIMEOUT_MS,
    retryStrategy: (attempt) => Math.min(attempt * 100, 1000),
  });
  let reported = false;
  redis.on('ready', () => (reported = false));
  redis.on('error', (err) => {
    if (!reported) logger.warn({ err }, 'Redis is unreachable');
    reported = true;
  });
  await once(redis, 'ready').catch(() => {});
  return redis;
}
