import { ToolgateError, type Limiter } from '@toolgate/contracts';
import type { Policy } from '@toolgate/tool-call';

/** The limits on requests that a tenant's policy sets, counted across all gateways. */
export class TenantLimits {
  constructor(private readonly limiter: Limiter) {}

  /** Does one request's work, or rejects with a 429 if its key or tenant is at a limit. */
  async within({ snapshot, key }: Policy, work: () => Promise<void>): Promise<void> {
    const { limiter } = this;
    const { requests_per_key_per_minute: perMinute, concurrent_runs: slots } = snapshot.limits;
    const wait = perMinute && (await limiter.take(JSON.stringify(['requests', snapshot.tenant, key.name]), perMinute));
    if (wait) throw limited(`This key has used its ${perMinute} requests a minute (requests_per_key_per_minute)`, wait);
    if (!slots) return work();

    const leave = await limiter.enter(JSON.stringify(['runs', snapshot.tenant]), slots);
    if (!leave) throw limited(`This tenant already has ${slots} runs under way (concurrent_runs)`, 1);
    try {
      await work();
    } finally {
      leave();
    }
  }
}

function limited(message: string, retryAfterSeconds: number): ToolgateError {
  return new ToolgateError('rate_limited', `${message}.`, { retryAfterSeconds });
}
