import { startMcpServer } from '@toolgate/testing';
import { sharedToolgate, SMALL_LIMITS, type Toolgate } from '../harness';
import { calling, stopping, thenEcho } from '../harness/scene';
import {
  ASK_USER,
  BODY,
  followUp,
  KINDS,
  lastText,
  MCP,
  openMessages,
  QUESTION,
  SERVER,
  TOOLSET,
  type MessagesScene,
} from './messages.fixture';

let toolgate: Toolgate;
beforeAll(async () => {
  toolgate = await sharedToolgate('embedded', SMALL_LIMITS);
}, 120_000);

const DONE = [{ text: 'Done.' }];
const MARK = { cache_control: { type: 'ephemeral' } };
const IMAGE = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'iVBORw0KGgo=' } };
const PDF = { type: 'document', source: { type: 'base64', media_type: 'application/pdf', data: 'JVBERi0x' } };

const saying = (...content: object[]): object => ({ messages: [{ role: 'user', content }] });
const event = (type: string, fields = {}): string => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;

/** Each request is a 400 that names the field, and the model hears of none. */
async function expectRefused(scene: MessagesScene, table: [string, object][]): Promise<void> {
  for (const [param, fields] of table) {
    const { status, error } = await scene.failure({ stream: true, ...fields });
    const expected = { type: 'invalid_request_error', param, message: expect.stringContaining(`'${param}'`) };
    expect({ status, ...error }).toMatchObject({ status: 400, type: 'error', error: expected });
  }
  expect(scene.model.requests).toEqual([]);
}

describe('a request with no MCP to Anthropic', () => {
  it.each(['application/json', 'text/event-stream'])('is relayed byte for byte, as %s', async (type) => {
    const answer = 'data: {"odd":  [9007199254740995]}\r\n\r\n';
    const headers = { 'content-type': type, 'anthropic-ratelimit-requests-remaining': '7' };
    const scene = await openMessages(toolgate, { kind: 'anthropic', script: [{ raw: [answer], headers }] });
    const sent =
      '{"model":"scripted", "max_tokens":9,"messages":[{"role":"user","content":"\\"mcp_tool_use"}],"container":"c"}';
    const version = { 'anthropic-version': '2026-10-21' };
    const response = await scene.post(sent, { ...version, 'anthropic-beta': 'files-1, mcp-client-2026-11-21,other-2' });
    expect(await response.text()).toBe(answer);
    expect(response.headers.get('anthropic-ratelimit-requests-remaining')).toBe('7');
    const upstream = { ...version, 'x-api-key': 'provider-key', 'anthropic-beta': 'files-1,other-2' };
    expect(scene.model.requests[0]).toMatchObject({ text: sent, headers: upstream });
  });

  it('is not relayed if its history has MCP blocks or its key attaches a source', async () => {
    const scene = await openMessages(toolgate, { kind: 'anthropic' });
    const plain = { mcp_servers: undefined, tools: undefined };
    const messages = followUp(await scene.send(), 'Thanks.');
    scene.model.setScript(DONE);
    await scene.send({ ...plain, messages });
    expect(scene.model.requests.at(-1)?.text).not.toContain('mcp');

    const attached = await openMessages(toolgate, { kind: 'anthropic', key: { attach: ['depot'] } });
    expect((await attached.send(plain)).content[0]).toMatchObject({ type: 'mcp_tool_use', server_name: 'depot' });
  });
});

describe('MCP servers', () => {
  it('are narrowed by toolsets and by the older tool_configuration, and never widened', async () => {
    const scene = await openMessages(toolgate, { script: DONE, source: { denied_tools: ['purge'] } });
    const on = { enabled: true };
    const off = { enabled: false };
    const pinned = (...names: string[]): object => ({ tools: names.map((name) => ({ name, input_schema: {} })) });
    const table: [object | null, object | null, string[]][] = [
      [{}, null, ['book', 'peek']],
      [{ configs: { book: off } }, null, ['peek']],
      [{ default_config: off, configs: { book: on, purge: on, peek: {} } }, null, ['book']],
      [pinned('peek', 'purge', 'forged'), null, ['peek']],
      [pinned(), null, []],
      [null, { allowed_tools: ['book', 'purge'] }, ['book']],
      [null, { allowed_tools: [] }, []],
      [null, { ...off, allowed_tools: ['book'] }, []],
      [{ configs: { book: off } }, { allowed_tools: ['book'] }, []],
    ];
    for (const [toolset, tool_configuration] of table) {
      const tools = toolset ? [{ ...TOOLSET, ...toolset }] : undefined;
      await scene.send({ tools, mcp_servers: [{ ...SERVER, tool_configuration }] });
    }
    const expected = table.map(([, , names]) => names.map((name) => `depot__${name}`));
    expect(scene.model.requests.map(({ tools }) => tools)).toEqual(expected);
  });

  it('may be inline under any name, and only the server gets its token', async () => {
    const inline = stopping(await startMcpServer({ tools: [{ name: 'find' }] }));
    const scene = await openMessages(toolgate, {
      kind: 'anthropic',
      script: thenEcho(calling('My_Drive__find')),
      settings: { inline_egress: ['127.0.0.0/8'] },
    });
    const reply = await scene.send({
      mcp_servers: [{ type: 'url', name: 'My Drive', url: inline.url, authorization_token: 'canary-token' }],
      tools: [{ type: 'mcp_toolset', mcp_server_name: 'My Drive' }],
      tool_choice: { type: 'tool', name: 'find', disable_parallel_tool_use: true },
    });
    expect(reply.content[0]).toMatchObject({ name: 'find', server_name: 'My Drive' });
    expect(inline.requests.at(-1)?.headers.authorization).toBe('Bearer canary-token');
    expect(JSON.stringify([reply, scene.model.requests.map(({ text }) => text)])).not.toContain('canary');
    expect(scene.model.requests.map(({ body }) => body.tool_choice)).toEqual([
      { type: 'tool', name: 'My_Drive__find', disable_parallel_tool_use: true },
      { type: 'auto', disable_parallel_tool_use: true },
    ]);
  });
});

describe('fields and blocks', () => {
  it('reach Anthropic with their cache marks, and with the betas that are not ours', async () => {
    const scene = await openMessages(toolgate, { kind: 'anthropic', script: DONE });
    const notes = { type: 'document', source: { type: 'text', media_type: 'text/plain', data: 'é' }, title: 'Notes' };
    const own = {
      system: [
        { type: 'text', text: 'One.' },
        { type: 'text', text: 'Two.', ...MARK },
      ],
      messages: [
        { role: 'user', content: [IMAGE, PDF, { ...notes, ...MARK }] },
        {
          role: 'assistant',
          content: [
            { type: 'redacted_thinking', data: 'opaque' },
            { type: 'thinking', thinking: '', signature: 'signed' },
            { type: 'tool_use', id: 'toolu_1', name: 'ask_user', input: {} },
          ],
        },
        {
          role: 'user',
          content: [
            { type: 'tool_result', tool_use_id: 'toolu_1', content: [{ type: 'text', text: 'A' }, IMAGE], ...MARK },
          ],
        },
      ],
      thinking: { type: 'enabled', budget_tokens: 1024 },
      max_tokens: 2000,
      top_k: 5,
      stop_sequences: ['END'],
      inference_geo: 'us',
    };
    const bash = { type: 'bash_20250124', name: 'bash' };
    const tools = [{ ...TOOLSET, ...MARK }, ASK_USER, bash];
    const metadata = { user_id: 'ada', plan: 'gold' };
    await scene.send({ ...own, tools, metadata, betas: ['mcp-client-2025-04-04', 'other-2'] });

    const { body, headers } = scene.model.requests[0]!;
    expect(body).toEqual({
      ...own,
      model: 'scripted',
      metadata: { user_id: 'ada' },
      tools: expect.any(Array),
    });
    expect(body.tools).toMatchObject([{}, {}, { name: 'depot__purge', ...MARK }, ASK_USER, bash]);
    expect(headers['anthropic-beta']).toContain('other-2');
    expect(headers['anthropic-beta']).not.toContain('mcp');
  });

  it.each(KINDS.filter((kind) => kind !== 'anthropic'))(
    'reach a provider of kind %s, less what is harmless',
    async (kind) => {
      const scene = await openMessages(toolgate, { kind, script: DONE });
      const notes = { type: 'document', source: { type: 'text', data: 'Shelf 4' }, title: 'Stock notes' };
      const harmless = { ...MARK, thinking: { type: 'disabled' }, service_tier: 'auto', stop_sequences: [] };
      await scene.send({
        ...saying({ ...IMAGE, ...MARK }, PDF, notes),
        ...harmless,
        temperature: 0.25,
        betas: ['other-2'],
      });
      const { text, headers } = scene.model.requests[0]!;
      for (const piece of [IMAGE.source.data, PDF.source.data, 'Shelf 4', 'Stock notes', '0.25', '2000']) {
        expect(text).toContain(piece);
      }
      expect(text).not.toMatch(/cache_control|thinking|service_tier/);
      expect(headers['anthropic-beta']).toBeUndefined();
    },
  );

  it("bring Anthropic's redacted and withheld thinking and its stop sequence to the app", async () => {
    const blocks = [
      { type: 'redacted_thinking', data: 'opaque' },
      { type: 'thinking', thinking: '', signature: 'signed' },
    ];
    const stop = { stop_reason: 'stop_sequence', stop_sequence: 'END' };
    const usage = { input_tokens: 3, cache_creation_input_tokens: 5, cache_read_input_tokens: 7, output_tokens: 2 };
    const message = { id: 'msg_1', type: 'message', role: 'assistant', model: 'scripted', content: [], usage };
    const events = [
      event('message_start', { message }),
      event('content_block_start', { index: 0, content_block: blocks[0] }),
      event('content_block_stop', { index: 0 }),
      event('content_block_start', { index: 1, content_block: { type: 'thinking', thinking: '' } }),
      event('content_block_delta', { index: 1, delta: { type: 'signature_delta', signature: 'signed' } }),
      event('content_block_stop', { index: 1 }),
      event('message_delta', { delta: stop, usage: { output_tokens: 2 } }),
      event('message_stop'),
    ];
    const whole = JSON.stringify({ ...message, ...stop, content: blocks });
    const scene = await openMessages(toolgate, {
      kind: 'anthropic',
      script: ({ body }) =>
        body.stream ? { raw: events } : { raw: [whole], headers: { 'content-type': 'application/json' } },
    });
    for (const stream of [false, true]) {
      expect(await scene.send({ stream, stop_sequences: ['END'] })).toMatchObject({ content: blocks, ...stop, usage });
    }
  });

  it('bring no call from an answer that Anthropic says to discard', async () => {
    const content = [{ type: 'tool_use', id: 'toolu_1', name: 'depot__book', input: {} }];
    const stop = { stop_reason: 'schema_enforcement_failed' };
    const whole = JSON.stringify({ type: 'message', content, usage: { input_tokens: 1, output_tokens: 1 }, ...stop });
    const script = [{ raw: [whole], headers: { 'content-type': 'application/json' } }];
    const scene = await openMessages(toolgate, { kind: 'anthropic', script });
    expect(await scene.send()).toMatchObject({ ...stop, content: [] });
    expect(scene.server.calls).toEqual([]);
  });

  it('are refused by name if malformed or not built', async () => {
    const use = { type: 'tool_use', id: 'a', name: 'ask_user', input: {} };
    const removal = { type: 'tool_removal', tool: { type: 'tool_reference', name: 'depot__book' } };
    const after = (...content: object[]): object => ({ messages: followUp({ content }, 'And?') });
    await expectRefused(await openMessages(toolgate, { kind: 'anthropic' }), [
      ['max_tokens', { max_tokens: undefined }],
      ['messages', { messages: [] }],
      ['messages[0].role', { messages: [{ role: 'tool', content: '' }] }],
      ['messages[0].content', { messages: [{ role: 'user', content: 5 }] }],
      ['messages[0].content[0].type', saying({ type: 'container_upload' })],
      ['messages[0].content[0].source.type', saying({ type: 'image', source: { type: 'file', file_id: 'f' } })],
      ['messages[0].content[0].source.url', saying({ type: 'image', source: { type: 'url', url: 'cat.png' } })],
      ['messages[0].content[0].citations.enabled', saying({ ...PDF, citations: { enabled: true } })],
      ['messages[0].content[0].tool_use_id', saying({ type: 'tool_result', tool_use_id: 'a' })],
      ['messages[1].content[0]', after(use)],
      ['messages[1].content[1].id', after(use, use)],
      ['messages[1].content[0].id', after({ ...use, id: 'toolu_tg1_WyJh' })],
      ['system[0].type', { system: [IMAGE] }],
      ['metadata.user_id', { metadata: { user_id: 7 } }],
      ['container', { container: 'c' }],
      ['resumption.token', { resumption: { type: 'enabled', token: 't' } }],
      ['tools[0].type', { tools: [{ type: 'code_execution_20250825', name: 'code_execution' }] }],
      ['tools[0].input_schema', { tools: [{ name: 'ask_user' }] }],
      ['tools[0].mcp_server_name', { mcp_servers: undefined }],
      ['tools[1].mcp_server_name', { tools: [TOOLSET, TOOLSET] }],
      ['tools[0].allowed_callers', { tools: [{ ...ASK_USER, allowed_callers: ['code_execution_20250825'] }] }],
      ['messages[1].content[0].tool.name', { messages: [QUESTION, { role: 'system', content: [removal] }] }],
      ['mcp_servers[0].headers', { mcp_servers: [{ ...SERVER, headers: {} }] }],
      ['mcp_servers[0].authorization_token', { mcp_servers: [{ ...SERVER, authorization_token: 'a\nb' }] }],
      ['mcp_servers[1].name', { mcp_servers: [SERVER, SERVER] }],
      ['mcp_servers[1].url', { mcp_servers: [SERVER, { type: 'url', name: 'unknown' }] }],
      ['mcp_servers', { mcp_servers: Array(33).fill(SERVER) }],
      ['tool_choice', { tool_choice: { type: 'tool', name: 'teleport' } }],
    ]);
  });

  it('are refused by name if the provider cannot honour them', async () => {
    await expectRefused(await openMessages(toolgate, { kind: 'openai-responses' }), [
      ['inference_geo', { inference_geo: 'us' }],
      ['novelty', { novelty: 1 }],
      ['tools[0].novelty', { tools: [{ ...ASK_USER, novelty: 1 }] }],
      ['tools[0].type', { tools: [{ type: 'bash_20250124', name: 'bash' }] }],
      ['tools[0].type', { tools: [{ type: 'web_search_20250305', name: 'web_search' }] }],
      ['messages[1]', { messages: [QUESTION, { role: 'assistant', content: '{' }] }],
    ]);
  });
});

it("lists models with the fields that Anthropic's clients read", async () => {
  const { client } = await openMessages(toolgate);
  const listed = [];
  for await (const model of client.models.list()) listed.push(model);
  expect(listed).toMatchObject([{ type: 'model', id: 'scripted', display_name: 'scripted' }]);
});

describe('errors', () => {
  it("come in Anthropic's envelope, with their status while nothing is streamed", async () => {
    const scene = await openMessages(toolgate, { script: [{ status: 400, error: 'Too long.' }] });
    const failure = async (status: number, type: string, code: string, question: object): Promise<void> =>
      expect(await scene.failure({ stream: true, ...question })).toMatchObject({
        status,
        error: { type: 'error', error: { type, code } },
      });
    await expect(scene.client.withOptions({ apiKey: 'wrong' }).beta.messages.create(BODY as any)).rejects.toMatchObject(
      {
        status: 401,
        error: { type: 'error', error: { type: 'authentication_error', code: 'invalid_api_key' } },
      },
    );
    await failure(400, 'invalid_request_error', 'provider_error', {});
    const elsewhere = [{ ...SERVER, url: `${scene.server.url}/other` }];
    await failure(403, 'permission_error', 'source_denied', { mcp_servers: elsewhere });
    const broken = await openMessages(toolgate, { server: { status: 500 } });
    expect(await broken.failure({ stream: true })).toMatchObject({
      status: 424,
      requestID: expect.stringMatching(/^req_/),
      errorCode: 'discovery_failed',
    });
    const large = await scene.post(JSON.stringify({ ...BODY, ...MCP, system: 'x'.repeat(300_000) }));
    expect(await large.json()).toMatchObject({ type: 'error', error: { type: 'request_too_large' } });
  });

  it.each([
    [
      "This model's maximum context length is 8192 tokens. However, your messages resulted in 8545 tokens.",
      'prompt is too long',
    ],
    ['Your input exceeds the context window of this model.', 'prompt is too long'],
    ['The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).', 'prompt is too long'],
    ['the request exceeds the available context size, try increasing it', 'prompt is too long'],
    [
      "This model's maximum context length is 9000 tokens. However, you requested 11500 tokens (9500 in the messages, 2000 in the completion).",
      'prompt is too long',
    ],
    [
      "This model's maximum context length is 9000 tokens. However, you requested 9500 tokens (7500 in the messages, 2000 in the completion).",
      'input length and `max_tokens` exceed context limit: 7500 + 2000 > 9000',
    ],
    [
      "Requested token count exceeds the model's maximum context length of 9000 tokens. You requested a total of 9500 tokens: 7500 tokens from the input messages and 2000 tokens for the completion.",
      'input length and `max_tokens` exceed context limit: 7500 + 2000 > 9000',
    ],
  ])("say in Anthropic's words that a conversation does not fit: %s", async (error, words) => {
    const scene = await openMessages(toolgate, { script: [{ status: 400, error }] });
    expect(await scene.failure()).toMatchObject({ status: 400, error: { error: { message: `${words}. ${error}` } } });
  });

  it("make the SDK's tool runner do without a thread", async () => {
    const scene = await openMessages(toolgate, { script: thenEcho(calling('depot__peek'), calling('ask_user')) });
    const askUser = { ...ASK_USER, parse: (input: unknown) => input, run: () => 'Yes' };
    const body: any = { ...BODY, ...MCP, tools: [TOOLSET, askUser] };
    expect(lastText(await scene.client.beta.messages.toolRunner(body))).toBe('peek ok | Yes');
    expect(scene.server.calls).toHaveLength(1);
  });

  it('forbid a retry once a tool has run, and end a stream with an error event', async () => {
    const scene = await openMessages(toolgate, {
      script: [calling('depot__book'), { status: 400, error: 'Too long.' }],
    });
    expect((await scene.failure()).headers.get('x-should-retry')).toBe('false');
    expect(await scene.failure({ stream: true })).toMatchObject({
      status: undefined,
      error: { type: 'error', error: { code: 'provider_error', message: 'Too long.' } },
    });
  });
});
