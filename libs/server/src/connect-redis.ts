import { SettingsError } from '@toolgate/contracts';
import type { Logger } from '@toolgate/telemetry';
import type { Redis, RedisOptions } from 'ioredis';
import { readRedisUrl } from './redis-url';

/** For connecting, and for each command. */
const TIMEOUT_MS = 2000;

const retryDelay = (attempt: number): number => Math.min(attempt * 50, 500);

const OPTIONS: RedisOptions = {
  enableOfflineQueue: false,
  maxRetriesPerRequest: 0,
  // A command whose answer was lost may have run, so it is never sent again.
  autoResendUnfulfilledCommands: false,
  autoResubscribe: false,
  connectTimeout: TIMEOUT_MS,
  commandTimeout: TIMEOUT_MS,
  // A peer that went silent loses its socket, after which commands fail at once.
  socketTimeout: 2 * TIMEOUT_MS,
  disconnectTimeout: 100,
  retryStrategy: retryDelay,
  // After a failover under Sentinel, the old primary may take writes for a while, or fall silent.
  failoverDetector: true,
  sentinelCommandTimeout: TIMEOUT_MS,
  sentinelRetryStrategy: retryDelay,
  sentinelReconnectStrategy: () => TIMEOUT_MS,
};

/** What `probeRedis` is told by a server that can never do. */
const UNFIT: [RegExp, string][] = [
  [/^(CROSSSLOT|CLUSTERDOWN|MOVED)/, 'Redis in cluster mode is not supported. Use one primary, or Sentinel.'],
  [/^ERR unknown command .del\b/, 'this server stores no keys. For a Sentinel, use redis+sentinel://HOST:PORT/NAME.'],
];

const problemIn = ({ message }: Error): string | undefined => UNFIT.find(([answer]) => answer.test(message))?.[1];

/**
 * Gives a client that is still connecting. While Redis is down, its commands fail at once, it keeps reconnecting, and
 * it logs one warning.
 */
export async function connectRedis(redisUrl: string, logger: Logger): Promise<Redis> {
  const [url, options] = readRedisUrl(redisUrl);
  // Loaded on demand, which saves an embedded process memory and start-up time.
  const { default: Redis } = await import('ioredis');
  let problem: string | undefined;
  const reconnectOnError = (error: Error): boolean => {
    // A server that was down at start-up could not be refused then.
    if (!problem && (problem = problemIn(error))) logger.error(`REDIS_URL: ${problem}`);
    // After a failover the address leads to the new primary, but an open connection stays with the old one.
    return /\b(READONLY|UNBLOCKED)\b/.test(error.message);
  };
  const redis = new Redis(url, { ...OPTIONS, ...options, reconnectOnError });
  const orUnnamed = options.name ? `, or no Sentinel knows a primary named ${options.name}` : '';
  let reported = false;
  redis.on('ready', () => (reported = false));
  redis.on('error', (err) => {
    if (!reported) logger.warn({ err }, `Redis is unreachable${orUnnamed}`);
    reported = true;
  });
  return redis;
}

/**
 * Rejects unless Redis would take Toolgate's writes now. It deletes two keys that never exist: a replica refuses any
 * write, and a cluster one that spans its slots.
 */
export async function probeRedis(redis: Redis): Promise<void> {
  await redis.del('toolgate:probe:a', 'toolgate:probe:b');
}

/** Waits for a new client's first try. Rejects only for a kind of server that can never do, not for one that is down. */
export async function awaitRedis(redis: Redis): Promise<void> {
  await new Promise<void>((resolve) => {
    // While no Sentinel answers, the client reports errors and has no connection to close.
    redis.once('ready', resolve).once('close', resolve);
    redis.once('error', () => redis.status === 'connecting' && resolve());
  });
  await probeRedis(redis).catch((error: Error) => {
    const problem = problemIn(error);
    if (problem) throw new SettingsError(`REDIS_URL: ${problem}`);
  });
}
