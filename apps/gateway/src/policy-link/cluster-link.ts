import { listSetting, type Limiter, type PolicyPlane } from '@toolgate/contracts';
import type { Logger } from '@toolgate/telemetry';
import { DurableAudit } from './audit/durable-audit';
import { QueuedAudit } from './audit/queued-audit';
import { RedisDurability } from './audit/redis-durability';
import { PolicyClient } from './client/policy-client';
import { RedisNotices } from './client/redis-notices';
import { connectRedis } from './connect-redis';
import { RedisLimiter } from './limits/redis-limiter';

interface ClusterLinkOptions {
  /** One URL, or those of several replicas: a list, or separated by commas. */
  policyUrl: string | readonly string[];
  redisUrl: string;
  internalToken: string;
  /** Each tenant's share of the audit queue. */
  maxBacklogBytes: number;
  logger: Logger;
}

export interface PolicyLink {
  /** Its `audit` makes one job or request of each write, and so belongs behind a `BatchedAudit`. */
  plane: PolicyPlane;
  limiter: Limiter;
  /** Whether Redis is connected. `Snapshots.ready` speaks for the policy app. */
  ready(): boolean;
  /** Resolves once the first try to reach Redis has succeeded or failed. */
  started: Promise<void>;
  close(): Promise<void>;
}

/** The policy plane of a cluster. Neither Redis nor the policy app has to be up yet. */
export function connectClusterLink(options: ClusterLinkOptions): PolicyLink {
  const { policyUrl, redisUrl, internalToken, maxBacklogBytes, logger } = options;
  const client = new PolicyClient(listSetting.parse(String(policyUrl)), internalToken, logger);
  const redis = connectRedis(redisUrl, logger);
  const subscriber = connectRedis(redisUrl, logger);
  const queue = new QueuedAudit(redis, maxBacklogBytes);
  const durability = new RedisDurability(redis, logger);
  const audit = new DurableAudit(queue, durability, client.storage);
  const limiter = new RedisLimiter(redis);
  const notices = new RedisNotices(subscriber, logger);
  return {
    plane: {
      feed: client.feed,
      credentials: client.credentials,
      runs: client.runs,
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
