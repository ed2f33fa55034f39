import { eventually, startModel } from '@toolgate/testing';
import type { Tenant, Toolgate } from '../../harness';
import { calling, gate, openScene, stopping } from '../../harness/scene';
import { APIS, ask, KINDS, post } from '../../spending/ask';

const usage = { input: 1000, cached: 800, output: 100 };

export default function (toolgate: Toolgate): void {
  const counted = (tenant: Tenant, query: string, rows: object[]) =>
    eventually(async () => {
      const { data } = await toolgate.admin.get(`${tenant.path}/usage?${query}`);
      expect(data).toMatchObject(rows);
      return data;
    });

  test.each(KINDS)('counts every API over kind %s, relayed or not and streamed or not', async (kind) => {
    const { tenant } = await openScene(toolgate, { kind, script: [{ text: 'All done', usage }] });
    const questions = APIS.flatMap((api) =>
      [true, false].map((stream) => ({ api, stream, user: stream ? 'ann' : undefined })),
    );
    for (const question of questions) {
      const reply = await ask(toolgate.gateways[0], tenant.key, { model: 'claude-sonnet-4-5', ...question });
      expect([reply.status, reply.headers.get('x-toolgate-provider')]).toEqual([200, 'model']);
    }
    const tokens = { input_tokens: 6000, cache_read_tokens: 4800, output_tokens: 600 };
    await counted(tenant, 'group_by=key', [
      { key: 'app', requests: 6, ...tokens, cost_usd: 0.01404, estimated_requests: 0 },
    ]);
    await counted(tenant, 'group_by=user', [
      { key: 'ann', user: 'ann', requests: 3 },
      { user: null, requests: 3 },
    ]);
  });

  test("lists a run's rounds at the tenant's own price, and counts a replay no more", async () => {
    const script = [
      { ...calling('depot__peek'), usage },
      { text: 'Done', usage: { input: 7, output: 5, reasoning: 3 } },
    ];
    const { tenant, ask: turn } = await openScene(toolgate, { script });
    await toolgate.admin.put(`${tenant.path}/prices/own`, { models: ['script*'], input: 2, output: 10, cache_read: 1 });
    const headers = { 'idempotency-key': 'once' };
    const { toolgate: run } = await turn({ headers });
    await turn({ headers });
    await ask(toolgate.gateways[0], tenant.key, { model: 'unheard-of' });
    await counted(tenant, 'group_by=model', [
      { model: 'scripted', requests: 2, reasoning_tokens: 3, cost_usd: 0.002264, unpriced_requests: 0 },
      { model: 'unheard-of', cost_usd: 0, unpriced_requests: 1 },
    ]);
    expect((await toolgate.admin.get(`${tenant.path}/usage/runs/${run.run_id}`)).data).toMatchObject([
      { provider: 'model', model: 'scripted', input_tokens: 1000, cost_usd: 0.0022, fallback: false },
      { input_tokens: 7, cost_usd: 0.000064 },
    ]);
  });

  test('gives the app the stream that it would have had, also from a provider that refuses stream_options', async () => {
    const { tenant, model } = await openScene(toolgate, { script: [{ text: 'One two' }] });
    const direct = await ask({ url: model.url.replace('/v1', '') }, 'provider-key', { stream: true });
    const relayed = await ask(toolgate.gateways[0], tenant.key, { stream: true });
    expect(relayed.text).toBe(direct.text.replaceAll('chatcmpl-1', 'chatcmpl-2'));
    const asked = await ask(toolgate.gateways[0], tenant.key, {
      stream: true,
      stream_options: { include_usage: true },
    });
    expect(asked.text).toContain('"prompt_tokens":10');
    await counted(tenant, '', [{ requests: 2, input_tokens: 20, estimated_requests: 0 }]);

    model.setScript(({ text }) =>
      text.includes('stream_options') ? { status: 400, error: 'Unknown: stream_options' } : { text: 'Plain' },
    );
    for (const sent of [2, 3]) {
      expect((await ask(toolgate.gateways[0], tenant.key, { stream: true })).text).toContain('Plain');
      expect(model.requests).toHaveLength(sent);
    }
    await counted(tenant, '', [{ requests: 4, estimated_requests: 2 }]);
  });

  test.each(['chat', 'messages'] as const)('charges an estimate for a stream that is cut or left: %s', async (api) => {
    const text = ['a'.repeat(200), 'b'.repeat(200)];
    const { tenant, model } = await openScene(toolgate, { kind: 'anthropic', script: [{ text, fault: 'cut' }] });
    await ask(toolgate.gateways[0], tenant.key, { api, stream: true });
    const [cut] = await counted(tenant, '', [{ requests: 1, estimated_requests: 1, output_tokens: 100 }]);
    expect(cut.input_tokens).toBeGreaterThan(0);

    const [end, leaving] = [gate(), new AbortController()];
    model.setScript([{ text, beforeChunk: (_, event) => event.includes('bbb') && end.passed }]);
    const reply = await post(toolgate.gateways[0], tenant.key, { api, stream: true, signal: leaving.signal });
    for await (const chunk of reply.body!) if (Buffer.from(chunk).includes('aaa')) break;
    leaving.abort();
    await counted(tenant, '', [{ requests: 2, estimated_requests: 2, output_tokens: 150 }]);
    end.open();
  });

  test('charges nothing for a refusal, or for an error in place of any output', async () => {
    const broken = stopping(
      await startModel({ script: ({ index }) => (index ? { fault: 'error-event' } : { status: 500 }) }),
    );
    const { tenant } = await openScene(toolgate, {
      providers: { broken: { kind: 'openai', base_url: broken.url, models: ['broken'] } },
      script: [{ text: 'Fine' }],
    });
    for (const model of ['broken', 'broken', 'scripted'])
      await ask(toolgate.gateways[0], tenant.key, { model, stream: true });
    await counted(tenant, 'group_by=model', [{ model: 'scripted' }]);
  });
}
