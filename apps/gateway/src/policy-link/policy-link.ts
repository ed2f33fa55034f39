import { SettingsError, type Limiter, type PolicyPlane } from '@toolgate/contracts';
import type { Logger } from '@toolgate/telemetry';
import type { Settings } from '../platform/settings';
import type { Host } from '../platform/tokens';
import { MemoryLimiter } from './limits/memory-limiter';

/** Injects `PolicyLink`. */
export const POLICY_LINK = Symbol('policy link');

/** Injects the `RunStore` to use: the link's, with its operations counted by `StoreBacklog`. */
export const RUN_STORE = Symbol('run store');

/** How a gateway reaches the policy app: by direct calls in one process, or over HTTP and Redis in a cluster. */
export interface PolicyLink {
  /** Its `audit` makes one job or request of each write, and so belongs behind a `BatchedAudit`. */
  readonly ports: PolicyPlane;
  readonly limiter: Limiter;
  /** Resolves once the first try to reach Redis has succeeded or failed. Rejects for a Redis that can never do. */
  readonly started: Promise<void>;
  /** Whether Redis takes writes, where there is one. `Snapshots.ready` says whether the policy app answers. */
  ready(): Promise<boolean>;
  close(): Promise<void>;
}

export async function openPolicyLink(settings: Settings, logger: Logger, { policyApp }: Host): Promise<PolicyLink> {
  if (policyApp) {
    const done = Promise.resolve();
    return {
      ports: policyApp,
      limiter: new MemoryLimiter(),
      started: done,
      ready: () => Promise.resolve(true),
      close: () => done,
    };
  }

  const { TOOLGATE_POLICY_URL, REDIS_URL, TOOLGATE_INTERNAL_TOKEN } = settings;
  const internalToken = TOOLGATE_INTERNAL_TOKEN?.[0];
  if (!TOOLGATE_POLICY_URL || !REDIS_URL || !internalToken) {
    const missing = Object.entries({ TOOLGATE_POLICY_URL, REDIS_URL, TOOLGATE_INTERNAL_TOKEN }).flatMap(
      ([name, value]) => (value ? [] : `${name}: is required for a separate gateway`),
    );
    throw new SettingsError(missing.join('\n'));
  }
  // Loaded here, so that an embedded gateway does without the Redis libraries.
  const { connectClusterLink } = await import('./cluster-link');
  return connectClusterLink({
    policyUrl: TOOLGATE_POLICY_URL,
    redisUrl: REDIS_URL,
    internalToken,
    maxBacklogBytes: settings.TOOLGATE_MAX_AUDIT_BACKLOG_BYTES,
    logger,
  });
}
