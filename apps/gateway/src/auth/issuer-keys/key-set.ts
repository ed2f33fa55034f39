import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { createLocalJWKSet, type JWK, type JWTVerifyGetKey } from 'jose';

/** Keys of this age are fetched again, which is how a withdrawn one stops working. */
const REFRESH_MS = 5 * 60_000;
/** Keys of this age were not in use when they were due, so a request waits briefly for new ones. */
const OVERDUE_MS = 2 * REFRESH_MS;
const OVERDUE_WAIT_MS = 1000;
/** The least time between two fetches that tokens cause, and after a fetch that failed. */
const COOLDOWN_MS = 5000;

export type FetchKeys = () => Promise<JWK[]>;

/** The public keys of one issuer. They are replaced only by a newer list, so they outlast an outage. */
export class KeySet {
  /** The same function while the keys are the same. Undefined until a fetch has succeeded. */
  keys: JWTVerifyGetKey | undefined;
  /** Whether the last fetch failed. */
  failing = false;
  private listed: JWK[] | undefined;
  /** These three are on the monotonic clock. */
  private fetchedAt = -Infinity;
  private failedAt = -Infinity;
  private missedAt = -Infinity;
  private fetching: Promise<void> | undefined;

  /** `onChange` hears when fetches begin to fail, with the error, and when they succeed again. */
  constructor(private readonly onChange: (error: unknown) => void) {}

  /** Fetches the keys if that is due. Gives a promise if the caller should wait for them. */
  keepFresh(fetchKeys: FetchKeys): Promise<void> | undefined {
    const age = performance.now() - this.fetchedAt;
    if (age < REFRESH_MS) return undefined;
    const fetching = this.fetch(fetchKeys);
    if (!fetching || !this.keys) return fetching;
    if (age < OVERDUE_MS || this.failing) return undefined;
    return Promise.race([fetching, sleep(OVERDUE_WAIT_MS, undefined, { ref: false })]);
  }

  /** For a token that no known key has signed: the issuer may have a new one. `since` is when the token arrived. */
  async lookAgain(fetchKeys: FetchKeys, since: number): Promise<void> {
    if (this.fetching) return this.fetching;
    const now = performance.now();
    if (this.fetchedAt >= since || now - this.missedAt < COOLDOWN_MS) return;
    const fetching = this.fetch(fetchKeys);
    if (fetching) this.missedAt = now;
    return fetching;
  }

  /** Never rejects. Undefined while a failure is recent. */
  private fetch(fetchKeys: FetchKeys): Promise<void> | undefined {
    if (performance.now() - this.failedAt < COOLDOWN_MS) return undefined;
    return (this.fetching ??= this.replaceKeys(fetchKeys).finally(() => (this.fetching = undefined)));
  }

  private async replaceKeys(fetchKeys: FetchKeys): Promise<void> {
    try {
      const keys = await fetchKeys();
      if (!isDeepStrictEqual(keys, this.listed)) this.keys = createLocalJWKSet({ keys });
      this.listed = keys;
      this.fetchedAt = performance.now();
      if (this.failing) this.onChange(undefined);
      this.failing = false;
    } catch (error) {
      this.failedAt = performance.now();
      if (!this.failing) this.onChange(error);
      this.failing = true;
    }
  }
}
