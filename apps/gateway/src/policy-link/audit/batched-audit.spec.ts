import type { GatewayEvent } from '@toolgate/contracts';
import { eventually } from '@toolgate/testing';
import { intent, latch, logger, outcome } from '../policy-link.fixture';
import { BatchedAudit } from './batched-audit';
import { OverAuditShare } from './over-audit-share';

let batches: (readonly GatewayEvent[])[];
let beforeStoring: (events: readonly GatewayEvent[]) => unknown;
let audit: BatchedAudit;
const large = 'x'.repeat(300_000);
const down = () => Promise.reject(new Error('down'));

beforeEach(() => {
  batches = [];
  beforeStoring = () => undefined;
  const write = async (events: readonly GatewayEvent[]) => {
    await beforeStoring(events);
    batches.push(events);
  };
  audit = new BatchedAudit({ write }, { maxBacklogBytes: 3_000_000, logger });
});

/** Starts a tenant's write, which stays in flight until the returned function is called. */
async function blockWriter(tenant: string): Promise<() => void> {
  const entered = latch();
  const slow = latch();
  beforeStoring = ([event]) => event!.tenant === tenant && (entered.open(), slow.passed);
  audit.write([intent(tenant)]).catch(() => undefined);
  await entered.passed;
  return slow.open;
}

it('keeps one write of a tenant in flight, and acknowledges nothing before it is stored', async () => {
  const unblock = await blockWriter('acme');
  const writes = Array.from({ length: 50 }, async () => {
    const event = intent('acme');
    await audit.write([event]);
    expect(batches.flat()).toContain(event);
  });
  unblock();
  await Promise.all(writes);
  expect(batches.map((batch) => batch.length)).toEqual([1, 50]);
});

it('refuses a tenant past its share, bounds each batch, and serves another tenant ahead of the flood', async () => {
  const unblock = await blockWriter('loud');
  const flood = Array.from({ length: 10 }, () => audit.write([intent('loud', large)]));
  await expect(audit.write([intent('loud')])).rejects.toMatchObject({ status: 429, retryAfterSeconds: 1 });
  await audit.write([intent('quiet')]);
  const finished = audit.writeEventually([outcome('loud')]);
  unblock();
  await Promise.all([...flood, finished]);
  expect(batches[0]).toMatchObject([{ tenant: 'quiet' }]);
  expect(batches.map((batch) => batch.length)).toEqual([1, 1, 3, 3, 3, 2]);
  expect(batches.flat()).toHaveLength(13);
  await audit.write([intent('loud', large.repeat(20))]);
});

it('stores the events of other tenants when the writer refuses one', async () => {
  beforeStoring = (events) => {
    if (events.some(({ tenant }) => tenant === 'loud')) throw new OverAuditShare(['loud']);
  };
  const results = await Promise.allSettled([audit.write([intent('loud')]), audit.write([intent('quiet')])]);
  expect(results).toMatchObject([{ reason: { code: 'rate_limited' } }, { status: 'fulfilled' }]);
  expect(batches).toMatchObject([[{ tenant: 'quiet' }]]);
});

it('refuses every waiting intent after one failure, and stores only the outcomes later', async () => {
  let tries = 0;
  beforeStoring = () => (tries++, down());
  const event = outcome('acme');
  const intents = Promise.allSettled(Array.from({ length: 9 }, () => audit.write([intent('acme', large)])));
  await audit.writeEventually([event]);
  expect(await intents).toMatchObject(Array(9).fill({ reason: { code: 'audit_unavailable' } }));
  expect(tries).toBe(1);
  beforeStoring = () => undefined;
  await eventually(() => expect(batches).toEqual([[event]]));
});

it('keeps an event that always fails away from fresh ones', async () => {
  const bad = outcome('acme');
  let tries = 0;
  beforeStoring = (events) => events.includes(bad) && (tries++, down());
  await audit.writeEventually([bad]);
  while (tries < 2) {
    await audit.write([intent('acme')]);
    await new Promise(setImmediate);
  }
  beforeStoring = () => undefined;
  await audit.close();
  expect(batches.at(-1)).toEqual([bad]);
});

it('retries the outcomes that wait behind a batch that always fails', async () => {
  const [bad, good] = [intent('acme', large.repeat(4)), outcome('acme')];
  beforeStoring = down;
  await Promise.all([audit.writeEventually([bad]), audit.writeEventually([good])]);
  beforeStoring = (events) => events.includes(bad) && down();
  await eventually(() => expect(batches).toEqual([[good]]));
  beforeStoring = () => undefined;
  await audit.close();
});

it('keeps no more than twice the share while the writer is down, and drains that when closed', async () => {
  beforeStoring = down;
  for (let i = 0; i < 30; i++) await audit.writeEventually([intent('acme', large)]);
  const closed = audit.close();
  beforeStoring = () => undefined;
  await closed;
  expect(batches.flat()).toHaveLength(20);
  await expect(audit.write([intent('acme')])).rejects.toMatchObject({ code: 'audit_unavailable' });
});
