import { listSetting, type Limiter, type PolicyPlane } from '@toolgate/contracts';
import type { Logger } from '@toolgate/telemetry';
import { connectRedis } from './connect-redis';
import { PolicyClient } from './policy-client';
import { QueuedAudit } from './queued-audit';
import { RedisLimiter } from './redis-limiter';
import { RedisNotices } from './redis-notices';

interface PlaneOptions {
  /** One URL, or those of several replicas: a list, or separated by commas. */
  policyUrl: string | readonly string[];
  redisUrl: string;
  internalToken: string;
  /** Each tenant's share of the audit queue. */
  maxBacklogBytes: number;
  logger: Logger;
}

export interface PlaneConnection {
  /** Its `audit` makes one job of each write, and so belongs behind a `BatchedAudit`. */
  plane: PolicyPlane;
  limiter: Limiter;
  /** Whether Redis is connected. `Snapshots.ready` speaks for the policy app. */
  ready(): boolean;
  /** Resolves once the first try to reach Redis has succeeded or failed. */
  started: Promise<void>;
  close(): Promise<void>;
}

/** The policy plane of a cluster. Neither Redis nor the policy app has to be up yet. */
export function connectPlane(options: PlaneOptions): PlaneConnection {
  const { policyUrl, redisUrl, internalToken, maxBacklogBytes, logger } = options;
  const client = new PolicyClient(listSetting.parse(String(policyUrl)), internalToken, logger);
  const redis = connectRedis(redisUrl, logger);
  const subscriber = connectRedis(redisUrl, logger);
  const audit = new QueuedAudit(redis, maxBacklogBytes);
  const limiter = new RedisLimiter(redis);
  const notices = new RedisNotices(subscriber, logger);
  return {
    plane: { feed: client.feed, credentials: client.credentials, runs: client.runs, audit, notices },
    limiter,
    ready: () => redis.status === 'ready',
    started: new Promise((resolve) => redis.once('ready', resolve).once('close', resolve)),
    close: async () => {
      limiter.close();
      await Promise.all([audit.close(), client.close()]);
      redis.disconnect();
      subscriber.disconnect();
    },
  };
}
