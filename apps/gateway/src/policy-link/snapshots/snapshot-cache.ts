import { issuerLookup, memoize, type KeyPolicy, type Snapshot } from '@toolgate/contracts';
import type { Policy } from '@toolgate/tool-call';

export interface CachedKey {
  /** The same object until the key's tenant changes. */
  policy: Policy;
  /** Milliseconds since the epoch. */
  expiresAt: number;
}

/** A stale snapshot is kept this long, which lets its keys reload without queueing behind unknown ones. */
const KEEP_STALE_MS = 60_000;

/** A tenant's keys, and its issuers as the keys that their tokens act as. */
export const keysOf = memoize(({ keys, issuers }: Snapshot): KeyPolicy[] => [
  ...keys,
  ...issuers.map(({ name, tools, models, attach, ...issuer }) => ({
    id: `issuer:${name}`,
    name,
    hash: issuerLookup(issuer),
    tools,
    models,
    attach,
    context: {},
    require_user_token: true,
    expires_at: null,
  })),
]);

/** The snapshots in memory, by key hash. */
export class SnapshotCache {
  private readonly snapshots = new Map<string, Snapshot>();
  private readonly keys = new Map<string, CachedKey>();
  private readonly staleSince = new Map<string, number>();

  /** Never answers from a stale snapshot. */
  get(hash: string): CachedKey | undefined {
    const cached = this.keys.get(hash);
    return cached && !this.staleSince.has(cached.policy.snapshot.tenant) ? cached : undefined;
  }

  tenantOf(hash: string): string | undefined {
    return this.keys.get(hash)?.policy.snapshot.tenant;
  }

  revisionOf(tenant: string): number | undefined {
    return this.snapshots.get(tenant)?.revision;
  }

  /** Loads may finish out of order, so an older snapshot never replaces a newer one. */
  put(snapshot: Snapshot): void {
    const held = this.revisionOf(snapshot.tenant) ?? -1;
    if (snapshot.revision < held) return;
    if (snapshot.revision > held) {
      this.remove(snapshot.tenant);
      this.snapshots.set(snapshot.tenant, snapshot);
    }
    this.staleSince.delete(snapshot.tenant);
    this.index(this.snapshots.get(snapshot.tenant) as Snapshot);
  }

  /** Also takes back an issuer that a late snapshot of its former tenant has claimed. */
  private index(snapshot: Snapshot): void {
    for (const key of keysOf(snapshot)) {
      if (this.tenantOf(key.hash) === snapshot.tenant) continue;
      const expiresAt = key.expires_at === null ? Infinity : Date.parse(key.expires_at);
      this.keys.set(key.hash, { policy: { snapshot, key }, expiresAt });
    }
  }

  markStale(tenant: string): void {
    if (this.snapshots.has(tenant) && !this.staleSince.has(tenant)) this.staleSince.set(tenant, performance.now());
  }

  forgetKey(hash: string): void {
    this.keys.delete(hash);
  }

  /** Lets go of what nobody reloaded, such as the secrets of a deleted tenant. */
  prune(): void {
    for (const [tenant, since] of this.staleSince) {
      if (performance.now() - since > KEEP_STALE_MS) this.remove(tenant);
    }
  }

  clear(): void {
    this.snapshots.clear();
    this.keys.clear();
    this.staleSince.clear();
  }

  private remove(tenant: string): void {
    const snapshot = this.snapshots.get(tenant);
    // An issuer may have moved to another tenant, whose snapshot came first.
    for (const { hash } of snapshot ? keysOf(snapshot) : []) if (this.tenantOf(hash) === tenant) this.keys.delete(hash);
    this.snapshots.delete(tenant);
    this.staleSince.delete(tenant);
  }
}
