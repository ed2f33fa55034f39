import { eventually } from '@toolgate/testing';
import type { Toolgate } from '../harness';
import { Admin } from '../harness/admin';
import { calling, DEPOT, gate, openScene, thenEcho, type Question } from '../harness/scene';

const HOLD = { name: 'big', tools: ['depot/book'], effect: 'approve' };
const BOOK = calling('depot__book', { amount: 4200 });
const resuming = (reply: any) => ({ 'x-toolgate-run': reply.toolgate.run_id });
const approvalOf = (reply: any) => reply.toolgate.approvals[0].id;

export default function (toolgate: Toolgate): void {
  const approve = (tenant: { path: string }, id: string, admin = toolgate.admin) =>
    admin.request('POST', `${tenant.path}/approvals/${id}/decision`, { approve: true });
  /** A key that is made after an edit is served only under that edit. */
  const keyAfterEdits = async (tenant: { path: string }) =>
    (await toolgate.admin.post(`${tenant.path}/keys`, { name: 'app' })).key;

  it.each<[string, (who: string) => Question]>([
    ['credentials', (who) => ({ tools: [{ ...DEPOT, authorization: `token-of-${who}` }] })],
    ['metadata', (who) => ({ metadata: { customer: who } })],
    ['call sources', (who) => ({ headers: { 'x-toolgate-call-source': who } })],
    ['idempotency keys', (who) => ({ headers: { 'idempotency-key': who } })],
    ['recorded prompts', (who) => ({ messages: [{ role: 'user', content: `I am ${who}.` }] })],
  ])('shares no approval between two %s', async (_, as) => {
    const { ask, tenant, server } = await openScene(toolgate, {
      settings: { record_prompts: true },
      rules: [HOLD],
      script: thenEcho(BOOK),
    });
    const [ada, bob] = [await ask(as('ada')), await ask(as('bob'))];
    await approve(tenant, approvalOf(ada));
    const resume = (who: string, held: any) => ask({ ...as(who), headers: { ...as(who).headers, ...resuming(held) } });
    expect((await resume('bob', bob)).toolgate.status).toBe('awaiting_approval');
    expect((await resume('ada', ada)).text).toBe('book ok');
    expect((await resume('bob', bob)).toolgate.status).toBe('awaiting_approval');
    expect(server.calls).toHaveLength(1);
  });

  it('lets the run that asked for an approval use it with a fresh token', async () => {
    const { ask, decide } = await openScene(toolgate, { rules: [HOLD], script: thenEcho(BOOK) });
    const held = await ask({ tools: [{ ...DEPOT, authorization: 'first-token' }] });
    await decide(true);
    const done = await ask({ tools: [{ ...DEPOT, authorization: 'fresh-token' }], headers: resuming(held) });
    expect(done.text).toBe('book ok');
  });

  it('gives each of two identical calls in a round its own approval', async () => {
    const { ask, tenant, server } = await openScene(toolgate, {
      rules: [HOLD],
      script: thenEcho({ calls: [...BOOK.calls!, ...BOOK.calls!] }),
    });
    const held = await ask();
    const [one, two] = held.toolgate.approvals;
    await approve(tenant, one.id);
    await toolgate.admin.post(`${tenant.path}/approvals/${two.id}/decision`, { approve: false });
    expect((await ask({ headers: resuming(held) })).text).toMatch(/^book ok \| Error: .*rejected/);
    expect(server.calls).toHaveLength(1);
  });

  it("gives each of two identical calls in a round its own request for the app's approval", async () => {
    const { tenant, server } = await openScene(toolgate, {
      script: thenEcho({ calls: [...BOOK.calls!, ...BOOK.calls!] }),
    });
    const { responses } = tenant.openai(toolgate.gateways[0]);
    const body: any = { model: 'scripted', tools: [DEPOT] };
    const asked = await responses.create({ ...body, input: 'Book twice.' });
    const input = asked.output
      .filter(({ type }) => type === 'mcp_approval_request')
      .map(({ id }) => ({ type: 'mcp_approval_response', approval_request_id: id, approve: true }));
    await responses.create({ ...body, input, previous_response_id: asked.id });
    expect(server.calls).toHaveLength(2);
  });

  it('shows every rule that holds a call, and needs another approval for a rule that it did not show', async () => {
    const second = { ...HOLD, name: 'weekend', message: 'It is the weekend.' };
    const { ask, tenant, server, logged } = await openScene(toolgate, {
      rules: [HOLD, second],
      script: thenEcho(BOOK),
    });
    const held = await ask();
    const { body } = await approve(tenant, approvalOf(held));
    expect(body).toMatchObject({ rule: 'big', rules: [{ name: 'big' }, { name: 'weekend', message: second.message }] });

    await toolgate.admin.put(`${tenant.path}/rules`, { rules: [{ ...HOLD, name: 'fraud' }, HOLD] });
    const question = { key: await keyAfterEdits(tenant), headers: resuming(held) };
    const again = await ask(question);
    expect([again.toolgate.status, server.calls]).toEqual(['awaiting_approval', []]);
    await approve(tenant, approvalOf(again));
    expect((await ask(question)).text).toBe('book ok');
    await logged([
      { rule: 'big', decision: 'expired', outcome: 'not_run' },
      { rule: 'fraud', decision: 'approved', outcome: 'ok' },
    ]);
  });

  it("refuses a member's approval of a call that was made for that member", async () => {
    const { ask, tenant } = await openScene(toolgate, { rules: [HOLD], script: thenEcho(BOOK) });
    const dana = await toolgate.admin.createMember('Dana Scott', tenant.name, 'approver');
    for (const user of ['Dana Scott', 'dana scott ']) {
      const id = approvalOf(await ask({ user }));
      expect(await approve(tenant, id, dana)).toMatchObject({ status: 403, body: { error: { code: 'forbidden' } } });
      expect((await approve(tenant, id)).status).toBe(200);
    }
    const own = approvalOf(await ask({ user: 'DANA SCOTT' }));
    expect(await dana.post(`${tenant.path}/approvals/${own}/decision`, { approve: false })).toMatchObject({
      status: 'rejected',
    });
  });

  it.each([
    ['more people', { group: 'finance', count: 2 }, 'awaiting_approval'],
    ['another group', { group: 'legal' }, 'awaiting_approval'],
    ['any approver', { count: 1 }, 'completed'],
  ])('checks the votes again when the rule has come to ask for %s', async (_, approvers, status) => {
    const { ask, tenant, server } = await openScene(toolgate, {
      rules: [{ ...HOLD, approvers: { group: 'finance' } }],
      script: thenEcho(BOOK),
    });
    const dana = await toolgate.admin.createMember('dana', tenant.name, 'approver', ['finance']);
    const held = await ask();
    expect((await approve(tenant, approvalOf(held), dana)).body.status).toBe('approved');

    await toolgate.admin.put(`${tenant.path}/rules`, { rules: [{ ...HOLD, approvers }] });
    const again = await ask({ key: await keyAfterEdits(tenant), headers: resuming(held) });
    expect([again.toolgate.status, server.calls.length]).toEqual([status, status === 'completed' ? 1 : 0]);
    const { data } = await toolgate.admin.get(`${tenant.path}/approvals?status=pending`);
    expect(data).toMatchObject(status === 'completed' ? [] : [{ required: [approvers], votes: [] }]);
  });

  it('lets no member approve a call that they sent from the playground, whoever its user is', async () => {
    const { tenant, model } = await openScene(toolgate, { rules: [HOLD], script: thenEcho(BOOK) });
    const { admin } = toolgate;
    const grants = ['operator', 'approver'].map((role) => ({ tenant: tenant.name, role }));
    const pat = new Admin(admin.url, (await admin.post('/members', { name: 'pat', grants })).token);
    const send = (key: string, fields: object) =>
      pat.request('POST', `${tenant.path}/playground`, { key, model: 'scripted', prompt: 'Book.', ...fields });
    const newKey = async (fields: object) => (await admin.post(`${tenant.path}/keys`, { name: 'k', ...fields })).key;
    const attaching = await newKey({ attach: ['depot'], context: { user: 'ada', call_source: 'app' } });
    const dana = await admin.createMember('dana', tenant.name, 'approver');
    for (const { body } of [await send(tenant.key, { sources: ['depot'], user: 'bob' }), await send(attaching, {})]) {
      expect((await approve(tenant, body.approvals[0].id, pat)).status).toBe(403);
      expect((await approve(tenant, body.approvals[0].id, dana)).body.metadata.playground_member).toBe('pat');
    }
    const disguising = await newKey({ context: { metadata: { playground_member_id: 'nobody' } } });
    expect((await send(disguising, { sources: ['depot'] })).body.error.param).toBe('key');
    await send(tenant.key, {});
    expect(JSON.stringify(model.requests)).not.toContain('playground_member');
  });

  it.each([
    ['is deleted', 'model_not_found'],
    ['leaves the egress list', 'egress_denied'],
  ])('sends no further round to a provider that %s while the request waits', async (_, code) => {
    const { refusal, decide, tenant, server, model, logged } = await openScene(toolgate, {
      rules: [HOLD],
      script: thenEcho(BOOK),
    });
    const refused = refusal({ headers: { 'x-toolgate-wait': '50' } });
    await logged([{ decision: 'pending' }]);
    if (code === 'model_not_found') await toolgate.admin.delete(`${tenant.path}/providers/model`);
    else await toolgate.admin.patch(tenant.path, { egress: [new URL(server.url).host] });
    await decide(true);
    expect([(await refused).code, model.requests.length]).toEqual([code, 1]);
  });

  it('sends no call whose tool a refresh removes between its intent and its sending', async () => {
    const [connecting, refreshed] = [gate(), gate()];
    const { ask, tenant, server, model } = await openScene(toolgate, { server: { sessions: true } });
    model.setScript(({ round, results }) => {
      if (round > 0) return { text: results.join() };
      server.set({
        async intercept({ method }) {
          if (method !== 'initialize') return;
          server.set({ intercept: undefined });
          connecting.open();
          await refreshed.passed;
        },
      });
      return BOOK;
    });
    const reply = ask();
    await connecting.passed;
    server.setTools([{ name: 'peek' }]);
    await toolgate.admin.post(`${tenant.path}/sources/depot/refresh`);
    refreshed.open();
    expect((await reply).text).toMatch(/was not run: there is no such tool/);
    await eventually(async () => expect(await tenant.calls()).toMatchObject([{ outcome: 'not_run' }]));
    expect(server.calls).toEqual([]);
  });
}
