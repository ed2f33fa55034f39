import type { Logger } from '@toolgate/telemetry';
import type { Redis, RedisOptions } from 'ioredis';

/** For connecting, and for each command. */
export const REDIS_TIMEOUT_MS = 2000;

type ConnectOptions = RedisOptions & { outageWarning?: string };

/**
 * Gives a client that is still connecting. While Redis is down, its commands fail at once, it keeps reconnecting, and
 * it logs `outageWarning` once.
 */
export async function connectRedis(
  url: string,
  logger: Logger,
  { outageWarning = 'Redis is unreachable', ...options }: ConnectOptions = {},
): Promise<Redis> {
  // Loaded on demand, which saves an embedded process memory and start-up time.
  const { default: Redis } = await import('ioredis');
  const redis = new Redis(url, {
    enableOfflineQueue: false,
    maxRetriesPerRequest: 0,
    connectTimeout: REDIS_TIMEOUT_MS,
    commandTimeout: REDIS_TIMEOUT_MS,
    retryStrategy: (attempt) => Math.min(attempt * 100, 1000),
    ...options,
  });
  let reported = false;
  redis.on('ready', () => (reported = false));
  redis.on('error', (err) => {
    if (!reported) logger.warn({ err }, outageWarning);
    reported = true;
  });
  return redis;
}
