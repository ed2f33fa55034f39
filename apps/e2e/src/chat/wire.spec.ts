import { eventually, startMcpServer } from '@toolgate/testing';
import { sharedToolgate, SMALL_LIMITS, type Toolgate } from '../harness';
import { calling, DEPOT, gate, openScene, stopping, thenEcho, type Scene } from '../harness/scene';

let toolgate: Toolgate;
beforeAll(async () => {
  toolgate = await sharedToolgate('embedded', SMALL_LIMITS);
}, 120_000);

const BODY = { model: 'scripted', messages: [{ role: 'user', content: 'Go on.' }] };

function post({ tenant }: Scene, body: object | string, headers: object = {}): Promise<Response> {
  return fetch(`${toolgate.gateways[0].url}/v1/chat/completions`, {
    method: 'POST',
    headers: { authorization: `Bearer ${tenant.key}`, 'content-type': 'application/json', ...headers },
    body: typeof body === 'string' ? body : JSON.stringify(body),
  });
}

describe('a request with no MCP entry', () => {
  it.each(['application/json', 'text/event-stream'])('is relayed byte for byte, as %s', async (type) => {
    const answer = 'data: {"odd":  [9007199254740995]}\r\n\r\n';
    const scene = await openScene(toolgate, { script: [{ raw: [answer], headers: { 'content-type': type } }] });
    const sent = '{"model":"scripted", "messages":[{"role":"user","content":"é"}],"n":2,"new_field":9007199254740995}';
    const response = await post(scene, sent);
    expect(await response.text()).toBe(answer);
    expect(response.headers.get('x-toolgate-run')).toMatch(/^run_/);
    expect(scene.model.requests[0]).toMatchObject({ text: sent, headers: { authorization: 'Bearer provider-key' } });
  });

  it.each([false, true])("keeps a provider's status and message, with stream %s", async (stream) => {
    const { refusal } = await openScene(toolgate, { script: [{ status: 422, error: 'No such adapter.' }] });
    for (const tools of [undefined, [DEPOT]]) {
      expect(await refusal({ stream, tools })).toMatchObject({ status: 422, error: { message: 'No such adapter.' } });
    }
  });

  it('ends a stream that broke off with an error', async () => {
    const { refusal } = await openScene(toolgate, { script: [{ text: 'Half of', fault: 'reset' }] });
    expect(await refusal({ stream: true, tools: undefined })).toMatchObject({ code: 'provider_error' });
  });
});

it('lists the models that the providers are set to serve', async () => {
  const { tenant, model } = await openScene(toolgate);
  await toolgate.admin.put(`${tenant.path}/providers/other`, {
    kind: 'openai',
    base_url: model.url,
    models: ['lab/big'],
  });
  const { models } = tenant.openai(toolgate.gateways[0]);
  expect((await models.list()).data.map(({ id }) => id).sort()).toEqual(['lab/big', 'scripted']);
  expect(await models.retrieve('lab/big')).toMatchObject({ id: 'lab/big', owned_by: 'other' });
});

it('streams text as it arrives, comments while a tool runs, and one ending', async () => {
  const seenComment = gate();
  const scene = await openScene(toolgate, {
    server: { tools: [{ name: 'peek', run: () => seenComment.passed }] },
    script: [{ ...calling('depot__peek'), text: 'Looking. ' }, { text: 'Found.' }],
  });
  const response = await post(scene, {
    ...BODY,
    tools: [DEPOT],
    stream: true,
    stream_options: { include_usage: true },
  });
  let text = '';
  for await (const piece of response.body!.pipeThrough(new TextDecoderStream())) {
    text += piece;
    if (/Looking.*\n: keep-alive/s.test(text)) seenComment.open();
  }
  const data = text.match(/(?<=^data: ).*/gm)!;
  expect(data.filter((line) => line === '[DONE]')).toEqual([data.pop()]);
  const chunks = data.map((line) => JSON.parse(line));
  const choices = chunks.flatMap((chunk) => chunk.choices);
  expect(new Set(chunks.map(({ id }) => id)).size).toBe(1);
  expect(choices.map(({ delta }) => delta.content ?? '').join('')).toBe('Looking. Found.');
  expect(choices.flatMap(({ delta }) => delta.role ?? delta.tool_calls ?? [])).toEqual(['assistant']);
  expect(choices.flatMap(({ finish_reason }) => finish_reason ?? [])).toEqual(['stop']);
  expect(chunks.slice(-2)).toMatchObject([
    { choices: [{ finish_reason: 'stop' }], toolgate: { run_id: response.headers.get('x-toolgate-run') } },
    { choices: [], usage: { prompt_tokens: 20, completion_tokens: 4 } },
  ]);
});

describe.each([false, true])('usage with stream %s', (stream) => {
  it.each(['openai', 'openai-responses', 'anthropic', 'google'] as const)(
    'sums the rounds of %s, detail fields included',
    async (kind) => {
      const { ask } = await openScene(toolgate, {
        kind,
        script: [
          { ...calling('depot__peek'), usage: { input: 10, output: 2, cached: 4, reasoning: 1 } },
          { text: 'Found.', usage: { input: 15, output: 3, cached: 8, reasoning: 2 } },
        ],
      });
      expect((await ask({ stream })).usage).toMatchObject({
        prompt_tokens: 25,
        completion_tokens: 5,
        total_tokens: 30,
        prompt_tokens_details: { cached_tokens: 12 },
        // Anthropic does not count thinking apart.
        completion_tokens_details: { reasoning_tokens: kind === 'anthropic' ? 0 : 3 },
      });
    },
  );
});

describe.each([false, true])('with stream %s', (stream) => {
  it.each(['openai-responses', 'anthropic', 'google'] as const)(
    'hints that %s lacks become warnings, and no-ops pass silently',
    async (kind) => {
      const { ask, refusal } = await openScene(toolgate, { kind });
      const noOps = { top_logprobs: 0, logit_bias: {}, modalities: ['text'], store: false, verbosity: 'medium' };
      const { toolgate: run } = await ask({ stream, ...noOps, prediction: { type: 'content', content: 'x' } });
      expect(run.warnings).toEqual(["'prediction' was dropped: this model does not take it."]);
      expect(await refusal({ stream, logit_bias: { 1: 5 } })).toMatchObject({ status: 400, param: 'logit_bias' });
    },
  );

  it('a Responses provider gets the hints, and its commentary stays out of a structured answer', async () => {
    const script = [calling('depot__peek'), { commentary: 'Thinking aloud.', text: '{"a":1}' }];
    const { ask, model } = await openScene(toolgate, { kind: 'openai-responses', script });
    const hints = { service_tier: 'flex', prompt_cache_key: 'k', safety_identifier: 'u' };
    const { text, toolgate: run } = await ask({
      ...{ stream, model: 'gpt-5', temperature: 0.2, verbosity: 'low', ...hints },
      response_format: { type: 'json_object' },
    });
    expect([text, run.warnings]).toEqual(['{"a":1}', [expect.stringContaining("'temperature' was dropped")]]);
    expect(model.requests[1]?.body).toMatchObject({ ...hints, text: { verbosity: 'low' } });

    model.setScript([{ refusal: 'I cannot.' }]);
    expect(await ask({ stream })).toMatchObject({ message: { refusal: 'I cannot.' }, finish_reason: 'stop' });
  });

  it("an argument that Anthropic refuses reaches the server and the log under the tool's own name", async () => {
    const inputSchema = { type: 'object', properties: { $top: { type: 'integer' } }, required: ['$top'] };
    const { ask, logged } = await openScene(toolgate, {
      kind: 'anthropic',
      server: { tools: [{ name: 'peek', inputSchema, run: (args: object) => JSON.stringify(args) }] },
      script: thenEcho(calling('depot__peek', { _top: 5 })),
    });
    expect((await ask({ stream })).text).toContain('{"$top":5}');
    await logged([{ arguments: { $top: 5 } }]);
  });
});

it('outlasts three answers of 529 once a call has run', async () => {
  const { ask, model } = await openScene(toolgate, {
    kind: 'anthropic',
    script: ({ index }) => (index === 0 ? calling('depot__book') : index <= 3 ? { status: 529 } : { text: 'Booked.' }),
  });
  expect([(await ask()).text, model.requests.length]).toEqual(['Booked.', 5]);
});

it('offers the same bytes whichever server answers first, and lists each server once', async () => {
  const { ask, model, server } = await openScene(toolgate, { script: [{ text: 'Hi.' }] });
  const wiki = stopping(await startMcpServer({ tools: [{ name: 'peek' }] }));
  const tools = [{ type: 'mcp', server_label: 'wiki', server_url: wiki.url }, DEPOT];
  await Promise.all([ask({ tools }), ask({ tools }), ask({ tools })]);
  expect([server.count('tools/list'), wiki.count('tools/list')]).toEqual([1, 1]);
  await ask({ tools: [{ ...tools[0], discovery_ttl_seconds: 0 }, DEPOT] });
  expect([server.count('tools/list'), wiki.count('tools/list')]).toEqual([1, 2]);
  expect(new Set(model.requests.map(({ text }) => text)).size).toBe(1);
});

it('routes by table, whatever the names', async () => {
  const long = 'x'.repeat(70);
  const [a, b] = await Promise.all(
    [['b__c', 'bin.clear', 'bin_clear', long], ['c']].map(async (names) =>
      stopping(await startMcpServer({ tools: names.map((name) => ({ name })) })),
    ),
  );
  const { ask } = await openScene(toolgate, {
    script: ({ round, tools }) => (round === 0 ? { calls: tools.map((name) => ({ name })) } : { text: 'Done.' }),
  });
  await ask({
    tools: [
      { type: 'mcp', server_label: 'a', server_url: a!.url },
      { type: 'mcp', server_label: 'a__b', server_url: b!.url },
    ],
  });
  expect(a!.calls.map(({ name }) => name).sort()).toEqual(['b__c', 'bin.clear', 'bin_clear', long]);
  expect(b!.calls.map(({ name }) => name)).toEqual(['c']);
});

it('stores a result and a user with NUL in them, and gives the model the result unchanged', async () => {
  const { ask, logged } = await openScene(toolgate, {
    server: { tools: [{ name: 'peek', run: () => 'a\u0000b' }] },
    script: thenEcho(calling('depot__peek', { 'k\u0000': 1 })),
  });
  for (const headers of [undefined, { 'idempotency-key': 'k' }]) {
    expect((await ask({ user: 'u\u0000', headers })).text).toBe('a\u0000b');
  }
  await logged(Array(2).fill({ user: 'u\u0000', arguments: { 'k\u0000': 1 }, result: { excerpt: 'a\u0000b' } }));
});

describe('bad input', () => {
  const entry = (fields: object) => ({ tools: [{ ...DEPOT, ...fields }] });
  const fn = (name: string) => ({ type: 'function', function: { name } });

  it.each<[string, object | string, object?]>([
    ['body', '{"model":'],
    ['body', '[]'],
    ['body', '['.repeat(100_000)],
    ['model', { model: 7 }],
    ['messages', { messages: [] }],
    ['messages[0]', { messages: ['hi'] }],
    ['n', { n: 2 }],
    ['functions', { functions: [{ name: 'old' }] }],
    ['tools', { tools: {} }],
    ['tools', { tools: [DEPOT, fn('depot__peek')] }],
    ['tools', { tools: Array.from({ length: 33 }, (_, n) => ({ ...DEPOT, server_label: `s${n}` })) }],
    ['tools[1].type', { tools: [DEPOT, { type: 'mpc' }] }],
    ['tools[1].server_label', { tools: [DEPOT, DEPOT] }],
    ['tools[0].server_label', entry({ server_label: 'two words' })],
    ['tools[0].server_url', entry({ server_label: 'unknown' })],
    ['tools[0].server_url', entry({ server_url: 'file:///etc/passwd' })],
    ['tools[0].command', entry({ command: 'sh' })],
    ['tools[0].allowed_tools', entry({ allowed_tools: 'peek' })],
    ['tools[0].require_approval', entry({ require_approval: 'sometimes' })],
    ['tools[0].discovery_ttl_seconds', entry({ discovery_ttl_seconds: -1 })],
    ['tools[0].headers', entry({ headers: { 'x-a': 'b\r\nx-c: d' } })],
    ['tools[0].headers', entry({ headers: { host: 'elsewhere' } })],
    ['tools[0].authorization', entry({ authorization: 'a', headers: { Authorization: 'b' } })],
    ['metadata', { metadata: { 'toolgate/user': 'root' } }],
    ['metadata.n', { metadata: { n: 1 } }],
    ['user', { user: {} }],
    ['x-toolgate-wait', {}, { 'x-toolgate-wait': 'soon' }],
    ['x-toolgate-include', {}, { 'x-toolgate-include': 'everything' }],
    ['tool_choice', { tool_choice: fn('depot__teleport') }],
  ])('names %s and sends nothing (%#)', async (param, body, headers = {}) => {
    const scene = await openScene(toolgate);
    const response = await post(scene, typeof body === 'string' ? body : { ...BODY, tools: [DEPOT], ...body }, headers);
    expect([response.status, await response.json()]).toMatchObject([
      400,
      { error: { param, code: 'invalid_request', message: expect.stringContaining(param) } },
    ]);
    expect([scene.model.requests, scene.server.calls]).toEqual([[], []]);
  });

  it('has a status and a code for each other refusal', async () => {
    const scene = await openScene(toolgate);
    const answer = async (sent: Promise<Response>) => {
      const response = await sent;
      expect(response.headers.get('x-toolgate-run')).toMatch(/^run_/);
      return [response.status, (await response.json()).error.code];
    };
    expect(await answer(post(scene, BODY, { authorization: 'Bearer wrong' }))).toEqual([401, 'invalid_api_key']);
    expect(await answer(post(scene, { ...BODY, padding: 'x'.repeat(300_000) }))).toEqual([413, 'request_too_large']);
    expect(await answer(post(scene, BODY, { 'content-encoding': 'gzip' }))).toEqual([415, 'unsupported_media_type']);
    expect(await answer(fetch(`${toolgate.gateways[0].url}/v1/embeddings`))).toEqual([404, 'not_found']);
    await toolgate.admin.patch(`${scene.tenant.path}/providers/model`, { models: ['other'] });
    await eventually(async () => expect(await answer(post(scene, BODY))).toEqual([404, 'model_not_found']));
  });
});
