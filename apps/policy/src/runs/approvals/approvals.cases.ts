import { approvalSchema, type Notice } from '@toolgate/contracts';
import { eventually } from '@toolgate/testing';
import { callEvent, HELD } from '../../audit/events.fixture';
import { NoticeBus } from '../../platform/notice-bus';
import { RunSweeper } from '../run-sweeper';
import { describeOnBothDatabases, PAST, times } from '../runs.fixture';

export default function (): void {
  describeOnBothDatabases((app) => {
    const list = async (query = '') => (await app().policy.admin('GET', `${app().path}/approvals${query}`)).body;
    const ids = async (query = '') => (await list(query)).data.map(({ id }: { id: string }) => id);
    const makeOverdue = (id: string) =>
      app().policy.database.approval.update({ where: { id }, data: { expires_at: PAST } });
    const spend = (...spend: string[]) => app().commit(null, { spend });

    it('shows an approver the exact call, logged as pending and stored encrypted', async () => {
      const text = '{"row":9007199254740995,"rate":0.10000000000000000001,"note":"CANARY\\u0000"}';
      const facts = { arguments: text, user: 'ann\u0000', conversation: 'c1', run_id: 'run_1' };
      const { id, call_id } = await app().hold({ rules: [{ name: HELD.rule, message: 'Over the limit' }] }, facts);
      const approver = await app().policy.member(app().scope.tenant, 'approver');
      const one = await approver('GET', `${app().path}/approvals/${id}`);
      const all = await approver('GET', `${app().path}/approvals?status=pending`);

      expect(all.body).toEqual({ data: [one.body], next_cursor: null });
      for (const answer of [one, all]) expect(answer.text).toContain(`"arguments":${text}`);
      const call = { key: 'desk-app', source: 'desk', tool: 'issue_refund', rule: 'big', message: 'Over the limit' };
      expect(approvalSchema.parse(one.body)).toMatchObject({ ...facts, ...call, arguments: {}, arguments_text: text });
      expect(await app().call(call_id)).toMatchObject({ decision: 'pending', approval_id: id, outcome: 'not_run' });
      expect(JSON.stringify(await app().policy.database.$queryRaw`SELECT a::text FROM approvals a`)).not.toContain(
        'CANARY',
      );
    });

    it("is decided only by that tenant's approver or an admin, with a well-formed body", async () => {
      const { policy, path, scope } = app();
      const { id } = await app().hold();
      const elsewhere = await policy.tenant();
      const { key } = (await policy.admin('POST', `${path}/keys`, { name: scope.key })).body;
      const outsider = await policy.member(elsewhere, 'approver');
      const callers = [policy.withToken(key), policy.withToken(policy.env.TOOLGATE_INTERNAL_TOKEN!), outsider];
      callers.push(await policy.member(scope.tenant, 'operator'), await policy.member(scope.tenant, 'auditor'));
      const answers = await Promise.all(
        callers.map((as) => as('POST', `${path}/approvals/${id}/decision`, { approve: true })),
      );
      expect(answers.map(({ status }) => status)).toEqual([401, 401, 403, 403, 403]);
      expect((await outsider('POST', `/tenants/${elsewhere}/approvals/${id}/decision`, { approve: true })).status).toBe(
        404,
      );

      for (const [body, param] of [
        [{ approve: 'false' }, 'approve'],
        [{}, 'approve'],
        [{ approve: true, approver: 'dana' }, 'approver'],
        [{ approve: true, reason: 'a\u0000' }, 'reason'],
      ]) {
        const { status, body: answer } = await policy.admin('POST', `${path}/approvals/${id}/decision`, body);
        expect([status, answer.error.param]).toEqual([400, param]);
      }
      expect(await spend(id)).toBe('spent');
      expect(await app().approval(id)).toMatchObject({ status: 'pending', spent: false });
    });

    it("is decided once, under the approver's name at that time, with an event and a notice", async () => {
      const notices: Notice[] = [];
      const unsubscribe = app()
        .policy.app.get(NoticeBus)
        .subscribe((notice) => notices.push(notice));
      const { id, call_id } = await app().hold();
      const dana = await app().policy.member(app().scope.tenant, 'approver', 'dana');
      const answers = await times(10, (i) =>
        dana('POST', `${app().path}/approvals/${id}/decision`, { approve: i % 2 === 0, reason: `try ${i}` }),
      );
      expect(answers.map(({ status }) => status).sort()).toEqual([200, ...Array(9).fill(409)]);

      const { status, reason } = answers.find((answer) => answer.status === 200)!.body;
      expect(answers.find((answer) => answer.status === 409)!.body.error.message).toContain(`${status} by dana`);
      expect(await app().approval(id)).toMatchObject({ status, reason, approver: 'dana' });
      const record = await app().call(call_id);
      expect(record).toMatchObject({ decision: status, approver: 'dana', approval_reason: reason });
      expect(record.events).toHaveLength(2);
      await eventually(() =>
        expect(notices).toContainEqual({ type: 'approval_changed', tenant: app().scope.tenant, approval_id: id }),
      );
      unsubscribe();
    });

    it('is shared by identical calls, and spent by exactly one of 20 runs', async () => {
      const leases = await times(20, () => app().open());
      const holds = await Promise.all(leases.map(({ run_id }) => app().hold({ run_id, digest: 'same' })));
      const { id, call_id } = holds[0]!;
      expect(holds).toEqual(Array(20).fill(holds[0]));
      await app().decide(id, true);

      const intent = () => callEvent(app().scope.tenant, { call_id, decision: 'approved', approval_id: id });
      const states = await Promise.all(
        leases.map((lease) => app().commit(lease, { spend: [id], entries: ['a'], events: [intent()] })),
      );
      expect(states.toSorted()).toEqual(['committed', ...Array(19).fill('spent')]);
      await app().hold({ run_id: leases[0]!.run_id, digest: 'same' });
      // Each run's hold, once; the vote; and the one intent.
      expect((await app().call(call_id)).events).toHaveLength(22);
      const where = { run_id: { in: leases.map(({ run_id }) => run_id) } };
      expect(await app().policy.database.runEntry.count({ where })).toBe(1);

      for (const result of ['first \u0000', 'second'])
        await app().store.shareResult({ scope: app().scope, approval_id: id, result });
      expect(await app().approval(id)).toMatchObject({ spent: true, status: 'approved', result: 'first \u0000' });
      expect(await app().hold({ digest: 'same' })).toMatchObject({ status: 'pending', spent: false });
    });

    it('is of no use to another scope, conversation or call, and a failed commit spends none', async () => {
      const { id } = await app().hold({ digest: 'same' });
      await app().decide(id, true);
      for (const stranger of await app().strangers()) {
        expect((await stranger.hold({ digest: 'same' })).status).toBe('pending');
        expect(await stranger.approval(id)).toBeUndefined();
        expect(await stranger.commit(null, { spend: [id] })).toBe('spent');
      }
      expect((await app().hold({ digest: 'same' }, { conversation: '' })).status).toBe('pending');
      expect(await spend(id, (await app().hold()).id)).toBe('spent');
      expect(await spend(id, id)).toBe('spent');
      expect(await app().commit({ run_id: 'run_gone', fence: 1 }, { spend: [id] })).toBe('fenced');
      expect(await spend(id)).toBe('committed');
    });

    it('stores nothing against which a guess at the arguments could be tested', async () => {
      const { id, digest } = await app().hold({ digest: 'of-the-card-number' });
      expect([digest, (await app().approval(id))!.digest]).toEqual(['of-the-card-number', 'of-the-card-number']);
      const row = await app().policy.database.approval.findUniqueOrThrow({ where: { id } });
      expect(Object.values(row).join()).not.toContain(digest);
    });

    it("keeps the app's own holds apart from approvers", async () => {
      const own = await app().hold({ audience: 'app', digest: 'same' });
      const held = await app().hold({ digest: 'same' });
      expect(await ids()).toEqual([held.id]);
      expect((await app().policy.admin('GET', `${app().path}/approvals/${own.id}`)).status).toBe(404);
      expect((await app().decide(own.id, true)).status).toBe(404);
      expect([await spend(own.id), await spend(own.id), await spend(held.id)]).toEqual(['committed', 'spent', 'spent']);
    });

    it('tells a rejection once to a caller outside any run', async () => {
      const { id } = await app().hold({ digest: 'same' });
      await app().decide(id, false, 'No receipt');
      expect(await spend(id)).toBe('spent');
      expect(await app().hold({ digest: 'same' })).toMatchObject({ id, status: 'rejected', reason: 'No receipt' });
      expect(await app().hold({ digest: 'same' })).toMatchObject({ status: 'pending' });
    });

    it('expires on time, decided or not, is logged, and is swept once no run needs it', async () => {
      const lease = await app().open();
      const [pending, approved] = [await app().hold({ run_id: lease.run_id, digest: 'same' }), await app().hold()];
      await app().commit(lease, { release: 'awaiting_approval' });
      const run = await app().store.view({ scope: app().scope, run_id: lease.run_id });
      expect(Date.parse(run!.expires_at) - Date.parse((await list()).data[0].expires_at)).toBeGreaterThan(
        23 * 3_600_000,
      );
      await app().decide(approved.id, true, 'Receipt seen');
      const open = async () => (await list('/open')) as object;
      const data = [
        { id: approved.id, status: 'approved', votes: 1 },
        { id: pending.id, status: 'pending', votes: 0 },
      ];
      expect(await open()).toEqual({ pending: 1, data });

      for (const { id, call_id } of [pending, approved]) {
        await makeOverdue(id);
        expect(await app().approval(id)).toMatchObject({
          status: 'expired',
          reason: expect.stringContaining('in time'),
        });
        expect([await spend(id), (await app().decide(id, true)).status]).toEqual(['spent', 409]);
        await eventually(async () => expect((await app().call(call_id)).decision).toBe('expired'));
      }
      expect(await open()).toEqual({ pending: 0, data: [] });
      const expiry_reason = 'The approval was not used in time.';
      expect(await app().call(approved.call_id)).toMatchObject({ approval_reason: 'Receipt seen', expiry_reason });
      const again = await app().hold({ digest: 'same' });
      await app().policy.app.get(RunSweeper).sweep();
      expect(await ids()).toEqual([again.id, pending.id]);
    });

    it('expires with the last run that waits on it', async () => {
      const runs = [(await app().open()).run_id, (await app().open()).run_id];
      const [{ id, call_id }] = [await app().hold({ run_id: runs[0], digest: 'same' })];
      await app().hold({ run_id: runs[1], digest: 'same' });
      const withdraw = async (run_id: string) =>
        (await app().store.withdraw({ scope: app().scope, run_id }))!.approvals;
      expect(await withdraw(runs[0]!)).toEqual([{ id, call_id, status: 'pending' }]);
      expect(await withdraw(runs[1]!)).toEqual([{ id, call_id, status: 'expired' }]);
      expect(await app().call(call_id)).toMatchObject({
        decision: 'expired',
        approval_reason: null,
        expiry_reason: 'The run was withdrawn.',
      });
      expect(Date.parse((await list(`/${id}`)).expires_at)).toBeLessThan(Date.now() + 3_600_000);
    });

    it('expires when its source moves, and is erased with its tenant', async () => {
      const { policy, path, scope } = app();
      await policy.admin('PUT', `${path}/sources/desk`, { url: 'http://127.0.0.1:1/mcp' });
      const [moved, other] = [await app().hold(), await app().hold({}, { source: 'crm' })];
      await app().decide(moved.id, true, 'Receipt seen');
      await policy.admin('PUT', `${path}/sources/desk`, { url: 'http://127.0.0.1:2/mcp' });
      expect(await spend(moved.id)).toBe('spent');
      expect(await ids('?status=pending')).toEqual([other.id]);
      const reasons = { reason: 'Receipt seen', expiry_reason: 'The source was moved or deleted.' };
      expect(await list(`/${moved.id}`)).toMatchObject({ status: 'expired', ...reasons });

      await app().commit(await app().open(), { entries: ['a'] });
      await policy.admin('DELETE', path);
      const where = { tenant: scope.tenant };
      expect(await policy.database.run.count({ where })).toBe(0);
      expect(await policy.database.approval.count({ where: { ...where, request: { not: null } } })).toBe(0);
      await eventually(async () => expect((await app().call(other.call_id)).decision).toBe('expired'));
    });

    it('lists newest first, by status and in pages, which end early when arguments are large', async () => {
      const held: string[] = [];
      const large = JSON.stringify({ text: 'x'.repeat(7 * 2 ** 20) });
      for (let i = 0; i < 5; i++) held.unshift((await app().hold({}, i < 3 ? { arguments: large } : {})).id);
      await app().decide(held[0]!, true);
      await app().decide(held[1]!, false);
      expect([await ids('?status=approved'), await ids('?status=rejected')]).toEqual([[held[0]], [held[1]]]);

      const first = await list('?limit=1');
      const second = await list(`?cursor=${first.next_cursor}`);
      const third = await list(`?cursor=${second.next_cursor}`);
      const pages = [first, second, third].map(({ data }) => data.map(({ id }: { id: string }) => id));
      expect(pages).toEqual([held.slice(0, 1), held.slice(1, 4), held.slice(4)]);
      expect(third.next_cursor).toBeNull();
      expect([(await list('?status=open')).error.param, (await list('?cursor=x')).error.param]).toEqual([
        'status',
        'cursor',
      ]);
    });
  });
}
