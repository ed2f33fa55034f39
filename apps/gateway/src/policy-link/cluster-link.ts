import { listSetting } from '@toolgate/contracts';
import { awaitRedis, connectRedis, probeRedis } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import { DurableAudit } from './audit/durable-audit';
import { QueuedAudit } from './audit/queued-audit';
import { RedisDurability } from './audit/redis-durability';
import { PolicyClient } from './client/policy-client';
import { RedisNotices } from './client/redis-notices';
import { RedisLimiter } from './limits/redis-limiter';
import type { PolicyLink } from './policy-link';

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
  const [redis, subscriber] = await Promise.all([connectRedis(redisUrl, logger), connectRedis(redisUrl, logger)]);
  const queue = new QueuedAudit(redis, maxBacklogBytes);
  const durability = new RedisDurability(redis, logger);
  const audit = new DurableAudit(queue, durability, client.storage);
  const limiter = new RedisLimiter(redis);
  const notices = new RedisNotices(subscriber, logger);
  const started = awaitRedis(redis).then(() => durability.checked);
  // It may be rejected before the app, which is still being built, waits for it.
  started.catch(() => {});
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
    ready: () =>
      probeRedis(redis).then(
        () => true,
        () => false,
      ),
    started,
    close: async () => {
      limiter.close();
      durability.close();
      await Promise.all([queue.close(), client.close()]);
      redis.disconnect();
      subscriber.disconnect();
    },
  };
}
