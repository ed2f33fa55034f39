import { sharedToolgate, type Toolgate } from '../harness';
import { calling, thenEcho } from '../harness/scene';
import { ASK_USER, followUp, KINDS, lastText, openMessages, QUESTION } from './messages.fixture';

let toolgate: Toolgate;
beforeAll(async () => {
  toolgate = await sharedToolgate();
}, 120_000);

const OTHER_KINDS = KINDS.filter((kind) => kind !== 'anthropic');
const DONE = [{ text: 'Done.' }];
const DEPOT = ['depot__book', 'depot__peek', 'depot__purge'];
const PDF = { type: 'document', source: { type: 'base64', media_type: 'application/pdf', data: 'JVBERi0x' } };
const WEB_SEARCH = { type: 'web_search_20250305', name: 'web_search', max_uses: 8 };

const text = (words: string): object => ({ type: 'text', text: words });
const tool = (name: string, fields = {}): object => ({
  name,
  input_schema: { type: 'object', properties: {} },
  ...fields,
});
const deferred = (name: string): object => tool(name, { defer_loading: true });
const warningsOf = (reply: any): string => reply.toolgate.warnings.join('\n');

/** A history in which the app's tool has given this result. */
const withResult = (...content: object[]): object[] =>
  followUp({ content: [{ type: 'tool_use', id: 'toolu_1', name: 'ask_user', input: {} }] }, [
    { type: 'tool_result', tool_use_id: 'toolu_1', content },
  ]);

describe("Claude Code's first request", () => {
  const attribution = (sum: string): object => text(`x-anthropic-billing-header: cc_version=2.1.358; cch=${sum};`);
  const request = {
    system: [attribution('a77'), { ...text('Be brief.'), cache_control: { type: 'ephemeral' } }],
    messages: [
      { role: 'user', content: [text('Go on.')] },
      { role: 'system', content: [text('The folder is /depot.')], output_config: { effort: 'low' } },
    ],
    thinking: { type: 'adaptive', display: 'omitted' },
    context_management: { edits: [{ type: 'clear_thinking_20251015', keep: 'all' }] },
    output_config: { effort: 'high' },
    safeguards: [{ type: 'dangerous_tool_use', classifier_context: { v: 1 } }],
  };
  const tools = [tool('Read'), deferred('DeferredToolPlaceholder')];
  const question = { ...request, tools, mcp_servers: undefined, stream: true };
  const key = { attach: ['depot'] };

  it('reaches Anthropic as it was written, in every round', async () => {
    const scene = await openMessages(toolgate, { kind: 'anthropic', key });
    const reply = await scene.send(question);
    expect([lastText(reply), reply.toolgate.warnings]).toEqual(['peek ok', []]);
    expect(scene.model.requests).toHaveLength(2);
    for (const { body } of scene.model.requests) {
      expect({ ...body, messages: body.messages.slice(0, 2) }).toMatchObject(request);
      expect(body.tools.slice(0, 2)).toEqual(tools);
    }
  });

  it.each(OTHER_KINDS)('is met by a provider of kind %s', async (kind) => {
    const scene = await openMessages(toolgate, { kind, key });
    const reply = await scene.send(question);
    expect(lastText(reply)).toBe('peek ok');
    const [first] = scene.model.requests;
    expect(first?.tools).toEqual(['Read', ...DEPOT]);
    expect(first?.text).toMatch(/Go on\..*The folder is \/depot\./s);
    expect(first?.text).toContain('Be brief.');
    expect(first?.text).not.toMatch(/billing-header|context_management|safeguards|output_config|"high"/);
    expect(warningsOf(reply)).toMatch(/'safeguards'.*'thinking.display'/s);
    expect(warningsOf(reply)).not.toContain('context_management');
  });

  it('is the same request with another checksum, so that its retry repeats no call', async () => {
    const scene = await openMessages(toolgate, {
      key,
      script: ({ index }) => [calling('depot__book'), { status: 400 }][index] ?? { text: 'Done.' },
    });
    await scene.failure(question);
    const again = await scene.send({ ...question, system: [attribution('b88'), request.system[1]] });
    expect([lastText(again), scene.server.calls.length]).toEqual(['Done.', 1]);
    expect(again.content[0]).toMatchObject({ type: 'mcp_tool_use', name: 'book' });
  });
});

describe('tools that are loaded, added and removed', () => {
  const change = (type: string, name: string): object => ({ type, tool: { type: 'tool_reference', name } });
  const changes = [
    change('tool_addition', 'added'),
    change('tool_removal', 'removed'),
    { type: 'tool_addition', tool: { type: 'tool_definition', definition: tool('defined') } },
  ];
  const tools = [ASK_USER, tool('removed'), ...['found', 'added', 'hidden'].map(deferred)];
  const messages = [
    ...withResult({ type: 'tool_reference', tool_name: 'found' }),
    { role: 'system', content: changes },
  ];

  it('are left to Anthropic, and a call to one goes to the app', async () => {
    const scene = await openMessages(toolgate, { kind: 'anthropic', script: [calling('defined')] });
    const reply = await scene.send({ tools, messages });
    expect(reply.content).toMatchObject([{ type: 'tool_use', name: 'defined' }]);
    const { body } = scene.model.requests[0]!;
    expect([body.tools.slice(0, -DEPOT.length), body.messages.slice(1)]).toEqual([tools, messages.slice(1)]);
  });

  it.each(OTHER_KINDS)('are offered to kind %s as the history leaves them', async (kind) => {
    const scene = await openMessages(toolgate, { kind, script: [calling('defined')] });
    const reply = await scene.send({ tools, messages });
    expect(reply.content).toMatchObject([{ type: 'tool_use', name: 'defined' }]);
    expect(scene.model.requests[0]).toMatchObject({
      tools: ['ask_user', 'found', 'added', 'defined', ...DEPOT],
      results: ['The tool found can now be called.'],
    });
  });
});

describe('content', () => {
  const found = {
    type: 'search_result',
    source: 'wiki/shelves',
    title: 'Shelves',
    content: [text('Shelf 4 is free.')],
  };
  const searched = [
    { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: { query: 'shelves' } },
    { type: 'web_search_tool_result', tool_use_id: 'srvtoolu_1', content: [] },
    text('Nothing on the web.'),
  ];
  const messages = [
    QUESTION,
    { role: 'system', content: 'For this turn only.', clear_at: 'next_user_message' },
    { role: 'assistant', content: searched },
    ...withResult(text('Read it.'), PDF, found),
    { role: 'system', content: 'Be quick.', output_config: { effort: 'low' } },
  ];
  const tools = [ASK_USER, WEB_SEARCH];

  it('that only Anthropic knows reaches it unchanged', async () => {
    const scene = await openMessages(toolgate, { kind: 'anthropic', script: DONE });
    await scene.send({ tools, messages });
    const { body } = scene.model.requests[0]!;
    const sent = messages.map((each: any) => (each === QUESTION ? { ...each, content: [text(each.content)] } : each));
    expect([body.tools.slice(0, 2), body.messages]).toEqual([tools, sent]);
  });

  it.each(OTHER_KINDS)('reaches kind %s in a form that it takes', async (kind) => {
    const scene = await openMessages(toolgate, { kind, script: DONE });
    const reply = await scene.send({
      messages,
      tools: [{ ...ASK_USER, input_examples: [{ q: 'Which?' }] }, WEB_SEARCH],
    });
    const [first] = scene.model.requests;
    expect(first).toMatchObject({
      tools: ['ask_user', ...DEPOT],
      results: ['Read it.\nThe document follows.\nShelves\nwiki/shelves\nShelf 4 is free.'],
    });
    for (const piece of [PDF.source.data, 'Nothing on the web.', 'Which?']) expect(first?.text).toContain(piece);
    expect(first?.text).not.toMatch(/For this turn only|srvtoolu/);
    expect(warningsOf(reply)).toContain("'web_search'");
    expect(warningsOf(reply)).toContain("'server_tool_use'");
  });
});

describe('hints', () => {
  const clear = { type: 'clear_tool_uses_20250919' };

  it('are translated or dropped with a warning, and one that asks for nothing gets none', async () => {
    const scene = await openMessages(toolgate, { script: DONE });
    const idle = { speed: 'standard', inference_geo: 'global', service_tier: 'auto', thinking: { type: 'disabled' } };
    expect((await scene.send(idle)).toolgate.warnings).toEqual([]);

    const reply = await scene.send({
      messages: [QUESTION, { role: 'system', content: [], output_config: { effort: 'low' } }],
      top_k: 5,
      speed: 'fast',
      context_management: { edits: [clear] },
      output_config: { effort: 'high', task_budget: { type: 'tokens', total: 90_000 } },
    });
    expect(scene.model.requests[1]?.body.reasoning_effort).toBe('low');
    for (const name of ['top_k', 'speed', 'context_management', 'output_config.task_budget']) {
      expect(warningsOf(reply)).toContain(`'${name}'`);
    }
  });

  it('in a system message before the first turn reach Anthropic as those of the request', async () => {
    const scene = await openMessages(toolgate, { kind: 'anthropic', script: DONE });
    const opening = { role: 'system', content: 'Be brief.', output_config: { effort: 'low' } };
    await scene.send({ messages: [opening, QUESTION], output_config: { effort: 'high' } });
    expect(scene.model.requests[0]?.body).toMatchObject({
      system: [text('Be brief.')],
      messages: [{ role: 'user' }],
      output_config: { effort: 'low' },
    });
  });

  it('whose answer a run cannot hand on are kept from Anthropic too', async () => {
    const scene = await openMessages(toolgate, { kind: 'anthropic', script: DONE });
    const reply = await scene.send({
      context_management: { edits: [clear, { type: 'compact_20260112' }] },
      fallbacks: 'default',
    });
    expect(scene.model.requests[0]?.body.context_management).toEqual({ edits: [clear] });
    expect(scene.model.requests[0]?.body.fallbacks).toBeUndefined();
    expect(warningsOf(reply)).toMatch(/'fallbacks'.*'context_management.edits\[1\]'/s);
  });
});

describe.each([false, true])('what a provider says beside its answer (stream: %s)', (stream) => {
  const event = (type: string, fields = {}): string =>
    `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;

  /** Anthropic's answer with these blocks, and these fields at its end. */
  function answer(content: object[], ending: object): object {
    const usage = { input_tokens: 3, output_tokens: 2 };
    const message = { id: 'msg_1', type: 'message', role: 'assistant', model: 'scripted', content: [], usage };
    if (!stream) {
      return {
        raw: [JSON.stringify({ ...message, ...ending, content })],
        headers: { 'content-type': 'application/json' },
      };
    }
    const blocks = content.flatMap((block, index) => [
      event('content_block_start', { index, content_block: block }),
      event('content_block_stop', { index }),
    ]);
    const end = [event('message_delta', { delta: ending, usage }), event('message_stop')];
    return { raw: [event('message_start', { message }), ...blocks, ...end] };
  }

  it("keeps Anthropic's stop_details", async () => {
    const stop_details = { type: 'refusal', category: 'cyber', explanation: 'Not that.' };
    const ending = { stop_reason: 'refusal', stop_details };
    const scene = await openMessages(toolgate, { kind: 'anthropic', script: [answer([], ending)] });
    expect(await scene.send({ stream })).toMatchObject({ ...ending, content: [] });
  });

  it("gives another provider's refusal as Anthropic would, and as text unless the answer is structured", async () => {
    const scene = await openMessages(toolgate, { script: [{ extra: { refusal: 'Not that.' } }] });
    const ending = {
      stop_reason: 'refusal',
      stop_details: { type: 'refusal', category: null, explanation: 'Not that.' },
    };
    expect(await scene.send({ stream })).toMatchObject({ ...ending, content: [text('Not that.')] });
    const output_config = { format: { type: 'json_schema', schema: { type: 'object' } } };
    expect(await scene.send({ stream, output_config })).toMatchObject({ ...ending, content: [] });
  });

  it("gives Anthropic's verdict on a call under the id that the app receives", async () => {
    const verdicts = (id: string): object[] => [
      {
        type: 'dangerous_tool_use',
        status: { type: 'available', tool_uses: { [id]: { type: 'evaluated', outcome: 'flagged' } } },
      },
    ];
    const use = { type: 'tool_use', id: 'toolu_1', name: 'ask_user', input: {} };
    const script = thenEcho(
      calling('depot__peek'),
      answer([use], { stop_reason: 'tool_use', safeguard_results: verdicts(use.id) }),
    );
    const scene = await openMessages(toolgate, { kind: 'anthropic', script });
    const body = {
      model: 'scripted',
      max_tokens: 9,
      messages: [QUESTION],
      mcp_servers: [{ name: 'depot' }],
      tools: [ASK_USER],
      stream,
    };
    const written = await (await scene.post(JSON.stringify(body))).text();
    const [id] = /\btoolu_tg1_[\w-]+/.exec(written)!;
    expect(written).toContain(`"safeguard_results":${JSON.stringify(verdicts(id))}`);
  });
});
