import { eventually } from '@toolgate/testing';
import { describeInBothModes } from '../harness';
import { calling, DEPOT, gate, openScene, thenEcho } from '../harness/scene';

const headers = { 'idempotency-key': 'order-1' };
const ASK_USER = { type: 'function', function: { name: 'ask_user', parameters: { type: 'object', properties: {} } } };
const QUESTION = { role: 'user', content: 'Go on.' };
const answering = ({ message }: any) => [
  message,
  { role: 'tool', tool_call_id: message.tool_calls[0].id, content: 'yes' },
];

describeInBothModes('repeated requests', (toolgate) => {
  const other = () => toolgate.gateways.at(-1)!;

  describe.each([false, true])('with stream %s', (stream) => {
    it('replays the answer, with fresh credentials too, and refuses another body', async () => {
      const { ask, refusal, server, model } = await openScene(toolgate);
      const first = await ask({ stream, headers, tools: [{ ...DEPOT, authorization: 'first-token' }] });
      const again = await ask({
        stream,
        headers,
        tools: [{ ...DEPOT, authorization: 'next-token' }],
        gateway: other(),
      });
      expect(again).toEqual(first);
      expect(await refusal({ stream, headers, seed: 1 })).toMatchObject({ status: 409, code: 'idempotency_conflict' });
      expect([server.calls.length, model.requests.length]).toEqual([1, 2]);
    });

    it('replays a request with no MCP entry', async () => {
      const { ask, model } = await openScene(toolgate, { script: ({ index }) => ({ text: `Answer ${index}` }) });
      const first = await ask({ stream, headers, tools: undefined });
      expect(await ask({ stream, headers, tools: undefined })).toEqual(first);
      expect([first.toolgate, model.requests.length]).toEqual([undefined, 1]);
    });

    it('continues after a failed model round, with the tools that the run began with', async () => {
      const { ask, refusal, server, model, tenant } = await openScene(toolgate, {
        script: [calling('depot__book'), { status: 400, error: 'Not now.' }],
      });
      expect((await refusal({ stream, headers })).message).toContain('Not now.');
      const { tools } = model.requests[0]!.body;
      server.setTools([{ name: 'book' }, { name: 'newcomer' }]);
      await toolgate.admin.post(`${tenant.path}/sources/depot/refresh`);
      model.setScript(thenEcho());
      expect((await ask({ stream, headers, gateway: other() })).text).toBe('book ok');
      expect(model.requests[0]!.body.tools).toEqual(tools);
      expect(server.calls).toHaveLength(1);
    });

    it('finishes a dispatched call when the client leaves, and is busy until then', async () => {
      const [leaving, finish] = [new AbortController(), gate()];
      const { ask, refusal, server, logged } = await openScene(toolgate, {
        server: { tools: [{ name: 'peek', run: () => (leaving.abort(), finish.passed) }] },
      });
      await refusal({ stream, headers, signal: leaving.signal });
      expect(await refusal({ stream, headers, gateway: other() })).toMatchObject({
        status: 409,
        code: 'run_in_progress',
      });
      finish.open();
      expect((await ask({ stream, headers: { ...headers, 'x-toolgate-wait': '50' } })).text).toBe('peek ok');
      expect(server.calls).toMatchObject([{ cancelled: false }]);
      await logged([{ outcome: 'ok' }]);
    });

    it.each(['openai', 'anthropic', 'google'] as const)(
      'restores hidden rounds for a function result, over %s',
      async (kind) => {
        const mixed = {
          reasoning: 'Both.',
          calls: [{ name: 'depot__book' }, { name: 'ask_user' }, { name: 'depot__purge' }],
        };
        const { ask, server } = await openScene(toolgate, { kind, script: thenEcho(calling('depot__peek'), mixed) });
        const tools = [DEPOT, ASK_USER];
        const first = await ask({ stream, tools });
        expect(first).toMatchObject({
          finish_reason: 'tool_calls',
          message: { tool_calls: [{ function: { name: 'ask_user' } }] },
        });
        const second = await ask({ stream, tools, messages: [QUESTION, ...answering(first)], gateway: other() });
        expect(second.text.match(/\w+ ok|yes/g).sort()).toEqual(['book ok', 'peek ok', 'purge ok', 'yes']);
        expect(second.toolgate).toMatchObject({ calls: [], warnings: [] });
        expect(server.calls).toHaveLength(3);
      },
    );

    it('hands out the hidden rounds on request, and does not then restore them twice', async () => {
      const { ask } = await openScene(toolgate, { script: thenEcho(calling('depot__peek'), calling('ask_user')) });
      const tools = [DEPOT, ASK_USER];
      const first = await ask({ stream, tools, headers: { 'x-toolgate-include': 'messages' } });
      expect(first.toolgate.messages).toMatchObject([
        { role: 'assistant', tool_calls: [{ function: { name: 'depot__peek' } }] },
        { role: 'tool', content: 'peek ok' },
      ]);
      const messages = [QUESTION, ...first.toolgate.messages, ...answering(first)];
      expect((await ask({ stream, tools, messages })).text).toBe('peek ok | yes');
    });
  });

  it('restores for a follow-up with no MCP entry, and for no other user, key or tenant', async () => {
    const script = ({ results, body }: any) =>
      results.includes('yes')
        ? { text: results.join(' | ') }
        : calling(body.messages.length > 1 ? 'ask_user' : 'depot__peek');
    const { ask, tenant } = await openScene(toolgate, { script });
    const messages = [QUESTION, ...answering(await ask({ tools: [DEPOT, ASK_USER] }))];
    expect((await ask({ messages, tools: [ASK_USER] })).text).toBe('peek ok | yes');

    const { key } = await toolgate.admin.post(`${tenant.path}/keys`, { name: 'other' });
    const stranger = await openScene(toolgate, { script });
    for (const reply of [
      await ask({ messages, user: 'eve' }),
      await ask({ messages, key }),
      await stranger.ask({ messages }),
    ]) {
      expect(reply).toMatchObject({ text: 'yes', toolgate: { warnings: [expect.stringContaining('expired')] } });
    }
  });

  it('settles a held call before it hands a function call back', async () => {
    const { ask, decide } = await openScene(toolgate, {
      rules: [{ name: 'all', tools: ['*/*'], effect: 'approve' }],
      script: [{ calls: [{ name: 'ask_user' }, { name: 'depot__book' }] }],
    });
    const question = { tools: [DEPOT, ASK_USER], headers };
    expect((await ask(question)).message.tool_calls).toBeUndefined();
    await decide(true);
    expect(await ask(question)).toMatchObject({
      finish_reason: 'tool_calls',
      toolgate: { calls: [{ outcome: 'ok' }] },
    });
  });

  it('stores and replays a round that has far more calls than may run', async () => {
    const { ask, server } = await openScene(toolgate, {
      rules: [{ name: 'once', tools: ['depot/book'], when: '"depot/book" in run.called', effect: 'deny' }],
      script: [{ calls: Array(500).fill({ name: 'depot__peek' }) }, { text: 'Done.' }],
    });
    const question = { headers: { ...headers, 'x-toolgate-conversation': 'one' } };
    const { toolgate: run } = await ask(question);
    expect([run.calls.length, server.calls.length]).toEqual([500, 64]);
    expect((await ask(question)).toolgate).toEqual(run);
  });

  it('shares limits across replicas', async () => {
    const { ask, refusal, server } = await openScene(toolgate, {
      settings: { limits: { requests_per_key_per_minute: 2, calls_per_source_per_minute: 1 } },
    });
    expect((await ask()).text).toBe('peek ok');
    expect((await ask({ gateway: other() })).text).toContain('rate limit');
    const refused = await refusal();
    expect([refused.status, Number(refused.headers.get('retry-after')) > 0, server.calls.length]).toEqual([
      429,
      true,
      1,
    ]);
  });

  it("caps a tenant's concurrent runs", async () => {
    const finish = gate();
    const { ask, refusal, server } = await openScene(toolgate, {
      settings: { limits: { concurrent_runs: 1 } },
      server: { tools: [{ name: 'peek', run: () => finish.passed }] },
    });
    const first = ask();
    await eventually(() => expect(server.calls).toHaveLength(1));
    expect(await refusal({ gateway: other() })).toMatchObject({ status: 429, code: 'rate_limited' });
    finish.open();
    await first;
    await eventually(() => ask({ gateway: other() }));
  });
});
