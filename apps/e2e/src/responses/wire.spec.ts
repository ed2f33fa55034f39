import { eventually, startMcpServer } from '@toolgate/testing';
import { sharedToolgate, type Toolgate } from '../harness';
import { calling, gate, stopping, thenEcho } from '../harness/scene';
import { FREE_DEPOT, itemsOf, KINDS, openResponses, QUESTION, typesOf } from './responses.fixture';

const FORMAT = { type: 'json_schema', name: 'stock', strict: true, schema: { type: 'object', properties: {} } };
const PIXEL = 'iVBORw0KGgoAAAANSUhEUg==';

let toolgate: Toolgate;
beforeAll(async () => void (toolgate = await sharedToolgate()), 120_000);

describe.each(KINDS)('over a provider of kind %s', (kind) => {
  it.each([false, true])('runs parallel calls and sums the rounds, with stream %s', async (stream) => {
    const calls = [{ name: 'depot__peek' }, { name: 'depot__book', arguments: '{"id":9007199254740993}' }];
    const { ask } = await openResponses(toolgate, { kind, script: thenEcho({ text: ['Let me ', 'see. '], calls }) });
    const response = await ask({ stream });
    expect(response).toMatchObject({
      object: 'response',
      status: 'completed',
      output_text: 'Let me see. peek ok | book ok',
      usage: { input_tokens: 20, output_tokens: 4, total_tokens: 24 },
      toolgate: { status: 'completed', calls: [{ outcome: 'ok' }, { outcome: 'ok' }] },
      output: [
        { type: 'mcp_list_tools', server_label: 'depot', tools: expect.any(Array) },
        { type: 'message', role: 'assistant', status: 'completed' },
        { type: 'mcp_call', server_label: 'depot', name: 'peek', output: 'peek ok', error: null, status: 'completed' },
        { type: 'mcp_call', name: 'book', arguments: '{"id":9007199254740993}', output: 'book ok' },
        { type: 'message' },
      ],
    });
  });

  it('passes on instructions, images, files, settings and the schema, and takes the usual defaults', async () => {
    const { ask, model } = await openResponses(toolgate, { kind, script: [{ text: '{}' }] });
    const content = [
      { type: 'input_text', text: 'What is this?' },
      { type: 'input_image', image_url: `data:image/png;base64,${PIXEL}`, detail: 'auto', file_id: null },
      { type: 'input_file', filename: 'a.pdf', file_data: 'data:application/pdf;base64,JVBERi0x' },
    ];
    await ask({
      ...{ instructions: 'Be brief.', input: [{ role: 'user', content }], max_output_tokens: 777, temperature: 0.25 },
      ...{ background: false, truncation: 'disabled', top_logprobs: 0, include: [], conversation: null, user: 'ada' },
      ...{ service_tier: 'auto', parallel_tool_calls: true, reasoning: { summary: 'auto' }, tool_choice: 'auto' },
      text: { format: { ...FORMAT, schema: { type: 'object', properties: { pallets: { type: 'number' } } } } },
      tools: [{ ...FREE_DEPOT, defer_loading: false, allowed_callers: ['direct'], connector_id: null }],
    });
    for (const piece of ['Be brief.', 'What is this?', PIXEL, 'JVBERi0x', ':777', ':0.25', 'pallets']) {
      expect(model.requests[0]!.text).toContain(piece);
    }
  });

  it.each([false, true])('is incomplete at the token limit and runs no cut call, with stream %s', async (stream) => {
    const script = [{ text: 'So', ...calling('depot__book'), finish: 'length' as const }];
    const { ask, server, events } = await openResponses(toolgate, { kind, script });
    expect(await ask({ stream })).toMatchObject({
      status: 'incomplete',
      incomplete_details: { reason: 'max_output_tokens' },
      output: [{ type: 'mcp_list_tools' }, { type: 'message', status: 'incomplete' }],
    });
    expect(events.at(-1)?.type).toBe(stream ? 'response.incomplete' : undefined);
    expect(server.calls).toEqual([]);
  });
});

it('streams every event of reasoning, a call and an answer in order, and tells of the call while it runs', async () => {
  const slow = gate();
  const { ask, events } = await openResponses(toolgate, {
    script: thenEcho({ reasoning: 'Hm', ...calling('depot__peek') }),
    server: { tools: [{ name: 'peek', run: () => slow.passed }] },
  });
  const asked = ask({ stream: true });
  await eventually(() => expect(events.at(-1)?.type).toBe('response.mcp_call_arguments.done'));
  slow.open();
  await asked;
  const item = (...types: string[]) => ['output_item.added', ...types, 'output_item.done'];
  const summary = ['part.added', 'text.delta', 'text.delta', 'text.done', 'part.done'];
  expect(events.map(({ type }) => type.replace('response.', ''))).toEqual([
    ...['created', 'in_progress'],
    ...item('mcp_list_tools.in_progress', 'mcp_list_tools.completed'),
    ...item(...summary.map((type) => `reasoning_summary_${type}`)),
    ...item('mcp_call.in_progress', 'mcp_call_arguments.delta', 'mcp_call_arguments.done', 'mcp_call.completed'),
    ...item('content_part.added', 'output_text.delta', 'output_text.delta', 'output_text.done', 'content_part.done'),
    'completed',
  ]);
});

it('lists only what policy and the request allow, and shows each kind of failure', async () => {
  const fail = () => Promise.reject(new Error('Broken'));
  const tools = [
    { name: 'peek', description: 'Looks.', annotations: { readOnlyHint: true }, run: fail },
    { name: 'sulk', annotations: { readOnlyHint: true }, run: () => ({ isError: true, content: [] }) },
    { name: 'spy', annotations: { readOnlyHint: true } },
    { name: 'book' },
  ];
  const calls = ['depot__peek', 'depot__sulk', 'depot__spy', 'made_up'].map((name) => ({ name }));
  const setup = { server: { tools }, source: { denied_tools: ['spy'] }, script: thenEcho({ calls }) };
  const { ask, server } = await openResponses(toolgate, setup);
  const response = await ask({ stream: true, tools: [{ ...FREE_DEPOT, allowed_tools: { read_only: true } }] });
  expect(response.output[0].tools).toMatchObject([
    { name: 'peek', description: 'Looks.', input_schema: { type: 'object' }, annotations: { readOnlyHint: true } },
    { name: 'sulk' },
  ]);
  const denied = { type: 'mcp_tool_execution_error', content: [{ text: expect.stringContaining('denied') }] };
  expect(itemsOf(response, 'mcp_call')).toMatchObject([
    { status: 'failed', output: null, error: { type: 'mcp_protocol_error', code: expect.any(Number) } },
    { status: 'failed', error: { type: 'mcp_tool_execution_error' } },
    { server_label: 'depot', name: 'spy', error: denied },
    { server_label: '', name: 'made_up', error: denied },
  ]);
  expect(server.calls).toHaveLength(2);
  const next = await ask({ previous_response_id: response.id });
  expect(itemsOf(next, 'message')[0].content[0].text).toContain(response.output_text);
});

it.each([false, true])('keeps a structured answer alone, with stream %s', async (stream) => {
  const script = [{ text: 'Looking.', ...calling('depot__peek') }, { text: ['{"n"', ':1}'] }];
  const { ask } = await openResponses(toolgate, { script });
  expect((await ask({ stream, text: { format: FORMAT } })).output_text).toBe('{"n":1}');
});

it('gives a model’s refusal as one', async () => {
  const { ask } = await openResponses(toolgate, { script: [{ extra: { refusal: 'No.' } }] });
  const response = await ask({ stream: true, tools: [] });
  expect(response.output).toMatchObject([{ type: 'message', content: [{ type: 'refusal', refusal: 'No.' }] }]);
  expect(response.toolgate).toBeUndefined();
});

it('forces a tool for one round, and stops at max_tool_calls', async () => {
  const book = { name: 'depot__book' };
  const { ask, model, server } = await openResponses(toolgate, { script: thenEcho({ calls: [book, book] }) });
  await ask({ tool_choice: { type: 'mcp', server_label: 'depot', name: 'book' }, max_tool_calls: 1 });
  expect(model.requests.map(({ body }) => body.tool_choice)).toEqual([{ type: 'function', function: book }, 'none']);
  expect(server.calls).toHaveLength(1);
});

it('sends inline credentials to their server, and neither shows nor stores them', async () => {
  const { ask, client } = await openResponses(toolgate, { script: thenEcho(calling('own__peek')) });
  const own = stopping(await startMcpServer({ tools: [{ name: 'peek' }] }));
  const secrets = { authorization: 'secret-one', headers: { 'x-key': 'secret-two' } };
  const entry = { ...FREE_DEPOT, server_label: 'own', server_url: `${own.url}?key=secret-three`, ...secrets };
  const response = await ask({ tools: [entry] });
  expect(own.requests.at(-1)!.headers).toMatchObject({ authorization: 'Bearer secret-one', 'x-key': 'secret-two' });
  expect(response.tools).toMatchObject([{ server_label: 'own', server_url: own.url, headers: null }]);
  expect(JSON.stringify([response, await client().retrieve(response.id)])).not.toContain('secret-');
});

it('gives the same ids for an Idempotency-Key, streamed or not, and repeats nothing', async () => {
  const script = thenEcho({ reasoning: 'Hm', text: 'Well.', ...calling('depot__book') });
  const { ask, events, server, model } = await openResponses(toolgate, { kind: 'anthropic', script });
  const headers = { 'idempotency-key': 'once' };
  await ask({ stream: true, headers });
  const { output_text, ...replayed } = await ask({ headers });
  expect(events.at(-1)).toEqual(expect.objectContaining({ response: replayed }));
  expect([server.calls.length, model.requests.length]).toEqual([1, 2]);
});

describe('errors', () => {
  it('keep their status in a stream that has not begun', async () => {
    const { ask, refusal, server } = await openResponses(toolgate, { script: [{ status: 403, error: 'Not you.' }] });
    expect(await refusal({ stream: true, tools: [] })).toMatchObject({ status: 403 });
    server.set({ status: 500 });
    expect(await refusal({ stream: true })).toMatchObject({ status: 424, type: 'external_connector_error' });
    await expect(ask({ stream: true, model: '' })).rejects.toMatchObject({ status: 400, param: 'model' });
  });

  it('of an optional server become a failed list', async () => {
    const { ask, server, events } = await openResponses(toolgate, { script: [{ text: 'Hi.' }] });
    server.set({ status: 500 });
    const response = await ask({ stream: true, tools: [{ ...FREE_DEPOT, optional: true }] });
    expect(typesOf(response)).toEqual(['mcp_list_tools', 'message']);
    expect(response.output[0]).toMatchObject({ tools: [], error: expect.stringContaining("'depot'") });
    expect(events.map(({ type }) => type)).toContain('response.mcp_list_tools.failed');
  });

  it('end a stream that has begun with error and response.failed', async () => {
    const script = [calling('depot__peek'), { status: 400, error: 'Too long.' }];
    const { refusal, client } = await openResponses(toolgate, { script });
    expect((await refusal({ stream: true })).message).toContain('Too long.');
    const body: any = { model: 'scripted', input: 'Go on.', tools: [FREE_DEPOT], stream: true };
    const text = await (await client().create(body).asResponse()).text();
    const events = [...text.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data!));
    expect(events.slice(-2)).toMatchObject([
      { type: 'error', message: expect.stringContaining('Too long.'), sequence_number: events.length - 2 },
      { type: 'response.failed', response: { status: 'failed', output: [{}, { output: 'peek ok' }] } },
    ]);
  });

  it('name a field that is not built, or that the provider cannot honour, and nothing is sent', async () => {
    const { refusal, model } = await openResponses(toolgate, { kind: 'anthropic' });
    const user = (part: object) => ({ input: [{ role: 'user', content: [part] }] });
    const cases: [string, object][] = [
      ['background', { background: true }],
      ['conversation', { conversation: 'conv_1' }],
      ['prompt', { prompt: { id: 'pmpt_1' } }],
      ['top_logprobs', { top_logprobs: 2 }],
      ['include[0]', { include: ['message.output_text.logprobs'] }],
      ['tools[0].type', { tools: [{ type: 'novelty' }] }],
      ['tools[1].name', { tools: ['function', 'custom'].map((type) => ({ type, name: 'f' })) }],
      ['tool_choice', { tools: [{ type: 'web_search' }], tool_choice: { type: 'web_search' } }],
      ['tool_choice', { tools: [{ type: 'web_search' }], tool_choice: 'required' }],
      ['tools[0].connector_id', { tools: [{ ...FREE_DEPOT, connector_id: 'connector_gmail' }] }],
      ['tools[0].allowed_callers', { tools: [{ ...FREE_DEPOT, allowed_callers: ['programmatic'] }] }],
      ['tool_choice', { tool_choice: { type: 'mcp', server_label: 'depot', name: 'absent' } }],
      ['novelty', { novelty: 1 }],
      ['input', { input: [] }],
      ['input', { input: 7 }],
      ['input[0]', { input: [null] }],
      ['input[0].type', { input: [{ type: 'novelty' }] }],
      ['input[1].encrypted_content', { input: [QUESTION, { type: 'compaction', encrypted_content: 'gAAAA' }] }],
      ['input[0].content[0].file_id', user({ type: 'input_image', file_id: 'file_1' })],
      ['input[0].content[0].image_url', user({ type: 'input_image', image_url: 'cat.png' })],
      ['input[0].id', { input: [{ type: 'item_reference', id: 'msg_1' }] }],
      ['input', { input: [QUESTION, { type: 'function_call', call_id: 'c', name: 'f', arguments: '{}' }] }],
      ['input', { input: [QUESTION, { type: 'function_call_output', call_id: 'c', output: '' }] }],
      ['input', { input: [QUESTION, { type: 'reasoning', summary: [], encrypted_content: 'tg1.e' }] }],
    ];
    for (const [param, fields] of cases) expect(await refusal({ ...fields })).toMatchObject({ status: 400, param });
    expect(model.requests).toEqual([]);
  });
});

it.each(['openai', 'anthropic', 'google'] as const)(
  'drops a hint with a warning over kind %s, and a no-op silently',
  async (kind) => {
    const { ask } = await openResponses(toolgate, { kind, script: [{ text: 'Hi.' }] });
    const noOps = { truncation: 'disabled', top_logprobs: 0, context_management: [], client_metadata: { a: 'b' } };
    expect((await ask({ ...noOps, reasoning: { context: 'auto' } })).toolgate.warnings).toEqual([]);
    const { toolgate: summary } = await ask({
      ...{ truncation: 'auto', context_management: [{ type: 'compaction' }], reasoning: { context: 'all_turns' } },
      text: { verbosity: 'low' },
    });
    for (const name of ['truncation', 'context_management', 'reasoning.context']) {
      expect(summary.warnings).toContainEqual(expect.stringContaining(`'${name}'`));
    }
  },
);

it('gives a provider of its own dialect the fields that only it knows, and none of the gateway’s', async () => {
  const { ask, model } = await openResponses(toolgate, { kind: 'openai-responses' });
  await ask({ truncation: 'auto', text: { verbosity: 'low' }, max_tool_calls: 5, metadata: { a: 'b' } });
  const { body } = model.requests[0]!;
  expect(body).toMatchObject({ truncation: 'auto', text: { verbosity: 'low' }, store: false });
  expect([body.max_tool_calls, body.metadata]).toEqual([undefined, undefined]);
});
