import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { newId, type RunScope, type Tally } from '@toolgate/contracts';
import type { TestPolicy } from '../app/policy.fixture';
import { logOf, onBothDatabases } from '../audit/audit.fixture';
import { PayloadErasure } from '../audit/erasure/payload-erasure';
import { callEvent, outcomeEvent } from '../audit/events.fixture';
import { quarantine } from '../audit/ingest/validate-events';
import { Retention } from '../audit/log/retention';
import { SignInStore } from '../mcp-sign-ins/grants/sign-in-store';
import { dumpOpened } from '../platform/database/dump-tables.fixture';
import { SecretBox } from '../platform/secrets/secret-box';
import { Pauses } from '../runs/pauses';
import { TestApp } from '../runs/runs.fixture';
import { connectUser } from '../sources/oauth/users/connections.fixture';
import { SpendingReports } from '../spending/spending-reports';

async function openTenant(policy: TestPolicy, settings?: object) {
  const tenant = await policy.tenant(settings);
  const admin = (method: string, path: string, body?: unknown) =>
    policy.admin(method, `/tenants/${tenant}${path}`, body);
  const key = (await admin('POST', '/keys', { name: 'app' })).body;
  const report = (user: string, arrived_at?: number) => {
    const spender = { tenant, key: 'app', user, arrived_at };
    const tally: Tally = {
      ...{ ...spender, day: new Date().toISOString().slice(0, 10), provider: 'main', model: 'small', requests: 1 },
      ...{ input_tokens: 90, output_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0, reasoning_tokens: 0 },
      ...{ cost: 0, estimated_requests: 0, unpriced_requests: 0 },
    };
    const held = { rounds: 1, tokens: 1, cost: 0 };
    const reservations = [{ id: newId('rsv'), ...spender, ...held, wanted: [], spare: { ...held, rounds: 0 } }];
    const tallies = [tally, { ...tally, user: '' }];
    const fields = { gateway: newId('gw'), sequence: 1, lease_ms: 600_000, rounds: [] };
    return policy.app.get(SpendingReports).report({ ...fields, tallies, reservations });
  };
  /** All that a request can leave behind beside its run. */
  const keepTexts = async (scope: RunScope, text: string, arrived_at?: number) => {
    const { store } = new TestApp(policy, scope);
    await store.keepResponse({ scope, id: newId('resp'), text, arrived_at });
    await store.keepPassages({ scope, conversation: 'c', passages: [{ kind: 'user', text }], arrived_at });
    const lifetime = { run_id: null, questions: 1, wait_ms: null, alive_ms: null, arrived_at };
    await policy.app.get(Pauses).create({ scope, id: newId('ask'), text, ...lifetime });
  };
  return {
    ...logOf(policy, tenant),
    admin,
    key,
    report,
    keepTexts,
    app: (user: string, more?: object) => new TestApp(policy, { tenant, key: 'app', user, ...more }),
    erase: (user: string) => admin('POST', '/erasures', { user }),
    /** By table, how many rows hold this text, once all that is sealed has been opened. */
    async tablesWith(text: string) {
      const rows = (await dumpOpened(policy.database, policy.app.get(SecretBox), tenant)).filter(({ line }) =>
        line.includes(text),
      );
      const counts: Record<string, number> = {};
      for (const { table } of rows) counts[table] = (counts[table] ?? 0) + 1;
      return counts;
    },
  };
}

type Tenant = Awaited<ReturnType<typeof openTenant>>;

/** The user's name is also in all that they send and receive. */
async function useEverything(policy: TestPolicy, t: Tenant, user: string, issuer: string) {
  const { tenant } = t;
  const facts = { key: 'app', user, conversation: user, prompt: user, arguments: JSON.stringify({ to: user }) };
  for (const app of [t.app(user), t.app(user, { issuer: JSON.stringify(['corp', issuer, 'sub']) })]) {
    const lease = await app.start();
    const intent = callEvent(tenant, { ...facts, run_id: lease.run_id, claims: JSON.stringify({ email: user }) });
    await app.commit(lease, {
      entries: [user],
      events: [intent, outcomeEvent(intent, { result: { digest: 'd', size: 1, excerpt: user } })],
      counting: { conversation: 'c', call_id: intent.call_id, tool: `desk/${user}` },
    });
    const { id } = await app.hold({ run_id: lease.run_id }, facts);
    await app.decide(id, true, `I phoned ${user}`);
    await app.commit(lease, { spend: [id] });
    await app.store.shareResult({ scope: app.scope, approval_id: id, result: user });
    await app.hold({}, facts);
    await t.keepTexts(app.scope, user);
  }
  const read = callEvent(tenant, { user, method: 'resources/read', tool: `resource:crm://people/${user}` });
  await t.write(read, quarantine({ tenant, user }, 'type: invalid'));
  await t.report(user);
  await connectUser(policy, tenant, user);
  await policy.plane.subscriptions.add({ tenant, client: newId('c'), user, label: 'crm', own: 'a:b', uri: 'a:b' });

  const signIns = policy.app.get(SignInStore);
  const signedIn: any = { tenant, issuer: { name: 'corp' }, binding: 'b', user, claims: { email: user }, tokens: {} };
  const client = { hash: 'h', name: 'Editor', url: null };
  const asked = { redirectUri: 'http://localhost/', namedRedirect: true, challenge: 'c', resource: null };
  const code = await signIns.create(signedIn, { client, gatewayUrl: 'http://localhost', ...asked });
  await signIns.spendCode((await signIns.find(code))!, new Date(Date.now() + 600_000));
}

export default function (): void {
  // Deliveries to it stay in the outbox.
  const down = createServer((_, response) => response.writeHead(503).end());
  beforeAll(() => once(down.listen(0, '127.0.0.1'), 'listening'));
  afterAll(() => void down.close().closeAllConnections());

  onBothDatabases((policy) => {
    it("leaves nothing of a user in any table or export, and all of another's", async () => {
      const [t, elsewhere] = [await openTenant(policy()), await openTenant(policy())];
      const [ann, bob] = [newId('ann'), newId('bob')];
      const url = `http://127.0.0.1:${(down.address() as AddressInfo).port}`;
      await t.admin('PUT', '/issuers/corp', { issuer: url, audience: t.tenant, user_claim: 'sub' });
      await t.admin('PUT', '/budgets/each', { per: 'user', period: 'month', max_tokens: 100 });
      await t.admin('PUT', '/webhooks/down', { url, secret: `whsec_${Buffer.alloc(32, 1).toString('base64')}` });
      for (const user of [ann, bob]) await useEverything(policy(), t, user, url);
      await t.admin('DELETE', `/keys/${t.key.id}`);
      const usage = (await t.get('usage?group_by=key')).body;
      const checkpoint = (await t.get('audit/checkpoint')).text;
      await t.ids();
      expect(
        Object.keys(await t.tablesWith(ann))
          .sort()
          .join(' '),
      ).toBe(
        'approvals audit_calls audit_payloads budget_counters connection_attempts connections conversations mcp_sign_ins ' +
          'passages pauses reservations run_entries stored_responses subscriptions usage webhook_deliveries',
      );
      const others = await t.tablesWith(bob);
      await elsewhere.write(callEvent(elsewhere.tenant, { user: 'ann' }));
      await t.write(callEvent(t.tenant, { user: 'ann' }));

      const { status, body } = await t.erase(ann);
      expect([status, body]).toEqual([200, { id: expect.stringMatching(/^ers_/), calls: 7 }]);
      expect(await t.tablesWith(ann)).toEqual({});
      expect(await t.tablesWith(bob)).toEqual(others);
      for (const format of ['jsonl', 'csv']) {
        expect((await t.get(`audit/export?format=${format}`)).text).not.toContain(ann);
      }
      expect([await t.ids({ user: ann }), await t.ids({ argument: ann })]).toEqual([[], []]);
      expect(await t.verify()).toMatchObject({ ok: true, erasure_unverified: false });
      expect(await t.verify(checkpoint)).toMatchObject({ ok: true, erasure_unverified: true });
      expect((await t.get('usage?group_by=key')).body).toEqual(usage);
      expect((await t.get('changes')).body.data[0]).toMatchObject({ action: 'erase', kind: 'user', name: body.id });
      expect((await t.erase(ann)).body.calls).toBe(0);

      await t.admin('DELETE', '');
      expect((await t.erase('ann')).body.calls).toBe(1);
      expect(await elsewhere.ids({ user: 'ann' })).toHaveLength(1);
    });

    it('lets no run of theirs go on or begin again, and keeps a taint', async () => {
      const t = await openTenant(policy());
      const app = t.app('ann\0');
      const { scope, store } = app;
      const [finished, open] = [await app.start({ idempotency_key: 'once' }), await app.open()];
      await app.commit(finished, { entries: ['x'], release: 'completed' });
      const { id } = await app.hold({ run_id: open.run_id }, { user: scope.user });
      await app.decide(id, true);
      await store.conversation({ scope, conversation: 'read mail', taint: true });
      // As release 0.1.0 stored a conversation.
      const old = callEvent(t.tenant, { key: 'app', user: scope.user, conversation: 'old' });
      await app.commit(null, { events: [old], counting: { conversation: 'old', call_id: old.call_id, tool: 'a/b' } });
      await policy().database.conversation.updateMany({
        where: { tenant: t.tenant, tainted: false },
        data: { scope: null },
      });

      await t.erase('ann\0');
      expect((await app.claim({ idempotency_key: 'once' })).state).toBe('unknown');
      const retry = { fingerprint: 'f', attendant: 'gw.2', lease_ms: 1, request_digest: 'd', left: [], since: null };
      expect(await store.adopt({ scope, retry: true, run_id: newId('run'), ...retry })).toMatchObject({
        run_id: open.run_id,
      });
      expect((await app.claim({ run_id: open.run_id })).state).toBe('unknown');
      expect([await app.commit(open, { entries: ['x'] }), await app.commit(null, { spend: [id] })]).toEqual([
        'fenced',
        'spent',
      ]);
      await expect(app.hold({ run_id: open.run_id })).rejects.toMatchObject({ code: 'run_unknown' });
      const factsOf = async (conversation: string) =>
        (await store.conversation({ scope, conversation, taint: false })).facts;
      expect(await factsOf('read mail')).toEqual({ called: [], tainted: true });
      expect(await factsOf('old')).toEqual({ called: [], tainted: false });
    });

    it('stores nothing of theirs that was on its way, and records what they do afterwards', async () => {
      const t = await openTenant(policy());
      const ann = newId('ann');
      const app = t.app(ann);
      await t.admin('PUT', '/budgets/each', { per: 'user', period: 'month', max_tokens: 100 });
      const result = { digest: 'd', size: 1, excerpt: ann };
      const [sent, queued, overtaken, opening] = [1, 2, 3, 4].map(() => callEvent(t.tenant, { user: ann })) as any[];
      const before = Date.now();
      await t.write(sent, outcomeEvent(overtaken, { result }));

      await t.erase(ann);
      await t.write(outcomeEvent(sent, { result }));
      await t.write(queued, outcomeEvent(queued, { result }), overtaken);
      await t.write(outcomeEvent(queued, { result }));
      const refused = { code: 'conflict' };
      await expect(app.open({}, { entries: [ann], events: [opening] })).rejects.toMatchObject(refused);
      await expect(app.hold({}, { user: ann, time: opening.time })).rejects.toMatchObject(refused);
      await expect(t.keepTexts(app.scope, ann, before)).rejects.toMatchObject(refused);
      await t.report(ann, before);
      await policy().app.get(PayloadErasure).sweep();
      expect(await t.tablesWith(ann)).toEqual({});
      expect((await t.get('calls')).body.data).toMatchObject(
        Array(3).fill({ erased: true, outcome: 'ok', user: null }),
      );
      expect((await t.get('usage')).body.data).toMatchObject([{ input_tokens: 180 }]);
      expect(await t.verify()).toMatchObject({ ok: true });

      const later = Date.now() + 1;
      await t.write(callEvent(t.tenant, { user: ann, time: new Date(later).toISOString() }));
      await t.keepTexts(app.scope, ann, later);
      await t.report(ann, later);
      expect(await t.tablesWith(ann)).toMatchObject({ audit_payloads: 1, stored_responses: 1, passages: 1, usage: 1 });
    });

    it('erases and deletes nothing under a legal hold, which only naming it lifts', async () => {
      const t = await openTenant(policy(), { retention_days: 1, legal_hold: true });
      await t.write(callEvent(t.tenant), callEvent(t.tenant, { user: 'bob' }));
      const sweep = () =>
        policy()
          .app.get(Retention)
          .sweep(new Date(Date.now() + 2 * 86_400_000));
      expect((await t.admin('PUT', '', { retention_days: 1 })).body.legal_hold).toBe(true);
      await sweep();
      for (const { status, text } of [await t.erase('ann'), await t.admin('DELETE', '')]) {
        expect([status, text]).toEqual([409, expect.stringContaining('legal hold')]);
      }
      expect(await t.ids({ user: 'ann' })).toHaveLength(1);

      await t.admin('PATCH', '', { legal_hold: false });
      expect((await t.get('changes')).body.data[0]).toMatchObject({
        before: { legal_hold: true },
        after: { legal_hold: false },
      });
      expect((await t.erase('ann')).body.calls).toBe(1);
      await sweep();
      expect(await t.ids({ user: 'bob' })).toEqual([]);
      expect(await t.verify()).toMatchObject({ ok: true, erased: 2 });
    });

    it('is for admins, needs a name, and points to a key that has it', async () => {
      const t = await openTenant(policy());
      const operator = await policy().member(t.tenant, 'operator');
      expect((await operator('POST', `/tenants/${t.tenant}/erasures`, { user: 'ann' })).status).toBe(403);
      for (const body of [{}, { user: '' }, { user: 7 }]) {
        expect((await t.admin('POST', '/erasures', body)).body.error.param).toBe('user');
      }
      await t.admin('POST', '/keys', { name: 'laptop', context: { user: 'ann' } });
      expect((await t.erase('ann')).body.warnings).toEqual([expect.stringContaining("'laptop'")]);
    });
  });
}
