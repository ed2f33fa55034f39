import { listSetting } from '@toolgate/contracts';
import { connectRedis, REDIS_TIMEOUT_MS } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import type { Redis } from 'ioredis';
import { DurableAudit } from './audit/durable-audit';
import { QueuedAudit } from './audit/queued-audit';
import { RedisDurability } from './audit/redis-durability';
import { PolicyClient } from './client/policy-client';
import { RedisNotices } from './client/redis-notices';
import { RedisLimiter } from './limits/redis-limiter';
import type { PolicyLink } from './policy-link';

const REDIS_OPTIONS = {
  // A command whose answer was lost may have run, so it is never sent again.
  autoResendUnfulfilledCommands: false,
  autoResubscribe: false,
  // A peer that went silent loses its socket, after which commands fail at once.
  socketTimeout: 2 * REDIS_TIMEOUT_MS,
  disconnectTimeout: 100,
  retryStrategy: (attempt: number): number => Math.min(attempt * 50, 500),
  outageWarning: 'Redis cannot be reached',
};

interface ClusterLinkOptions {
  /** One URL, or those of several replicas: a list, or separated by commas. */
  policyUrl: string | readonly string[];
  redisUrl: string;
  internalToken: string;
  /** Each tenant's share of the audit queue. */
  maxBacklogBytes: number;
  logger: Logger;
}

/** The link of a separate gateway. Neither Redis nor the policy app has to be up yet. */
export async function connectClusterLink(options: ClusterLinkOptions): Promise<PolicyLink> {
  const { policyUrl, redisUrl, internalToken, maxBacklogBytes, logger } = options;
  const client = new PolicyClient(listSetting.parse(String(policyUrl)), internalToken, logger);
  const connect = (): Promise<Redis> => connectRedis(redisUrl, logger, REDIS_OPTIONS);
  const [redis, subscriber] = await Promise.all([connect(), connect()]);
  const queue = new QueuedAudit(redis, maxBacklogBytes);
  const durability = new RedisDurability(redis, logger);
  const audit = new DurableAudit(queue, durability, client.storage);
  const limiter = new RedisLimiter(redis);
  const notices = new RedisNotices(subscriber, logger);
  return {
    ports: {
      feed: client.feed,
      credentials: client.credentials,
      runs: client.runs,
      spending: client.spending,
      userSignIn: client.userSignIn,
      mcpSignIn: client.mcpSignIn,
      pauses: client.pauses,
      userConnections: client.userConnections,
      subscriptions: client.subscriptions,
      storage: client.storage,
      audit,
      notices,
    },
    limiter,
    ready: () => redis.status === 'ready',
    started: new Promise((resolve) => redis.once('ready', resolve).once('close', resolve)).then(
      () => durability.checked,
    ),
    close: async () => {
      limiter.close();
      durability.close();
      await Promise.all([queue.close(), client.close()]);
      redis.disconnect();
      subscriber.disconnect();
    },
  };
}
