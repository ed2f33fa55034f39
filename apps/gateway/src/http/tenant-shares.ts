import { ToolgateError, withinFairShare } from '@toolgate/contracts';

/** The part of each body that only the limit on requests bounds, so that large uploads cannot shut out small requests. */
const UNCOUNTED_BYTES = 64 * 1024;

export interface ShareLimits {
  readonly requests: number;
  readonly bodyBytes: number;
}

/** One request's part of its tenant's share. */
export interface Share {
  /** Counts more of the body. Throws a 429 if the tenant may not hold it. */
  addBytes(count: number): void;
  /** Keeps the share taken until one more `release`. */
  hold(): void;
  release(): void;
}

/** What each tenant has open on this gateway. It is counted in memory, because what it protects is this process. */
export class TenantShares {
  private readonly all = { requests: 0, bytes: 0 };
  private readonly byTenant = new Map<string, { requests: number; bytes: number }>();

  constructor(private readonly limits: ShareLimits) {}

  /** Throws a 429 if the tenant may not open another request. */
  take(tenant: string): Share {
    const { all, byTenant, limits } = this;
    const own = byTenant.get(tenant) ?? { requests: 0, bytes: 0 };
    if (!withinFairShare(limits.requests, all.requests, own.requests, 1)) {
      throw full(`${own.requests} requests open`, 'TOOLGATE_MAX_OPEN_REQUESTS');
    }
    byTenant.set(tenant, own);
    own.requests++;
    all.requests++;
    let [received, counted, holders] = [0, 0, 1];
    return {
      addBytes(count) {
        const more = Math.max(0, received + count - UNCOUNTED_BYTES) - counted;
        if (more > 0 && !withinFairShare(limits.bodyBytes, all.bytes, own.bytes, more)) {
          throw full(`${own.bytes} bytes of request bodies open`, 'TOOLGATE_MAX_OPEN_BODY_BYTES');
        }
        received += count;
        counted += more;
        own.bytes += more;
        all.bytes += more;
      },
      hold: () => void holders++,
      release() {
        if (--holders > 0) return;
        own.bytes -= counted;
        all.bytes -= counted;
        all.requests--;
        if (--own.requests === 0) byTenant.delete(tenant);
      },
    };
  }
}

function full(held: string, setting: string): ToolgateError {
  const message = `This tenant has ${held} on the gateway, and its share (${setting}) has no room for this request.`;
  return new ToolgateError('rate_limited', message, { retryAfterSeconds: 1 });
}
