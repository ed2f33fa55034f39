import { hash as digest } from 'node:crypto';
import { ToolgateError, type Notices, type PolicyFeed } from '@toolgate/contracts';
import type { Logger } from '@toolgate/telemetry';
import type { Policy } from '@toolgate/tool-call';
import { LRUCache } from 'lru-cache';
import { unavailable } from '../unavailable';
import { withinDeadline } from '../within-deadline';
import { LookupGate } from './lookup-gate';
import { keysOf, SnapshotCache, type CachedKey } from './snapshot-cache';

const POLL_MS = 500;
const READ_DEADLINE_MS = 10_000;
/** A load is repeated when an edit overtakes it. */
const MAX_LOADS = 20;
/** The lookup of an issuer is as long as a token's author makes it. */
const MAX_UNKNOWN_CHARS = 2_000_000;

interface SnapshotsOptions {
  feed: Pick<PolicyFeed, 'changes' | 'snapshot'>;
  notices: Notices;
  maxAgeSeconds: number;
  logger: Logger;
}

/** The changes that were announced while one snapshot was loading, and that it may therefore lack. */
interface Overtaken {
  /** By tenant, the lowest revision that is sure to include the change. */
  revisions: Map<string, number>;
  everything: boolean;
}

/**
 * Finds a key's policy in the tenant snapshots held in memory. A notice makes a change take effect promptly. Since a
 * notice may be lost, only the poll confirms that the snapshots are current.
 */
export class Snapshots {
  private readonly cache = new SnapshotCache();
  private readonly unknown = new LRUCache<string, true>({
    max: 10_000,
    maxSize: MAX_UNKNOWN_CHARS,
    sizeCalculation: (_, hash) => hash.length,
  });
  private readonly gate = new LookupGate();
  /** Loads that callers may share. Each gives the key hash that it found not to exist, if any. */
  private readonly loads = new Map<string, Promise<string | null>>();
  private readonly reads = new Set<Overtaken>();
  private polledRevision: number | null = null;
  private highestRevision = 0;
  /** On the monotonic clock. */
  private confirmedUntil = -Infinity;
  private polling: Promise<void> | undefined;
  private failing = false;
  private timer: NodeJS.Timeout | undefined;
  private unsubscribe: (() => void) | undefined;

  constructor(private readonly options: SnapshotsOptions) {}

  /** Resolves after the first poll, whether or not that succeeds. */
  start(): Promise<void> {
    this.unsubscribe = this.options.notices.subscribe((notice) => {
      if (notice.type === 'policy_changed') this.changed(notice.tenant, notice.revision);
    });
    const intervalMs = Math.min(POLL_MS, (this.options.maxAgeSeconds * 1000) / 3);
    this.timer = setInterval(() => void this.poll(), intervalMs).unref();
    return this.poll();
  }

  close(): void {
    clearInterval(this.timer);
    this.unsubscribe?.();
  }

  ready(): boolean {
    return performance.now() < this.confirmedUntil;
  }

  /** The time since policy was last confirmed; infinite before the first time. */
  ageSeconds(): number {
    return (performance.now() - this.confirmedUntil) / 1000 + this.options.maxAgeSeconds;
  }

  /** Throws or rejects with `invalid_api_key` or `policy_unavailable`. Synchronous when warm. */
  authenticate(rawKey: string): Policy | Promise<Policy> {
    return this.policyFor(digest('sha256', rawKey));
  }

  /** The policy under which the tokens of the issuer with this `issuerLookup` act alone. Null if there is none. */
  async issuer(lookup: string): Promise<Policy | null> {
    try {
      return await this.policyFor(lookup);
    } catch (error) {
      if (error instanceof ToolgateError && error.code === 'invalid_api_key') return null;
      throw error;
    }
  }

  /** The same key's policy as of now: the same object while nothing has changed. */
  current(policy: Policy): Policy | Promise<Policy> {
    return this.policyFor(policy.key.hash);
  }

  private policyFor(hash: string): Policy | Promise<Policy> {
    const cached = this.cache.get(hash);
    return cached && this.ready() ? unexpired(cached) : this.fetchPolicy(hash);
  }

  private async fetchPolicy(hash: string): Promise<Policy> {
    for (let attempt = 0; attempt <= MAX_LOADS; attempt++) {
      // After a pause of this process the policy app may be well, and one poll will tell.
      if (!this.ready() && !this.failing) await this.poll();
      if (!this.ready()) break;
      const cached = this.cache.get(hash);
      if (cached) return unexpired(cached);
      if (this.unknown.has(hash) || (await this.sharedLoad(hash, attempt === 0)) === hash) {
        throw new ToolgateError('invalid_api_key', 'The API key is unknown or has been revoked.');
      }
    }
    throw unavailable('policy_unavailable');
  }

  /** One key's load serves all of its tenant, unless that key proves to be revoked. */
  private sharedLoad(hash: string, withTenant: boolean): Promise<string | null> {
    const tenant = this.cache.tenantOf(hash);
    const name = withTenant && tenant !== undefined ? `tenant ${tenant}` : hash;
    let load = this.loads.get(name);
    if (!load) {
      const found = tenant === undefined ? this.gate.run(() => this.load(hash)) : this.load(hash);
      load = found.then((exists) => (exists ? null : hash)).finally(() => this.loads.delete(name));
      this.loads.set(name, load);
    }
    return load;
  }

  /** Resolves to whether the key exists. */
  private async load(hash: string): Promise<boolean> {
    if (this.cache.get(hash)) return true;
    const overtaken: Overtaken = { revisions: new Map(), everything: false };
    this.reads.add(overtaken);
    try {
      const snapshot = await withinDeadline(this.options.feed.snapshot({ key_hash: hash }), READ_DEADLINE_MS);
      if (overtaken.everything) return true;
      if (!snapshot || !keysOf(snapshot).some((key) => key.hash === hash)) {
        this.cache.forgetKey(hash);
        if (overtaken.revisions.size === 0) this.unknown.set(hash, true);
        return false;
      }
      this.highestRevision = Math.max(this.highestRevision, snapshot.revision);
      if (snapshot.revision >= (overtaken.revisions.get(snapshot.tenant) ?? 0)) this.cache.put(snapshot);
      return true;
    } catch (error) {
      throw unavailable('policy_unavailable', error);
    } finally {
      this.reads.delete(overtaken);
    }
  }

  private poll(): Promise<void> {
    return (this.polling ??= this.readChanges().finally(() => (this.polling = undefined)));
  }

  private async readChanges(): Promise<void> {
    const { feed, maxAgeSeconds, logger } = this.options;
    const since = this.polledRevision;
    const seenBefore = this.highestRevision;
    // Age counts from sending, since a late answer may describe any moment after that.
    const sentAt = performance.now();
    try {
      const { revision, tenants } = await withinDeadline(feed.changes({ since }), READ_DEADLINE_MS);
      if (revision < seenBefore) this.startOver();
      for (const change of tenants) this.changed(change.tenant, change.revision);
      this.polledRevision = revision;
      this.highestRevision = Math.max(this.highestRevision, revision);
      this.confirmedUntil = sentAt + maxAgeSeconds * 1000;
      if (this.failing) logger.info('Policy is confirmed again');
      this.failing = false;
    } catch (error) {
      if (!this.failing) logger.warn({ err: error }, 'Policy cannot be confirmed');
      this.failing = true;
    }
    this.cache.prune();
  }

  /** A snapshot that already holds the change stays in use, since the policy app may be unable to give it again. */
  private changed(tenant: string, revision: number): void {
    if ((this.cache.revisionOf(tenant) ?? 0) < revision) this.cache.markStale(tenant);
    for (const { revisions } of this.reads) revisions.set(tenant, Math.max(revision, revisions.get(tenant) ?? 0));
    if (this.unknown.size > 0) this.unknown.clear();
  }

  /** The database was restored, so revisions seen so far say nothing about it. */
  private startOver(): void {
    this.options.logger.warn('The policy revision went backwards, so every snapshot is dropped');
    this.cache.clear();
    this.unknown.clear();
    this.highestRevision = 0;
    for (const read of this.reads) read.everything = true;
  }
}

function unexpired({ policy, expiresAt }: CachedKey): Policy {
  if (Date.now() < expiresAt) return policy;
  throw new ToolgateError('invalid_api_key', 'The API key has expired.');
}
