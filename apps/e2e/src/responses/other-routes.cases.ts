import type { Toolgate } from '../harness';
import { calling } from '../harness/scene';
import { message, PROVIDER_KEY, startProvider } from './provider.fixture';
import { FREE_DEPOT, KINDS, openResponses, QUESTION, typesOf } from './responses.fixture';

const ASKED: any = { model: 'scripted', input: 'Go on.' };

export default function (toolgate: Toolgate): void {
  it('relays a count and a compaction, with the stored conversation spelled out', async () => {
    const compacted = { object: 'response.compaction', output: [{ type: 'compaction', encrypted_content: 'gAAAA' }] };
    const answers = [
      { output: [message('msg_0', 'a0')] },
      { object: 'response.input_tokens', input_tokens: 7 },
      compacted,
    ];
    const provider = await startProvider('openai-responses', (_, index) => answers[index] ?? { output: [] });
    const { ask, client } = await openResponses(toolgate, provider);
    const next = { ...ASKED, previous_response_id: (await ask({ tools: [] })).id };
    expect(await client().inputTokens.count(next)).toEqual(answers[1]);
    expect(await client().compact(next)).toMatchObject(compacted);
    await ask({ input: [...compacted.output, QUESTION] });
    const input = [QUESTION, { id: 'msg_0' }, QUESTION];
    expect(provider.requests.slice(1)).toMatchObject([
      { path: '/v1/responses/input_tokens', body: { input } },
      { path: '/v1/responses/compact', body: { input } },
      { path: '/v1/responses', body: { input: [...compacted.output, QUESTION] } },
    ]);
  });

  it('serves both itself for a provider that lacks the routes', async () => {
    const provider = await startProvider('openai-responses', ({ path }) =>
      path === '/v1/responses' ? { output: [message('msg_0', 'So far')] } : { error: { status: 404 } },
    );
    const { client } = await openResponses(toolgate, provider);
    expect((await client().inputTokens.count(ASKED)).input_tokens).toBeGreaterThan(0);
    expect(typesOf(await client().compact(ASKED))).toEqual(['message', 'compaction']);
  });

  it('estimates a count that grows with the input and the MCP tools, and asks no model', async () => {
    const { client, model } = await openResponses(toolgate, { kind: 'anthropic' });
    const count = async (fields: object) => (await client().inputTokens.count({ ...ASKED, ...fields })).input_tokens;
    const plain = await count({});
    expect(plain).toBeGreaterThan(0);
    expect(await count({ tools: [FREE_DEPOT] })).toBeGreaterThan(plain + 20);
    expect(Math.round((await count({ input: 'word '.repeat(1000) })) / 1000)).toBe(1);
    expect(model.requests).toEqual([]);
  });

  it.each(KINDS)('compacts over kind %s with a summary, which keeps the taint', async (kind) => {
    const rules = [{ name: 'tainted', tools: ['depot/book'], when: 'run.tainted', effect: 'deny' }];
    const steps = [calling('depot__peek'), { text: 'Seen.' }, { text: 'I peeked.' }, calling('depot__book')];
    const script = ({ index }: any) => steps[index] ?? { text: 'Denied.' };
    const { ask, client, model } = await openResponses(toolgate, { kind, script, rules, source: { untrusted: true } });
    const compacted = await client().compact({ model: 'scripted', previous_response_id: (await ask()).id });
    expect(compacted).toMatchObject({
      object: 'response.compaction',
      usage: { total_tokens: 12 },
      output: [{ type: 'message', role: 'user', content: [{ text: 'Go on.' }] }, { type: 'compaction' }],
    });
    expect(model.requests[2]!.text).toContain('peek ok');

    const next = await ask({ input: compacted.output });
    expect(model.requests[3]!.text).toContain('I peeked.');
    expect(model.requests[3]!.text).not.toContain('peek ok');
    expect(next.toolgate.calls).toMatchObject([{ decision: 'denied' }]);
  });

  it('answers a trigger with a compaction alone, and compacts nothing to a summary that was cut', async () => {
    const { ask, client, model } = await openResponses(toolgate, { script: [{ text: 'So far' }] });
    expect(typesOf(await ask({ stream: true, input: [QUESTION, { type: 'compaction_trigger' }] }))).toEqual([
      'compaction',
    ]);
    model.setScript([{ text: 'So', finish: 'length' }]);
    await expect(client().compact(ASKED)).rejects.toMatchObject({ status: 502 });
  });

  it('lists the items that a response was made from, page by page', async () => {
    const { ask, client } = await openResponses(toolgate, { script: [{ text: 'a' }] });
    const long = 'x'.repeat(10_000);
    const first = await ask({ tools: [], user: 'ada', input: long });
    const input = ['b', 'c'].map((content) => ({ role: 'user', content }));
    const { id } = await ask({ tools: [], user: 'ada', input, previous_response_id: first.id });
    const texts: string[] = [];
    for await (const item of client().inputItems.list(id, { limit: 3 })) texts.push((item as any).content[0].text);
    expect(texts).toEqual(['c', 'b', 'a', long]);
    const page = await client().inputItems.list(id, { order: 'asc', limit: 2 });
    expect(page).toMatchObject({ has_more: true, data: [{ role: 'user' }, first.output[0]] });
    await expect(client().inputItems.list(id, { limit: 101 })).rejects.toMatchObject({ status: 400, param: 'limit' });
    await expect(client().inputItems.list(id, { after: 'x' })).rejects.toMatchObject({ status: 400, param: 'after' });
  });

  describe('embeddings', () => {
    async function embedder(kind: string, answer: (request: any) => object, settings?: object) {
      const { requests, providers } = await startProvider(kind, answer);
      const tenant = await toolgate.admin.createTenant({ providers });
      if (settings) await toolgate.admin.patch(tenant.path, settings);
      const { key } = await toolgate.admin.post(`${tenant.path}/keys`, { name: 'later' });
      return { requests, embeddings: tenant.openai(toolgate.gateways[0], { apiKey: key }).embeddings };
    }

    it.each(['openai', 'openai-responses'])('are relayed to kind %s', async (kind) => {
      const list = { object: 'list', data: [{ index: 0, embedding: [0.5] }], usage: { prompt_tokens: 1 } };
      const { embeddings, requests } = await embedder(kind, () => list);
      const body = { model: 'small', input: [[1, 2]], encoding_format: 'float' as const };
      expect(await embeddings.create(body)).toEqual(list);
      expect(requests).toMatchObject([{ path: '/v1/embeddings', body }]);
    });

    it('are translated for kind google, in batches of the size that it takes', async () => {
      const { embeddings, requests } = await embedder('google', ({ body }) => ({
        embeddings: body.requests.map(({ content }: any) => ({ values: [Number(content.parts[0].text), 0.5] })),
      }));
      const input = Array.from({ length: 101 }, (_, at) => String(at));
      const { data } = await embeddings.create({ model: 'small', input, dimensions: 2 });
      expect(data).toMatchObject(input.map((_, index) => ({ index, embedding: [index, 0.5] })));
      expect(requests[1]).toMatchObject({
        path: '/v1/models/small:batchEmbedContents',
        body: { requests: [{ model: 'models/small', outputDimensionality: 2 }] },
      });
    });

    it('are under the egress guard, the limits and masking, and kind anthropic has none', async () => {
      const echo = () => ({ error: { status: 401, message: `Wrong key ${PROVIDER_KEY}` } });
      const failure = ({ embeddings }: any) => embeddings.create(ASKED).catch((error: unknown) => error);
      const limited = await embedder('openai', echo, { limits: { requests_per_key_per_minute: 1 } });
      expect((await failure(limited)).message).toMatch(/^401 Wrong key (?!sk-provider)/);
      expect(await failure(limited)).toMatchObject({ status: 429 });
      const barred = await embedder('openai', echo, { egress: [] });
      expect([(await failure(barred)).code, barred.requests]).toEqual(['egress_denied', []]);
      expect(await failure(await embedder('anthropic', echo))).toMatchObject({ status: 400, param: 'model' });
    });
  });
}
