import { hash } from 'node:crypto';
import { jest } from '@jest/globals';
import type { Notice, Snapshot } from '@toolgate/contracts';
import { eventually } from '@toolgate/testing';
import { latch, logger } from '../policy-link.fixture';
import { Snapshots } from './snapshots';

/** A policy app whose answers are read at once and delivered when the test says. */
class Feed {
  revision = 0;
  tenants = new Map<string, Snapshot>();
  loads = 0;
  polls = 0;
  down = false;
  delayLoads: Promise<void> | undefined;
  delayPolls: Promise<void> | undefined;
  notify: (notice: Notice) => void = () => undefined;

  edit(tenant: string, keys: string[], { notice = true, expires_at = null as string | null } = {}): void {
    const revision = ++this.revision;
    const key = (name: string) => ({ id: name, name, hash: hash('sha256', name), expires_at });
    this.tenants.set(tenant, { tenant, revision, keys: keys.map(key), issuers: [] } as Snapshot);
    if (notice) this.notify({ type: 'policy_changed', tenant, revision });
  }

  async changes({ since }: { since: number | null }) {
    this.polls++;
    if (this.down) throw new Error('down');
    const changed = [...this.tenants.values()].filter(({ revision }) => since !== null && revision > since);
    const answer = { revision: this.revision, tenants: changed.map(({ tenant, revision }) => ({ tenant, revision })) };
    await this.delayPolls;
    return answer;
  }

  async snapshot({ key_hash }: { key_hash: string }) {
    this.loads++;
    if (this.down) throw new Error('down');
    const found = [...this.tenants.values()].find(({ keys }) => keys.some((key) => key.hash === key_hash));
    await this.delayLoads;
    return found ? { ...found } : null;
  }
}

let feed: Feed;
let snapshots: Snapshots;
let skippedMs: number;
const authenticate = async (key: string) => snapshots.authenticate(key);
const refusal = (code: string) => expect.objectContaining({ code });
/** Waits until a poll that began after now has been applied. */
async function polled(): Promise<void> {
  const before = feed.polls;
  await eventually(() => expect(feed.polls).toBeGreaterThan(before));
}

beforeEach(async () => {
  skippedMs = 0;
  const now = performance.now.bind(performance);
  jest.spyOn(performance, 'now').mockImplementation(() => now() + skippedMs);
  feed = new Feed();
  feed.edit('acme', ['k1', 'k2']);
  const notices = { subscribe: (listener: Feed['notify']) => ((feed.notify = listener), () => undefined) };
  snapshots = new Snapshots({ feed, notices, maxAgeSeconds: 60, logger });
  await snapshots.start();
});
afterEach(() => {
  snapshots.close();
  jest.restoreAllMocks();
});

it('shares one load among concurrent misses, then answers every key of the tenant synchronously', async () => {
  const [first, ...others] = await Promise.all(Array.from({ length: 20 }, () => authenticate('k1')));
  expect(others.every((other) => other === first)).toBe(true);
  expect(snapshots.current(first!)).toBe(first);
  expect(snapshots.authenticate('k2')).toMatchObject({ key: { name: 'k2' } });
  expect(feed.loads).toBe(1);
});

it('obeys a revocation as soon as its notice arrives, and keeps the other keys working', async () => {
  await authenticate('k1');
  feed.edit('acme', ['k2']);
  const [revoked, kept] = await Promise.allSettled([authenticate('k1'), authenticate('k2')]);
  expect(revoked).toMatchObject({ reason: { code: 'invalid_api_key' } });
  expect(kept).toMatchObject({ value: { snapshot: { revision: 2 } } });
});

it('keeps a snapshot that holds its last change, when the poll reports that with a later one of another tenant', async () => {
  feed.edit('acme', ['k1']);
  feed.edit('other', ['k9']);
  const loaded = await authenticate('k1');
  await polled();
  feed.down = true;
  expect(await authenticate('k1')).toBe(loaded);
});

it('finds a change by polling when its notice is lost', async () => {
  await authenticate('k1');
  feed.edit('acme', [], { notice: false });
  await polled();
  await expect(authenticate('k1')).rejects.toEqual(refusal('invalid_api_key'));
});

it("keeps a key's policy through another tenant's changes, and through a poll that repeats a notice", async () => {
  feed.edit('acme', ['k1']);
  const before = await authenticate('k1');
  feed.edit('other', ['k9']);
  await polled();
  expect(await snapshots.current(before)).toBe(before);
});

it.each([true, false])('discards a load that a revocation overtook (notice: %s)', async (notice) => {
  const slow = latch();
  feed.delayLoads = slow.passed;
  const pending = authenticate('k1');
  await eventually(() => expect(feed.loads).toBe(1));
  feed.edit('acme', ['k2'], { notice });
  if (!notice) await polled();
  slow.open();
  await expect(pending).rejects.toEqual(refusal('invalid_api_key'));
});

it('does not let a slow, older load replace a newer one', async () => {
  const slow = latch();
  feed.delayLoads = slow.passed;
  const pending = authenticate('k1');
  await eventually(() => expect(feed.loads).toBe(1));
  feed.delayLoads = undefined;
  feed.edit('acme', ['k2'], { notice: false });
  await authenticate('k2');
  slow.open();
  await expect(pending).rejects.toEqual(refusal('invalid_api_key'));
});

it('serves through a short outage, but never from a snapshot known to be stale', async () => {
  await authenticate('k1');
  feed.down = true;
  await polled();
  await expect(authenticate('k1')).resolves.toBeDefined();
  feed.edit('acme', ['k1']);
  await expect(authenticate('k1')).rejects.toEqual(refusal('policy_unavailable'));
});

it('stops past the maximum age, whatever notices arrive, and recovers unaided', async () => {
  const before = await authenticate('k1');
  feed.down = true;
  skippedMs = 61_000;
  feed.edit('other', ['k9']);
  expect(snapshots.ready()).toBe(false);
  await expect(snapshots.current(before)).rejects.toEqual(refusal('policy_unavailable'));
  feed.down = false;
  expect(await eventually(() => snapshots.current(before))).toBe(before);
});

it('counts the age from when a poll was sent, not from its answer', async () => {
  await authenticate('k1');
  const slow = latch();
  feed.delayPolls = slow.passed;
  await polled();
  skippedMs = 61_000;
  feed.down = true;
  slow.open();
  await expect(authenticate('k1')).rejects.toEqual(refusal('policy_unavailable'));
});

it('confirms again before it refuses, after a pause of its own', async () => {
  await authenticate('k1');
  skippedMs = 61_000;
  feed.edit('acme', ['k1'], { notice: false });
  expect((await authenticate('k1')).snapshot.revision).toBe(2);
});

it('refuses a key from the moment that it expires', async () => {
  const expiry = Date.now() + 3_600_000;
  feed.edit('acme', ['k1'], { expires_at: new Date(expiry).toISOString() });
  const before = await authenticate('k1');
  jest.spyOn(Date, 'now').mockReturnValue(expiry);
  expect(() => snapshots.current(before)).toThrow('expired');
});

it('drops everything when a restored database has an earlier revision', async () => {
  const backup = new Map(feed.tenants);
  feed.edit('acme', ['k3']);
  await authenticate('k3');
  await expect(authenticate('k1')).rejects.toEqual(refusal('invalid_api_key'));
  Object.assign(feed, { tenants: backup, revision: 1 });
  await polled();
  await expect(authenticate('k3')).rejects.toEqual(refusal('invalid_api_key'));
  expect((await authenticate('k1')).snapshot.revision).toBe(1);
});

it('asks once about an unknown key, yet takes a new key at once', async () => {
  for (let i = 0; i < 5; i++) await expect(authenticate('k3')).rejects.toEqual(refusal('invalid_api_key'));
  expect(feed.loads).toBe(1);
  feed.edit('acme', ['k1', 'k3']);
  await expect(authenticate('k3')).resolves.toBeDefined();
  feed.edit('acme', ['k1', 'k3', 'k4'], { notice: false });
  await expect(authenticate('k4')).resolves.toBeDefined();
});

it('bounds the lookups of many made-up keys, while known keys reload past them', async () => {
  await authenticate('k1');
  const slow = latch();
  feed.delayLoads = slow.passed;
  const flood = Promise.allSettled(Array.from({ length: 3000 }, (_, i) => authenticate(`made-up-${i}`)));
  await eventually(() => expect(feed.loads).toBe(9));
  feed.delayLoads = undefined;
  feed.edit('acme', ['k1']);
  expect((await authenticate('k1')).snapshot.revision).toBe(2);
  expect(feed.loads).toBe(10);

  feed.down = true;
  slow.open();
  const codes = (await flood).map((result) => (result as PromiseRejectedResult).reason.code);
  expect(codes.filter((code) => code === 'rate_limited')).toHaveLength(3000 - 8 - 2048);
});

it('loads 1,000 tenants at once, and reloads only the one that changes', async () => {
  const keys = Array.from({ length: 1000 }, (_, i) => `key-${i}`);
  for (const key of keys) feed.edit(`of-${key}`, [key]);
  await polled();
  const policies = await Promise.all(keys.map(authenticate));
  expect(policies.map(({ snapshot }) => snapshot.tenant)).toEqual(keys.map((key) => `of-${key}`));
  feed.edit('of-key-7', ['key-7']);
  await polled();
  await Promise.all(keys.map(authenticate));
  expect(feed.loads).toBe(1001);
});
