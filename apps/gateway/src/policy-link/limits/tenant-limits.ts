import { ToolgateError, type Limiter } from '@toolgate/contracts';
import type { Policy } from '@toolgate/tool-call';

/** A client may open a connection for each source, and more than one. */
const MIN_HANDSHAKES_PER_MINUTE = 60;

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

  /** An MCP handshake may list sources, so it is held to the key's rate too. It has a count of its own. */
  async countHandshake({ snapshot, key }: Policy): Promise<void> {
    const { requests_per_key_per_minute: perMinute } = snapshot.limits;
    const counter = JSON.stringify(['handshakes', snapshot.tenant, key.name]);
    const wait = perMinute && (await this.limiter.take(counter, Math.max(perMinute, MIN_HANDSHAKES_PER_MINUTE)));
    if (wait) throw limited('This key has made too many handshakes in a minute (requests_per_key_per_minute)', wait);
  }
}

function limited(message: string, retryAfterSeconds: number): ToolgateError {
  return new ToolgateError('rate_limited', `${message}.`, { retryAfterSeconds });
}
