import { jest } from '@jest/globals';
import { newId, type Lease } from '@toolgate/contracts';
import { callEvent, outcomeEvent } from '../audit/events.fixture';
import { AuditLog } from '../audit/log/audit-log';
import { RunSweeper } from './run-sweeper';
import { describeOnBothDatabases, PAST, times, type TestApp } from './runs.fixture';

const AWKWARD = 'CANARY \u0000 \ud800 🙂';

const journals = async ({ store, scope }: TestApp, runId: string) =>
  (await store.recall({ scope, answers: [], run_ids: [runId] })).journals;

export default function (): void {
  describeOnBothDatabases((app) => {
    const setRun = ({ run_id }: Lease, data: object) =>
      app().policy.database.run.update({ where: { id: run_id }, data });
    const resume = ({ run_id }: Lease) => app().claim({ run_id });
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
      expect(await journals(app(), run_id)).toEqual([]);
      expect(await app().claim({ idempotency_key: 'once', request_digest: 'other' })).toEqual({
        state: 'conflict',
        run_id,
      });

      expect(await app().commit(lease, { release: 'completed' })).toBe('committed');
      expect(await app().claim({ idempotency_key: 'once' })).toEqual({
        state: 'finished',
        run_id,
        entries,
        tools: null,
      });
      expect(await resume(lease)).toEqual({ state: 'finished', run_id, entries, tools: null });
      expect(await journals(app(), run_id)).toEqual([{ run_id, entries }]);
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

    it('commits in one trip while it knows where the log ends, and stores each step once when it does not', async () => {
      const { policy, scope, path } = app();
      const slowWay = jest.spyOn(policy.app.get(AuditLog), 'beginAppend');
      const step = (lease: Lease, events = [callEvent(scope.tenant)]) =>
        app().commit(lease, { entries: [events[0]!.id], events });
      const first = callEvent(scope.tenant);
      const { state, ...lease } = await app().open({}, { entries: ['start'], events: [first] });
      expect([state, await step(lease)]).toEqual(['committed', 'committed']);
      expect(slowWay).not.toHaveBeenCalled();

      // One step of a group is refused. Then an event comes again. Then the head that is remembered was rolled back.
      const lost = { ...(await app().start()), fence: 7 };
      expect(await Promise.all([step(lease), step(lost)])).toEqual(['committed', 'fenced']);
      expect([await step(lease), await step(lease), await step(lease, [first])]).toEqual(Array(3).fill('committed'));
      const undone = policy.database.$transaction(async (tx) => {
        await policy.app.get(AuditLog).append(tx, [callEvent(scope.tenant)]);
        throw new Error('Undone');
      });
      await expect(undone).rejects.toThrow('Undone');
      expect(await step(lease)).toBe('committed');

      expect((await policy.admin('GET', `${path}/calls`)).body.data).toHaveLength(6);
      expect(await policy.database.runEntry.count({ where: { run_id: { in: [lease.run_id, lost.run_id] } } })).toBe(7);
      const chain = await policy.database.auditEvent.findMany({
        where: { tenant: scope.tenant },
        orderBy: { seq: 'asc' },
      });
      expect(chain.slice(1).map(({ prev }) => prev)).toEqual(chain.slice(0, -1).map(({ hash }) => hash));
    });

    it('judges each of the renewals that share a statement by its own lease', async () => {
      const [held, late, done] = [await app().start(), await app().start(), await app().start()];
      await setRun(late, { lease_until: PAST });
      await app().commit(done, { release: 'completed' });
      const { store, scope } = app();
      const renewals = [held, held, { ...held, fence: 2 }, late, done, { run_id: AWKWARD, fence: 1 }]
        .map((lease) => ({ scope, lease, lease_ms: 7_200_000 }))
        .concat({ scope: { ...scope, user: 'another' }, lease: held, lease_ms: 1 });

      const states = await Promise.all(renewals.map(async (renewal) => (await store.renew(renewal)).state));
      expect(states).toEqual(['renewed', 'renewed', ...Array(5).fill('fenced')]);
      const run = await app().policy.database.run.findUniqueOrThrow({ where: { id: held.run_id } });
      expect(run.lease_until!.getTime()).toBeGreaterThan(Date.now() + 3_600_000);
      expect(run.expires_at.getTime()).toBeGreaterThan(run.lease_until!.getTime());
    });

    it('hides a run from every other tenant, key and user', async () => {
      const lease = await app().start({ idempotency_key: 'shared' });
      const { run_id } = lease;
      const finished = await app().start();
      await app().commit(finished, { entries: ['a'], release: 'completed' });
      for (const stranger of await app().strangers()) {
        const { store, scope } = stranger;
        expect(await stranger.claim({ run_id })).toEqual({ state: 'missing', run_id });
        expect((await stranger.start({ idempotency_key: 'shared' })).run_id).not.toBe(run_id);
        expect(await stranger.commit(lease, { entries: ['x'] })).toBe('fenced');
        expect(await store.renew({ scope, lease, lease_ms: 1 })).toEqual({ state: 'fenced' });
        expect(await journals(stranger, finished.run_id)).toEqual([]);
        expect(await store.view({ scope, run_id })).toBeNull();
        expect(await store.withdraw({ scope, run_id })).toBeNull();
      }
      const { tenant, key } = app().scope;
      expect(await app().store.view({ scope: { tenant, key }, run_id })).toMatchObject({ status: 'running' });
      expect(await app().store.view({ scope: { tenant, key: 'other' }, run_id })).toBeNull();
      expect(await app().claim({ run_id: AWKWARD })).toMatchObject({ state: 'missing' });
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
      const [old, swept, kept] = [
        await app().start({ idempotency_key: 'k' }),
        await app().start(),
        await app().start(),
      ];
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

    describe('a named conversation', () => {
      const read = async (taint = false, { store, scope } = app(), conversation = AWKWARD) =>
        (await store.conversation({ scope, conversation, taint })).facts;
      const count = (tool: string | null, fields = {}) =>
        app().commit(null, { counting: { conversation: AWKWARD, call_id: newId('call'), tool, ...fields } });

      it('sums its calls and its taint within its scope', async () => {
        expect(await read()).toEqual({ called: [], tainted: false });
        expect(await app().policy.database.conversation.count({ where: { tenant: app().scope.tenant } })).toBe(0);
        await count(AWKWARD);
        await read(true);
        await times(10, () => count('desk/find'));
        expect(await read()).toEqual({ called: [AWKWARD, ...Array(10).fill('desk/find')], tainted: true });
        for (const stranger of await app().strangers()) expect((await read(false, stranger)).tainted).toBe(false);
        expect((await read(false, app(), 'another')).tainted).toBe(false);
      });

      it('counts a call once, only with its intent, and not after it is taken back', async () => {
        const counting = { conversation: AWKWARD, call_id: 'call_1', tool: 'desk/refund' };
        expect(await app().commit({ run_id: 'run_gone', fence: 1 }, { counting })).toBe('fenced');
        expect(await app().commit(null, { counting, spend: ['apr_gone'] })).toBe('spent');
        expect((await read()).called).toEqual([]);

        for (let i = 0; i < 2; i++)
          expect(await count('desk/refund', { call_id: 'call_1', revision: 0 })).toBe('committed');
        expect(await count('desk/refund', { revision: 0 })).toBe('stale');
        await count('desk/find');
        expect((await read()).called).toEqual(['desk/refund', 'desk/find']);
        for (let i = 0; i < 2; i++) await count(null, { call_id: 'call_1' });
        expect((await read()).called).toEqual(['desk/find']);
      });

      it('keeps count of the calls before its latest thousand', async () => {
        await count('desk/refund');
        const called = [...Array(3).fill('"desk/refund"'), ...Array(997).fill('"web/read"')];
        await app().policy.database.conversation.updateMany({
          where: { tenant: app().scope.tenant },
          data: { called },
        });
        await times(4, () => count('desk/find'));
        expect(await read()).toEqual({
          earlier: [
            { tool: 'desk/refund', count: 3 },
            { tool: 'web/read', count: 1 },
          ],
          called: [...Array(996).fill('web/read'), ...Array(4).fill('desk/find')],
          tainted: false,
        });
      });
    });

    it('stores one copy of a tool list, for as long as a run has it', async () => {
      const { database, app: nest } = app().policy;
      const where = { tenant: app().scope.tenant };
      const open = (text?: string) =>
        app().open({}, { entries: ['a'], tools: { digest: 'list', text }, release: 'completed' });
      expect((await open()).state).toBe('tools_missing');
      const runs = [await open('["CANARY"]'), await open()];
      expect(await resume(runs[1]!)).toMatchObject({ state: 'finished', tools: '["CANARY"]' });
      expect(await database.toolList.findMany({ where })).toMatchObject([
        { text: expect.not.stringContaining('CANARY') },
      ]);

      await database.toolList.updateMany({ where, data: { fresh_until: PAST } });
      expect((await open()).state).toBe('tools_missing');
      for (const run of runs) {
        await nest.get(RunSweeper).sweep();
        expect(await database.toolList.count({ where })).toBe(1);
        await setRun(run, { expires_at: PAST });
      }
      await nest.get(RunSweeper).sweep();
      expect(await database.toolList.count({ where })).toBe(0);
    });

    describe('an identical request', () => {
      let asked = 0;
      const adopt = (fields = {}, { store, scope } = app()) =>
        store.adopt({
          ...{ scope, fingerprint: 'f', attendant: `there.${++asked}`, lease_ms: 600_000, retry: false },
          ...{ run_id: newId('run'), request_digest: 'd', left: [], since: null, ...fields },
        });
      const report = ({ run_id }: Lease, state: 'waiting' | 'answered' | 'left', as_of = 0) =>
        app().store.reportClients({ as_of, lease_ms: 600_000, clients: [{ run_id, attendant: 'here.1', state }] });
      const open = () => app().open({ attendant: 'here.1' });

      it('is new only once the first client is known to have been connected after it arrived', async () => {
        const run = await open();
        await setRun(run, { attended_at: new Date(Date.now() - 60_000) });
        const { since } = (await adopt()) as { since: number };
        await report(run, 'waiting', since - 1);
        expect(await adopt({ since })).toEqual({ state: 'undecided', since });
        await report(run, 'waiting', since);
        expect(await adopt({ since })).toMatchObject({ state: 'none' });
      });

      it.each([
        ['has left', (run: Lease) => report(run, 'left')],
        ['is on a gateway that went silent', (run: Lease) => setRun(run, { attended_until: PAST })],
      ])('continues, alone and in its own scope, the run of a client that %s', async (_, leave) => {
        const run = await open();
        await leave(run);
        for (const stranger of await app().strangers())
          expect(await adopt({}, stranger)).toMatchObject({ state: 'none' });
        expect(await adopt({ fingerprint: 'other' })).toMatchObject({ state: 'none' });
        const adoptions = await times(8, () => adopt());
        expect(adoptions.filter(({ state }) => state !== 'undecided')).toEqual([
          { state: 'adopted', run_id: run.run_id },
        ]);
        // The first gateway's word counts no more.
        await report(run, 'left');
        expect(await adopt()).toMatchObject({ state: 'undecided' });
      });

      it('is not new because of an adoption that came late, whose request has failed long since', async () => {
        const run = await open();
        await report(run, 'left');
        await adopt({ attendant: 'there.late' });
        for (const attendant of ['there.next', 'elsewhere.next']) {
          expect(await adopt({ attendant, since: 0 })).toMatchObject({ state: 'undecided' });
        }
        const clients = [{ run_id: run.run_id, attendant: 'there.late', state: 'waiting' as const }];
        await app().store.reportClients({ as_of: 0, lease_ms: 600_000, clients });
        expect(await adopt()).toMatchObject({ state: 'none' });
      });

      it('continues an answered run only as a declared retry, and no run after 30 minutes', async () => {
        const run = await open();
        await report(run, 'answered');
        expect(await adopt()).toMatchObject({ state: 'none' });
        expect(await adopt({ retry: true })).toEqual({ state: 'adopted', run_id: run.run_id });
        await setRun(run, { delivered: false, attended_at: new Date(Date.now() - 31 * 60_000) });
        expect(await adopt()).toMatchObject({ state: 'none' });
        expect(await adopt({ retry: true, run_id: 'run_next' + asked })).not.toMatchObject({ run_id: run.run_id });
      });

      it('displaces one request that came before it and has no run yet, if it is a declared retry', async () => {
        const { now: arrived_at } = (await adopt()) as { now: number };
        await adopt({ retry: true });
        const events = [callEvent(app().scope.tenant)];
        const { state, ...lease } = await app().open({ arrived_at }, { events });
        expect(state).toBe('superseded');
        // The same commit again, from a policy app that was paused.
        expect((await app().open({ arrived_at }, { events, lease })).state).not.toBe('committed');
        expect(await app().call(events[0]!.call_id)).toMatchObject({ error: { code: 'not_found' } });
        expect((await app().open({ arrived_at })).state).toBe('committed');
      });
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
}
