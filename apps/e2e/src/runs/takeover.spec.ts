import { startSupportDesk } from '@toolgate/support-desk';
import { describeWithServices, eventually } from '@toolgate/testing';
import pg from 'pg';
import { Admin, startCluster, type Cluster } from '../harness';
import { calling, gate, openScene, stopping, thenEcho } from '../harness/scene';

describeWithServices('runs on two gateways that stop and start', () => {
  let cluster: Cluster;
  beforeAll(async () => void (cluster = await startCluster({ env: { TOOLGATE_LEASE_SECONDS: '4' } })), 120_000);
  afterAll(() => cluster.stop());
  const patiently = { 'idempotency-key': 'order-1', 'x-toolgate-wait': '50' };

  it('makes one refund of 20 concurrent resumes, after an approver has decided and both gateways restarted', async () => {
    const { gateways, admin } = cluster;
    const trust = { issuer: 'urn:toolgate:shop', jwksUrl: () => `${gateways[0].url}/.well-known/jwks.json` };
    const desk = await startSupportDesk({ trust });
    stopping({ stop: desk.close });
    const refund = { payment_id: 'pay_1001', amount: 4200 };
    const { ask, tenant, logged } = await openScene(cluster, {
      name: 'shop',
      sources: { desk: { url: desk.url, sign_context: true } },
      rules: [{ name: 'large-refunds', tools: ['desk/issue_refund'], when: 'args.amount > 1000', effect: 'approve' }],
      key: { attach: ['desk'] },
      script: thenEcho(
        calling('desk__lookup_customer_by_email', { email: 'ada@example.com' }),
        calling('desk__issue_refund', refund),
      ),
    });
    const question = { user: 'agent-7', tools: undefined };
    const { run_id, calls, approvals } = (await ask(question)).toolgate;
    expect(calls).toMatchObject([{ decision: 'allowed', outcome: 'ok' }, { decision: 'pending' }]);

    const decision = `${tenant.path}/approvals/${approvals[0].id}/decision`;
    expect((await new Admin(admin.url, tenant.key).request('POST', decision, { approve: true })).status).toBe(401);
    await Promise.all(gateways.map(({ process }) => process.restart()));
    await (await admin.createMember('finance', 'shop', 'approver')).post(decision, { approve: true });

    const replies = await Promise.all(
      Array.from({ length: 20 }, (_, n) =>
        ask({
          ...question,
          gateway: gateways[n % 2],
          stream: n % 3 === 0,
          headers: { 'x-toolgate-run': run_id },
        }).catch((error) => error),
      ),
    );
    const answers = new Set(replies.map((reply) => reply.code ?? /refund_\d+/.exec(reply.text)?.[0]));
    answers.delete('run_in_progress');
    expect([...answers]).toEqual(['refund_1']);
    expect(desk.ledger.refunds).toMatchObject([{ ...refund, approver: 'finance', call_id: calls[1].id }]);
    await logged([
      { tool: 'lookup_customer_by_email' },
      {
        user: 'agent-7',
        arguments: refund,
        nonce: expect.any(String),
        rule: 'large-refunds',
        approver: 'finance',
        outcome: 'ok',
      },
    ]);
  }, 120_000);

  it.each([
    ['an idempotency key', patiently],
    ['no header', {}],
  ])(
    'leaves one effect and one unknown record when a gateway is killed between dispatch and reply, with %s',
    async (_, headers) => {
      const [first, second] = cluster.gateways;
      const { ask, refusal, server, logged } = await openScene(cluster, {
        server: { tools: [{ name: 'book', run: () => first.process.kill() }] },
        script: thenEcho(calling('depot__book')),
      });
      await refusal({ headers });
      const [reply] = await Promise.all([
        ask({ headers, gateway: second }),
        eventually(() => expect(first.process.running).toBe(false)).then(() => first.process.start()),
      ]);
      expect(reply).toMatchObject({
        text: expect.stringContaining('may have run'),
        toolgate: { calls: [{ outcome: 'unknown' }] },
      });
      expect(server.calls).toHaveLength(1);
      await logged([{ outcome: 'unknown', nonce: server.calls[0]!.meta['toolgate/nonce'] }]);
    },
    120_000,
  );

  /** Makes Postgres refuse the rows of a table that match, until the test ends or calls what it is given. */
  async function refuseRows(table: string, matching: string) {
    const database = new pg.Client(cluster.postgres.url);
    await database.connect();
    const allow = () => database.query(`ALTER TABLE ${table} DROP CONSTRAINT IF EXISTS refuse`);
    stopping({ stop: () => allow().then(() => database.end()) });
    await database.query(`ALTER TABLE ${table} ADD CONSTRAINT refuse CHECK (NOT (${matching})) NOT VALID`);
    return allow;
  }

  it('answers, logs the outcome and gives up the lease when the end of a run cannot be stored', async () => {
    const { ask, tenant, logged } = await openScene(cluster);
    await refuseRows('runs', `status = 'completed'`);
    const { text, toolgate: run } = await ask();
    expect([text, run.warnings]).toEqual(['peek ok', [expect.stringContaining('could not be stored')]]);
    await logged([{ outcome: 'ok' }]);
    const url = `${cluster.gateways[0].url}/v1/runs/${run.run_id}`;
    await eventually(async () => {
      const view = await fetch(url, { headers: { 'x-api-key': tenant.key } });
      expect(await view.json()).toMatchObject({ status: 'interrupted' });
    });
  });

  it('does not count a call whose intent could not be recorded, so a once-only rule lets its retry through', async () => {
    const { ask, refusal, server, tenant } = await openScene(cluster, {
      rules: [{ name: 'once', tools: ['depot/book'], when: '"depot/book" in run.called', effect: 'deny' }],
      script: thenEcho(calling('depot__book')),
    });
    const question = { headers: { 'x-toolgate-conversation': 'one', 'idempotency-key': 'order-1' } };
    const allow = await refuseRows('audit_events', `tenant = '${tenant.name}'`);
    expect((await refusal(question)).status).toBeGreaterThanOrEqual(500);
    await allow();
    expect((await ask({ headers: { ...question.headers, ...patiently } })).text).toBe('book ok');
    expect((await ask({ headers: { 'x-toolgate-conversation': 'one' } })).text).toContain('denied');
    expect(server.calls).toHaveLength(1);
  });

  it('sends nothing more from a gateway that was paused past its lease', async () => {
    const [first, second] = cluster.gateways;
    const paused = gate();
    const { ask, refusal, server, model } = await openScene(cluster, {
      script: ({ index, round }) => {
        if (index === 0) first.process.pause();
        paused.open();
        return round === 0 ? calling('depot__book') : { text: 'Booked.' };
      },
    });
    const sleeper = refusal({ headers: patiently });
    await paused.passed;
    const reply = await ask({ headers: patiently, gateway: second }).finally(() => first.process.resume());
    expect(reply.text).toBe('Booked.');
    expect(await sleeper).toMatchObject({ status: 409 });
    expect([server.calls.length, model.requests.length]).toEqual([1, 3]);
  }, 120_000);
});
