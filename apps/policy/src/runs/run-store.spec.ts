import type { Lease } from '@toolgate/contracts';
import { callEvent, outcomeEvent } from '../audit/events.fixture';
import { describeOnBothDatabases, PAST, times } from './runs.fixture';
import { RunSweeper } from './run-sweeper';

const AWKWARD = 'CANARY \u0000 \ud800 🙂';

describeOnBothDatabases((app) => {
  const setRun = ({ run_id }: Lease, data: object) => app().policy.database.run.update({ where: { id: run_id }, data });
  const resume = ({ run_id }: Lease) => app().claim({ run_id, resume: true });
  const view = ({ run_id }: Lease) => app().store.view({ scope: app().scope, run_id });
  const renew = async (lease: Lease) =>
    (await app().store.renew({ scope: app().scope, lease, lease_ms: 60_000 })).state;

  it('gives one lease to 20 concurrent claims, of a new run and of one that waits', async () => {
    const contest = async () => {
      const claims = await times(20, () => app().claim({ idempotency_key: AWKWARD }));
      const leases = claims.flatMap((claim) => (claim.state === 'claimed' ? [claim.lease] : []));
      expect(leases).toHaveLength(1);
      const busy = { state: 'busy', run_id: leases[0]!.run_id };
      expect(claims.filter(({ state }) => state !== 'claimed')).toEqual(Array(19).fill(busy));
      return leases[0]!;
    };
    const first = await contest();
    await app().commit(first, { release: 'awaiting_approval' });
    expect(await contest()).toEqual({ run_id: first.run_id, fence: 2 });
  });

  it('replays a finished journal in order and unchanged, and refuses another request under its key', async () => {
    const lease = await app().start({ idempotency_key: 'once' });
    const { run_id } = lease;
    const entries = [AWKWARD, '', ...Array.from({ length: 11 }, (_, i) => `entry ${i}`)];
    for (const entry of entries) await app().commit(lease, { entries: [entry] });
    expect(await app().store.journal({ scope: app().scope, run_id })).toBeNull();
    expect(await app().claim({ idempotency_key: 'once', request_digest: 'other' })).toEqual({
      state: 'conflict',
      run_id,
    });

    expect(await app().commit(lease, { release: 'completed' })).toBe('committed');
    expect(await app().claim({ idempotency_key: 'once' })).toEqual({ state: 'finished', run_id, entries });
    expect(await resume(lease)).toEqual({ state: 'finished', run_id, entries });
    const { database } = app().policy;
    expect(JSON.stringify([await database.runEntry.findMany(), await database.run.findMany()])).not.toMatch(
      /CANARY|once/,
    );
  });

  it('takes a releasing commit twice, and nothing else after it', async () => {
    const lease = await app().start();
    for (let i = 0; i < 2; i++)
      expect(await app().commit(lease, { entries: ['a'], release: 'interrupted' })).toBe('committed');
    expect(await app().commit(lease, { entries: ['b'] })).toBe('fenced');
    expect(await renew(lease)).toBe('fenced');
    expect(await resume(lease)).toMatchObject({ state: 'claimed', entries: ['a'] });
  });

  it('lets a late holder record an outcome but no intent, and nothing once it is taken over', async () => {
    const lease = await app().start();
    const [sent, late] = [callEvent(app().scope.tenant), callEvent(app().scope.tenant)];
    expect(await app().commit(lease, { entries: ['intent'], events: [sent] })).toBe('committed');
    expect(await renew(lease)).toBe('renewed');
    await setRun(lease, { lease_until: PAST });

    expect(await view(lease)).toMatchObject({ status: 'interrupted' });
    expect(await renew(lease)).toBe('fenced');
    expect(await app().commit(lease, { entries: ['late'], events: [late] })).toBe('fenced');
    expect(await app().commit(lease, { entries: ['outcome'], events: [outcomeEvent(sent)] })).toBe('committed');
    expect(await resume(lease)).toMatchObject({ lease: { fence: 2 }, entries: ['intent', 'outcome'] });
    expect(await app().commit(lease, { entries: ['stale'], release: 'completed' })).toBe('fenced');
    expect(await app().call(sent.call_id)).toMatchObject({ outcome: 'ok' });
    expect(await app().call(late.call_id)).toMatchObject({ error: { code: 'not_found' } });
  });

  it('hides a run from every other tenant, key and user', async () => {
    const lease = await app().start({ idempotency_key: 'shared' });
    const { run_id } = lease;
    const finished = await app().start();
    await app().commit(finished, { entries: ['a'], release: 'completed' });
    for (const stranger of await app().strangers()) {
      const { store, scope } = stranger;
      expect(await stranger.claim({ run_id, resume: true })).toEqual({ state: 'missing', run_id });
      expect(await stranger.claim({ run_id })).toEqual({ state: 'missing', run_id });
      expect((await stranger.start({ idempotency_key: 'shared' })).run_id).not.toBe(run_id);
      expect(await stranger.commit(lease, { entries: ['x'] })).toBe('fenced');
      expect(await store.renew({ scope, lease, lease_ms: 1 })).toEqual({ state: 'fenced' });
      expect(await store.journal({ scope, run_id: finished.run_id })).toBeNull();
      expect(await store.view({ scope, run_id })).toBeNull();
      expect(await store.withdraw({ scope, run_id })).toBeNull();
    }
    const { tenant, key } = app().scope;
    expect(await app().store.view({ scope: { tenant, key }, run_id })).toMatchObject({ status: 'running' });
    expect(await app().store.view({ scope: { tenant, key: 'other' }, run_id })).toBeNull();
    expect(await app().claim({ run_id: AWKWARD, resume: true })).toMatchObject({ state: 'missing' });
    await expect(app().commit(lease, { events: [callEvent('other')] })).rejects.toMatchObject({ param: 'events' });
  });

  it('withdraws an unfinished run for good, and leaves a finished one', async () => {
    const [lease, finished] = [await app().start(), await app().start()];
    const calls = [{ id: 'call_1', source: null, tool: AWKWARD, decision: 'denied', outcome: 'not_run' } as const];
    await app().commit(lease, { entries: ['a'], calls });
    await app().commit(lease, { entries: ['b'] });
    await app().commit(finished, { release: 'round_limit' });
    const withdraw = ({ run_id }: Lease) => app().store.withdraw({ scope: app().scope, run_id });

    expect(await withdraw(lease)).toMatchObject({ status: 'withdrawn', calls });
    expect(await withdraw(finished)).toMatchObject({ status: 'round_limit' });
    expect([await renew(lease), await app().commit(lease), (await resume(lease)).state]).toEqual(
      Array(3).fill('withdrawn'),
    );
    await expect(app().hold({ run_id: lease.run_id })).rejects.toMatchObject({ code: 'run_withdrawn' });
    expect(await app().policy.database.runEntry.count({ where: { run_id: lease.run_id } })).toBe(0);
  });

  it('forgets a run after its lifetime, frees its key, and sweeps only what has expired', async () => {
    const [old, swept, kept] = [await app().start({ idempotency_key: 'k' }), await app().start(), await app().start()];
    for (const lease of [old, swept, kept]) await app().commit(lease, { entries: ['a'], release: 'completed' });
    const { created_at, expires_at } = (await view(kept))!;
    expect((Date.parse(expires_at) - Date.parse(created_at)) / 3_600_000).toBeCloseTo(24, 1);
    for (const lease of [old, swept]) await setRun(lease, { expires_at: PAST });

    expect(await view(old)).toBeNull();
    expect(await resume(old)).toMatchObject({ state: 'missing' });
    expect(await app().claim({ idempotency_key: 'k', request_digest: 'new' })).toMatchObject({
      state: 'claimed',
      entries: [],
    });
    await app().policy.app.get(RunSweeper).sweep();
    const where = { run_id: { in: [old, swept, kept].map(({ run_id }) => run_id) } };
    expect(await app().policy.database.runEntry.findMany({ where })).toMatchObject([{ run_id: kept.run_id }]);
  });

  it('sums a conversation within its scope, and trims only old repeats', async () => {
    const add = (called: string[], tainted = false, { store, scope } = app(), conversation = AWKWARD) =>
      store.conversation({ scope, conversation, facts: { called, tainted } });
    expect(await add([])).toEqual({ called: [], tainted: false });
    expect(await app().policy.database.conversation.count({ where: { tenant: app().scope.tenant } })).toBe(0);
    await add([AWKWARD], true);
    await times(10, () => add(['desk/find']));
    expect(await add([])).toEqual({ called: [AWKWARD, ...Array(10).fill('desk/find')], tainted: true });
    for (const stranger of await app().strangers()) expect((await add([], false, stranger)).tainted).toBe(false);
    expect((await add([], false, app(), 'another')).tainted).toBe(false);

    await add(Array(1500).fill('web/read'));
    expect((await add([])).called).toEqual([AWKWARD, 'desk/find', ...Array(998).fill('web/read')]);
  });

  it('keeps a response, encrypted, for its scope alone', async () => {
    const { store, scope, policy } = app();
    await store.keepResponse({ scope, id: 'resp_1', text: AWKWARD });
    for (const { scope } of await app().strangers()) {
      expect(await store.response({ scope, id: 'resp_1' })).toBeNull();
      await store.keepResponse({ scope, id: 'resp_1', text: 'theirs' });
      await store.keepResponse({ scope, id: 'resp_1', text: null });
    }
    expect(await store.response({ scope: { tenant: scope.tenant, key: scope.key }, id: 'resp_1' })).toBe(AWKWARD);
    expect(JSON.stringify(await policy.database.storedResponse.findMany())).not.toContain('CANARY');
    await store.keepResponse({ scope, id: 'resp_1', text: null });
    expect(await store.response({ scope, id: 'resp_1' })).toBeNull();
  });
});
