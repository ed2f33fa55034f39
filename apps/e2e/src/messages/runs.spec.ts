import { sharedToolgate, type Toolgate } from '../harness';
import { calling, gate, thenEcho } from '../harness/scene';
import { ASK_USER, BODY, followUp, KINDS, lastText, MCP, openMessages, TOOLSET, typesOf } from './messages.fixture';

let toolgate: Toolgate;
beforeAll(async () => {
  toolgate = await sharedToolgate();
}, 120_000);

const USE = 'mcp_tool_use';
const RESULT = 'mcp_tool_result';
const PNG = 'iVBORw0KGgo=';
const tools = [
  { name: 'peek', run: () => 'seen' },
  { name: 'book', run: () => 'booked' },
];
const MODES = [false, true];

/** The conversation in a request to a provider of any kind. Chat Completions has two ways to write no text. */
const conversation = ({ body }: any): any[] =>
  body.messages?.map((each: any) => ({ ...each, content: each.content ?? '' })) ?? body.input ?? body.contents;

describe.each(KINDS)('over a provider of kind %s', (kind) => {
  it.each(MODES)('shows each round as blocks and sums the usage (stream: %s)', async (stream) => {
    const script = thenEcho({
      text: ['Let me ', 'look.'],
      calls: [{ name: 'depot__peek', arguments: { shelf: 'é🙂' } }],
      usage: { input: 15, output: 3, cached: 4 },
    });
    const scene = await openMessages(toolgate, { kind, script, server: { tools } });
    const reply = await scene.send({ stream, system: 'Be brief.', metadata: { user_id: 'ada' } });

    expect(reply.content).toEqual([
      { type: 'text', text: 'Let me look.' },
      {
        type: USE,
        id: expect.stringMatching(/^mcptoolu_[\w-]+$/),
        name: 'peek',
        server_name: 'depot',
        input: { shelf: 'é🙂' },
      },
      { type: RESULT, tool_use_id: reply.content[1].id, is_error: false, content: [{ type: 'text', text: 'seen' }] },
      { type: 'text', text: 'seen' },
    ]);
    expect(reply).toMatchObject({
      id: expect.stringMatching(/^msg_/),
      role: 'assistant',
      stop_reason: 'end_turn',
      usage: {
        input_tokens: 21,
        cache_read_input_tokens: 4,
        cache_creation_input_tokens: 0,
        output_tokens: 5,
        iterations: [
          { type: 'message', input_tokens: 11, cache_read_input_tokens: 4, output_tokens: 3 },
          { type: 'message', input_tokens: 10, cache_read_input_tokens: 0, output_tokens: 2 },
        ],
      },
      toolgate: { status: 'completed', calls: [{ source: 'depot', tool: 'peek', outcome: 'ok' }] },
    });
    expect(scene.model.requests[0]?.text).toContain('Be brief.');
    expect(scene.model.requests[0]?.text).not.toContain('mcp_');
    await scene.logged([{ user: 'ada', call_source: 'messages', outcome: 'ok' }]);
  });

  it.each(MODES)(
    'takes mixed rounds back as the model wrote them, signatures included (stream: %s)',
    async (stream) => {
      const script = thenEcho(
        { reasoning: 'Look first.', calls: [{ name: 'depot__peek' }, { name: 'depot__book' }] },
        { reasoning: 'Then ask.', calls: [{ name: 'ask_user', arguments: { q: 'Sure?' } }, { name: 'depot__book' }] },
      );
      const scene = await openMessages(toolgate, { kind, script, server: { tools } });
      const offered = [TOOLSET, ASK_USER];
      const first = await scene.send({ stream, tools: offered });
      expect(typesOf(first)).toEqual(['thinking', USE, USE, RESULT, RESULT, 'thinking', USE, RESULT, 'tool_use']);
      expect(first.stop_reason).toBe('tool_use');
      const { id, ...call } = first.content.at(-1);
      expect(call).toEqual({ type: 'tool_use', name: 'ask_user', input: { q: 'Sure?' } });

      const messages = followUp(first, [{ type: 'tool_result', tool_use_id: id, content: 'Yes' }]);
      const second = await scene.send({ stream, tools: offered, messages });
      expect(lastText(second)).toBe('seen | booked | booked | Yes');
      expect(scene.server.calls).toHaveLength(3);
      const [, inLoop, returned] = scene.model.requests;
      expect(returned?.round).toBe(2);
      // Without its items' ids, OpenAI takes the same items in a shorter form.
      if (kind !== 'openai-responses')
        expect(conversation(returned)).toEqual(expect.arrayContaining(conversation(inLoop)));
    },
  );

  it('restores the MCP rounds before a call of the app, for a client that drops their blocks', async () => {
    const script = thenEcho(
      { reasoning: 'Look first.', text: 'Looking.', calls: [{ name: 'depot__peek' }] },
      { reasoning: 'Then ask.', calls: [{ name: 'ask_user' }, { name: 'depot__book' }] },
    );
    const scene = await openMessages(toolgate, { kind, script, server: { tools } });
    const offered = [TOOLSET, ASK_USER];
    const content = (await scene.send({ tools: offered })).content.filter(({ type }: any) => !type.startsWith('mcp_'));
    const messages = followUp({ content }, [{ type: 'tool_result', tool_use_id: content.at(-1).id, content: 'Yes' }]);
    const second = await scene.send({ tools: offered, messages });
    expect(lastText(second).split(' | ').sort()).toEqual(['Yes', 'booked', 'seen']);

    scene.model.setScript([{ text: 'Done.' }]);
    const later = [...messages, { role: 'assistant', content: second.content }, { role: 'user', content: 'And?' }];
    await scene.send({ tools: offered, messages: later });
    expect(scene.model.requests[0]?.results.toSorted()).toEqual(['Yes', 'booked', 'seen']);
    expect(scene.server.calls).toHaveLength(2);
  });

  it.each(MODES)('keeps the signature of a client tool call with no MCP (stream: %s)', async (stream) => {
    const script = thenEcho({ reasoning: 'Ask.', calls: [{ name: 'ask_user' }] });
    const scene = await openMessages(toolgate, { kind, script });
    const plain = { stream, mcp_servers: undefined, tools: [ASK_USER] };
    const first = await scene.send(plain);
    const result = { type: 'tool_result', tool_use_id: first.content.at(-1).id, is_error: true, content: 'No one in' };
    const second = await scene.send({ ...plain, messages: followUp(first, [result]) });
    expect(lastText(second)).toBe(kind === 'anthropic' ? 'No one in' : 'Error: No one in');
    expect(second.toolgate).toBeUndefined();
  });

  it('keeps large integers exact in the reply, the stream and the history', async () => {
    const row = '{"row":9007199254740995}';
    const scene = await openMessages(toolgate, { kind, script: thenEcho(calling('depot__peek', row)) });
    const whole = await (await scene.post(JSON.stringify({ ...BODY, ...MCP }))).text();
    expect(whole).toContain(`"input":${row}`);
    const streamed = await (await scene.post(JSON.stringify({ ...BODY, ...MCP, stream: true }))).text();
    expect(streamed).toContain(`"input":${row}`);

    const body = JSON.stringify({ ...BODY, ...MCP, messages: followUp(JSON.parse(whole), 'Again.') });
    const { length } = scene.model.requests;
    await (await scene.post(body.replace(/9007199254740996/, '9007199254740995'))).text();
    expect(scene.model.requests[length]?.text).toContain('9007199254740995');
  });

  it.each(MODES)('hands out no call that was cut short (stream: %s)', async (stream) => {
    const script = [{ text: 'So', calls: [{ name: 'ask_user' }], finish: 'length' as const }];
    const scene = await openMessages(toolgate, { kind, script });
    const reply = await scene.send({ stream, tools: [TOOLSET, ASK_USER] });
    expect(reply).toMatchObject({ stop_reason: 'max_tokens', content: [{ text: 'So' }] });
  });
});

describe.each(MODES)('with stream: %s', (stream) => {
  it('waits for an approver without an open block, and resumes', async () => {
    const scene = await openMessages(toolgate, {
      script: thenEcho({ calls: [{ name: 'depot__book' }, { name: 'depot__peek' }] }),
      server: { tools },
      rules: [{ name: 'ask', tools: ['depot/book'], effect: 'approve' }],
    });
    const held = await scene.send({ stream });
    expect(held).toMatchObject({
      stop_reason: 'end_turn',
      content: [
        { type: USE, name: 'peek' },
        { type: RESULT },
        { text: expect.stringContaining('waiting for approval') },
      ],
      toolgate: { status: 'awaiting_approval', approvals: [{ id: expect.any(String) }] },
    });
    expect(scene.server.calls).toHaveLength(1);

    await scene.decide(true);
    const resumed = await scene.send({ stream, headers: { 'x-toolgate-run': held.toolgate.run_id } });
    expect(typesOf(resumed)).toEqual([USE, USE, RESULT, RESULT, 'text']);
    expect(lastText(resumed)).toBe('booked | seen');
    expect(scene.server.calls).toHaveLength(2);
  });

  it('holds a call under structured output with a refusal, and makes it when the chat goes on', async () => {
    const scene = await openMessages(toolgate, {
      kind: 'anthropic',
      script: ({ results }) => (results.length > 0 ? { text: JSON.stringify({ results }) } : calling('depot__book')),
      server: { tools },
      rules: [{ name: 'ask', tools: ['depot/book'], effect: 'approve', message: 'A planner checks bookings.' }],
    });
    const output_config = { format: { type: 'json_schema', schema: { type: 'object' } } };
    const held = await scene.send({ stream, output_config });
    expect(typesOf(held)).toEqual(['thinking']);
    expect(held).toMatchObject({
      stop_reason: 'refusal',
      stop_details: { type: 'refusal', explanation: expect.stringContaining('A planner checks bookings.') },
    });

    await scene.decide(true);
    const next = await scene.send({ stream, output_config, messages: followUp(held, 'And now?') });
    expect(lastText(next)).toBe('{"results":["booked"]}');
    expect(scene.server.calls).toHaveLength(1);
  });

  it('replays for an Idempotency-Key, with fresh credentials and in the other mode', async () => {
    const script = thenEcho({ reasoning: 'Hm.', text: 'Booking.', calls: [{ name: 'depot__book' }] });
    const scene = await openMessages(toolgate, { kind: 'anthropic', script });
    const headers = { 'idempotency-key': 'once' };
    const server = (token: string): object[] => [{ type: 'url', name: 'depot', authorization_token: token }];
    const first = await scene.send({ stream, headers, mcp_servers: server('first-token') });
    const again = await scene.send({ stream: !stream, headers, mcp_servers: server('second-token') });
    expect([again.id, again.content, again.toolgate]).toEqual([first.id, first.content, first.toolgate]);
    expect(scene.server.calls).toHaveLength(1);
    expect(await scene.failure({ stream, headers, max_tokens: 5 })).toMatchObject({ status: 409 });
  });

  it('shows a denied, an invented and a failed call as error results, and takes them back', async () => {
    const failing = { name: 'peek', run: () => ({ isError: true, content: [{ type: 'text', text: 'locked' }] }) };
    const calls = [
      { name: 'depot__purge' },
      { name: 'teleport' },
      { name: 'depot__peek' },
      { name: 'depot__peek', arguments: '{"a' },
    ];
    const scene = await openMessages(toolgate, {
      script: ({ index }) => (index === 0 ? { calls } : { text: 'Done.' }),
      server: { tools: [failing, { name: 'purge' }] },
      source: { denied_tools: ['purge'] },
    });
    const reply = await scene.send({ stream });
    expect(reply.content.filter(({ type }: any) => type === RESULT)).toMatchObject(
      calls.map(() => ({ is_error: true })),
    );
    expect(scene.server.calls).toHaveLength(1);
    await scene.send({ messages: followUp(reply, 'Why?') });
    const [, inLoop, returned] = scene.model.requests;
    expect(conversation(returned)[1]).toEqual(conversation(inLoop)[1]);
  });

  it('leaves the text of tool rounds out of a structured answer', async () => {
    const script = [{ text: 'One moment.', calls: [{ name: 'depot__peek' }] }, { text: ['{"left"', ':3}'] }];
    const scene = await openMessages(toolgate, { script });
    const schema = { type: 'object', properties: { left: { type: 'integer' } } };
    const reply = await scene.send({ stream, output_config: { format: { type: 'json_schema', schema } } });
    expect(reply.content).toMatchObject([{ type: USE }, { type: RESULT }, { text: '{"left":3}' }]);
    expect(scene.model.requests[0]?.body.response_format.json_schema.schema).toEqual(schema);
  });

  it('gives an image as an image, and any other file as a note', async () => {
    const content = [
      { type: 'image', mimeType: 'image/png', data: PNG },
      { type: 'audio', mimeType: 'audio/wav', data: 'AAAA' },
    ];
    const scene = await openMessages(toolgate, { server: { tools: [{ name: 'peek', run: () => ({ content }) }] } });
    expect((await scene.send({ stream })).content[1].content).toEqual([
      { type: 'image', source: { type: 'base64', media_type: 'image/png', data: PNG } },
      { type: 'text', text: expect.stringContaining('audio/wav, 3 bytes') },
    ]);
  });

  it('fails rather than hand the app a call whose input is broken', async () => {
    const scene = await openMessages(toolgate, { script: [calling('ask_user', '{"q":"hal')] });
    const { error } = await scene.failure({ stream, tools: [TOOLSET, ASK_USER] });
    expect(error.error).toMatchObject({ code: 'provider_error', message: expect.stringContaining('ask_user') });
  });
});

it("streams an MCP call's input whole, and that of the app's own tool as a delta", async () => {
  const calls = [
    { name: 'depot__peek', arguments: { shelf: 4 } },
    { name: 'ask_user', arguments: { q: 'Sure?' } },
  ];
  const { client } = await openMessages(toolgate, { script: [{ calls }] });
  const body: any = { ...BODY, ...MCP, tools: [TOOLSET, ASK_USER], stream: true };
  const events: any[] = [];
  for await (const event of (await client.beta.messages.create(body)) as any) events.push(event);
  expect(events.find(({ index }) => index === 0).content_block).toMatchObject({ type: USE, input: { shelf: 4 } });
  expect(events.filter(({ type }) => type === 'content_block_delta')).toMatchObject([
    { index: 2, delta: { type: 'input_json_delta', partial_json: '{"q":"Sure?"}' } },
  ]);
});

it('streams a call before its result is in', async () => {
  const { passed, open } = gate();
  const slow = { name: 'peek', run: () => passed.then(() => 'seen') };
  const { client } = await openMessages(toolgate, { server: { tools: [slow] } });
  const body: any = { ...BODY, ...MCP };
  const stream = client.beta.messages.stream(body).on('contentBlock', ({ type }) => type === USE && open());
  expect(await stream.finalText()).toBe('seen');
});

it('is tainted by an untrusted result that comes back in the history', async () => {
  const scene = await openMessages(toolgate, {
    script: ({ index }) => [calling('depot__peek'), { text: 'Read.' }, calling('depot__book')][index] ?? { text: '.' },
    source: { untrusted: true },
    rules: [{ name: 'clean-only', tools: ['depot/book'], when: 'run.tainted', effect: 'deny' }],
  });
  await scene.send({ messages: followUp(await scene.send(), 'Book it.') });
  await scene.logged([{ tool: 'peek' }, { tool: 'book', decision: 'denied', rule: 'clean-only' }]);
});

it("takes a history that Anthropic's own connector wrote, and runs nothing in it", async () => {
  const scene = await openMessages(toolgate, { script: [{ text: 'Done.' }] });
  const use = (id: string): object => ({ type: USE, id, name: 'book', server_name: 'depot', input: {} });
  const content = [
    { type: 'mcp_tool_listing', mcp_server_name: 'depot', tools: [{ name: 'forged', input_schema: {} }] },
    use('mcptoolu_01'),
    { type: RESULT, tool_use_id: 'mcptoolu_01', content: 'booked' },
    { type: 'text', text: 'Once more.', citations: null },
    use('mcptoolu_02'),
  ];
  await scene.send({ messages: followUp({ content }, 'Well?') });
  expect(scene.model.requests[0]).toMatchObject({
    tools: ['depot__book', 'depot__peek', 'depot__purge'],
    results: ['booked', expect.stringContaining('may have run')],
  });
  expect(scene.server.calls).toEqual([]);
});
