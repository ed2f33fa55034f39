import type { Logger } from '@toolgate/telemetry';
import { Redis } from 'ioredis';

const COMMAND_DEADLINE_MS = 2000;

/** A connection that fails commands quickly while Redis is away, never repeats one, and reconnects for ever. */
export function connectRedis(url: string, logger: Logger): Redis {
  const redis = new Redis(url, {
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    autoResubscribe: false,
    maxRetriesPerRequest: 0,
    connectTimeout: COMMAND_DEADLINE_MS,
    commandTimeout: COMMAND_DEADLINE_MS,
    // A peer that went silent loses its socket, after which commands fail at once.
    socketTimeout: 2 * COMMAND_DEADLINE_MS,
    disconnectTimeout: 100,
    retryStrategy: (attempt) => Math.min(attempt * 50, 500),
  });
  let reported = false;
  redis.on('ready', () => (reported = false));
  redis.on('error', (error) => {
    if (!reported) logger.warn({ err: error }, 'Redis cannot be reached');
    reported = true;
  });
  return redis;
}
