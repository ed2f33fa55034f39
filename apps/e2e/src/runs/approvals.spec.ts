import { eventually } from '@toolgate/testing';
import { describeInBothModes, type Tenant, type Toolgate } from '../harness';
import { calling, DEPOT, gate, openScene, thenEcho } from '../harness/scene';

const HOLD = { name: 'big', tools: ['depot/book'], when: 'args.amount > 100', effect: 'approve' };
const BOOK = calling('depot__book', { amount: 4200 });
const resuming = (reply: any) => ({ 'x-toolgate-run': reply.toolgate.run_id });

async function runRequest({ gateways }: Toolgate, { key }: Pick<Tenant, 'key'>, method: string, path: string) {
  const response = await fetch(`${gateways[0].url}/v1/runs/${path}`, { method, headers: { 'x-api-key': key } });
  return { ...(await response.json()), http: response.status };
}

describeInBothModes('approvals', (toolgate) => {
  const other = () => toolgate.gateways.at(-1)!;

  describe.each([false, true])('with stream %s', (stream) => {
    it('holds a call, runs its neighbour once, and resumes on another replica', async () => {
      const { ask, decide, server, model, logged, tenant } = await openScene(toolgate, {
        rules: [HOLD],
        script: thenEcho({ calls: [{ name: 'depot__peek' }, ...BOOK.calls!] }),
      });
      const held = await ask({ stream });
      expect(held).toMatchObject({ finish_reason: 'stop', text: expect.stringContaining('waiting for approval') });
      expect(held.toolgate).toMatchObject({
        status: 'awaiting_approval',
        calls: [{ outcome: 'ok' }, { decision: 'pending', outcome: 'not_run' }],
        approvals: [{ call_id: held.toolgate.calls[1].id }],
      });
      expect((await ask({ stream, headers: resuming(held) })).toolgate).toEqual(held.toolgate);
      expect(await runRequest(toolgate, tenant, 'GET', held.toolgate.run_id)).toMatchObject({
        status: 'awaiting_approval',
      });

      await decide(true, 'Checked.');
      const done = await ask({ stream, headers: resuming(held), gateway: other() });
      expect(done).toMatchObject({ text: 'peek ok | book ok', usage: { prompt_tokens: 20 } });
      expect((await ask({ stream, headers: resuming(held) })).toolgate).toEqual(done.toolgate);
      expect(server.calls.map(({ name }) => name)).toEqual(['peek', 'book']);
      expect(model.requests).toHaveLength(2);
      const records = await logged([{}, {}]);
      await eventually(async () =>
        expect(await tenant.calls({ tool: 'book' })).toMatchObject([
          { decision: 'approved', rule: 'big', approval_reason: 'Checked.', outcome: 'ok', run_id: records[0].run_id },
        ]),
      );
    });

    it('holds the request open until the decision', async () => {
      const { ask, decide } = await openScene(toolgate, { rules: [HOLD], script: thenEcho(BOOK) });
      const [reply] = await Promise.all([ask({ stream, headers: { 'x-toolgate-wait': '50' } }), decide(true)]);
      expect(reply).toMatchObject({ text: 'book ok', toolgate: { status: 'completed' } });
    });

    it('gives the model a rejection with its reason', async () => {
      const { ask, decide, server, logged } = await openScene(toolgate, { script: thenEcho(BOOK) });
      const question = { stream, tools: [{ ...DEPOT, require_approval: { never: { tool_names: ['peek'] } } }] };
      const held = await ask({ ...question, headers: { 'x-toolgate-wait': '0.2' } });
      await decide(false, 'Too much.');
      expect((await ask({ ...question, headers: resuming(held) })).text).toMatch(/rejected.*Too much/);
      expect(server.calls).toEqual([]);
      await logged([{ decision: 'rejected', outcome: 'not_run' }]);
    });
  });

  it('checks policy again on resume, in the context of the first request', async () => {
    const { ask, decide, server, tenant, logged } = await openScene(toolgate, {
      rules: [HOLD],
      script: thenEcho(BOOK),
    });
    const held = await ask({ headers: { 'x-toolgate-call-source': 'kiosk' } });
    await decide(true);
    const deny = {
      name: 'frozen',
      tools: ['depot/*'],
      when: 'call_source == "kiosk"',
      effect: 'deny',
      message: 'Frozen.',
    };
    await toolgate.admin.put(`${tenant.path}/rules`, { rules: [HOLD, deny] });
    const { key } = await toolgate.admin.post(`${tenant.path}/keys`, { name: 'app' });
    expect((await ask({ key, headers: resuming(held) })).text).toContain('Frozen.');
    expect(server.calls).toEqual([]);
    await logged([{ decision: 'denied', rule: 'frozen', outcome: 'not_run' }]);
    // Its approval ends with it, and is of no use to a later call that policy does not deny.
    expect((await ask()).toolgate.status).toBe('awaiting_approval');
    await logged([{ decision: 'denied' }, { decision: 'pending' }]);
  });

  it('shares one approval and one dispatch among identical calls, and is then spent', async () => {
    const { ask, decide, server } = await openScene(toolgate, { rules: [HOLD], script: thenEcho(BOOK) });
    const held = await Promise.all([ask(), ask({ gateway: other() }), ask()]);
    expect(new Set(held.map(({ toolgate: { approvals } }) => approvals[0].id)).size).toBe(1);
    await decide(true);
    const done = await Promise.all(held.map((reply) => ask({ headers: resuming(reply) })));
    expect(done.map(({ text }) => text)).toEqual(['book ok', 'book ok', 'book ok']);
    expect((await ask()).toolgate.status).toBe('awaiting_approval');
    expect(server.calls).toHaveLength(1);
  });

  it('does not stretch an approval to other arguments, users or conversations', async () => {
    const { ask, decide, model, server } = await openScene(toolgate, { rules: [HOLD], script: thenEcho(BOOK) });
    await ask();
    await decide(true);
    const others = [await ask({ user: 'eve' }), await ask({ headers: { 'x-toolgate-conversation': 'c' } })];
    model.setScript(thenEcho(calling('depot__book', { amount: 4201 })));
    for (const reply of [...others, await ask()]) expect(reply.toolgate.status).toBe('awaiting_approval');
    expect(server.calls).toEqual([]);
  });

  it('says that a call did not run when its approval expires just before it is spent', async () => {
    const { ask, decide, server, tenant, logged } = await openScene(toolgate, {
      rules: [HOLD],
      script: thenEcho(BOOK),
    });
    const reply = ask({ headers: { 'x-toolgate-wait': '50' } });
    await logged([{ decision: 'pending' }]);
    // The gateway lists the tools again after it has read the approval, and before it spends it.
    await toolgate.admin.post(`${tenant.path}/sources/depot/refresh`);
    const { key } = await toolgate.admin.post(`${tenant.path}/keys`, { name: 'witness' });
    await tenant.openai(toolgate.gateways[0], { apiKey: key }).models.list();
    const tools = [{ name: 'book', inputSchema: { type: 'object' } }];
    server.set({ list: () => toolgate.admin.delete(`${tenant.path}/sources/depot`).then(() => ({ tools })) });
    await decide(true);
    expect(await reply).toMatchObject({
      text: expect.stringMatching(/was not run.*expired/),
      toolgate: { calls: [{ decision: 'expired', outcome: 'not_run' }] },
    });
    await logged([{ decision: 'expired', outcome: 'not_run' }]);
  });

  it('stores what a call waits for without waiting for its neighbours', async () => {
    const finish = gate();
    const { ask, tenant, logged } = await openScene(toolgate, {
      rules: [HOLD],
      server: { tools: [{ name: 'peek', run: () => finish.passed }, { name: 'book' }] },
      script: thenEcho({ calls: [{ name: 'depot__peek' }, ...BOOK.calls!] }),
    });
    const reply = ask({ headers: { 'idempotency-key': 'order-1' } });
    const [{ run_id }] = await logged([{}, {}]);
    const isStored = async () =>
      expect((await runRequest(toolgate, tenant, 'GET', run_id)).calls).toContainEqual(
        expect.objectContaining({ tool: 'book', decision: 'pending' }),
      );
    await eventually(isStored).finally(finish.open);
    await reply;
  });

  it('keeps the source and tool of a held call on record when its server is gone on resume', async () => {
    const { ask, decide, server, logged } = await openScene(toolgate, { rules: [HOLD], script: thenEcho(BOOK) });
    const tools = [{ ...DEPOT, optional: true, discovery_ttl_seconds: 0 }];
    const held = await ask({ tools });
    await decide(true);
    server.set({ status: 503 });
    await ask({ tools, headers: resuming(held) });
    await logged([{ source: 'depot', tool: 'book', decision: 'denied', outcome: 'not_run' }]);
  });

  it('withdraws a run, with its approval', async () => {
    const { ask, refusal, tenant, logged } = await openScene(toolgate, { rules: [HOLD], script: thenEcho(BOOK) });
    const held = await ask();
    expect(await runRequest(toolgate, tenant, 'DELETE', held.toolgate.run_id)).toMatchObject({ status: 'withdrawn' });
    expect(await refusal({ headers: resuming(held) })).toMatchObject({ status: 409, code: 'run_withdrawn' });
    await logged([{ decision: 'expired', outcome: 'not_run' }]);
  });

  it('ends the wait of a withdrawn run, and leaves the approval to the run that shares it', async () => {
    const { ask, decide, tenant, server } = await openScene(toolgate, { rules: [HOLD], script: thenEcho(BOOK) });
    const staying = await ask();
    const waiting = await fetch(`${other().url}/v1/chat/completions`, {
      method: 'POST',
      headers: { 'x-api-key': tenant.key, 'x-toolgate-wait': '50' },
      body: JSON.stringify({
        model: 'scripted',
        messages: [{ role: 'user', content: 'Go on.' }],
        tools: [DEPOT],
        stream: true,
      }),
    });
    const runId = waiting.headers.get('x-toolgate-run')!;
    await eventually(async () =>
      expect(await runRequest(toolgate, tenant, 'GET', runId)).toMatchObject({ status: 'awaiting_approval' }),
    );
    await runRequest(toolgate, tenant, 'DELETE', runId);
    expect(await waiting.text()).toContain('"code":"run_withdrawn"');

    await decide(true);
    expect((await ask({ headers: resuming(staying) })).text).toBe('book ok');
    expect(server.calls).toHaveLength(1);
  });

  it('hides a run from every other tenant, key and user', async () => {
    const { ask, refusal, decide, tenant, server } = await openScene(toolgate, {
      rules: [HOLD],
      script: thenEcho(BOOK),
    });
    const held = await ask({ user: 'ada' });
    await decide(true);
    const newKey = async (body: object) => (await toolgate.admin.post(`${tenant.path}/keys`, body)).key;
    const strangers = [
      (await openScene(toolgate)).tenant.key,
      await newKey({ name: 'other' }),
      await newKey({ name: 'app', context: { user: 'eve' } }),
    ];
    for (const key of strangers) {
      expect(await refusal({ key, user: 'ada', headers: resuming(held) })).toMatchObject({ code: 'run_not_found' });
      for (const method of ['GET', 'DELETE']) {
        expect(await runRequest(toolgate, { key }, method, `${held.toolgate.run_id}?user=ada`)).toMatchObject({
          http: 404,
        });
      }
    }
    for (const user of ['eve', undefined])
      expect(await refusal({ user, headers: resuming(held) })).toMatchObject({ status: 404 });
    expect(await refusal({ user: 'ada', temperature: 0, headers: resuming(held) })).toMatchObject({ status: 409 });
    expect(server.calls).toEqual([]);
  });
});
