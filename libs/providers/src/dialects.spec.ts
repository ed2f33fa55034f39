import { jest } from '@jest/globals';
import type { Turn } from '@toolgate/conversation';
import { chatMessagesToTurns, turnsToChatMessages } from '.';
import { providerProfile } from './provider-profile';
import { answered, connect, countTool, KINDS, question, type Setup } from './providers.fixture';

const call = { name: 'depot__count', arguments: { row: 1 } };
const SDK_KINDS = KINDS.filter((kind) => kind !== 'openai');

describe('fields of the same dialect', () => {
  it('reach a Chat Completions provider with unknown fields, tools and messages untouched', async () => {
    const custom = { type: 'custom', custom: { name: 'sql', format: { type: 'text' } } };
    const fields = {
      seed: 9007199254740995n,
      chat_template_kwargs: { think: false },
      stream_options: { include_obfuscation: false },
    };
    const messages = [
      { role: 'developer', content: 'Be brief.', name: 'ops' },
      { role: 'user', content: [{ type: 'video_url', video_url: {} }] },
    ];
    const tools = [{ name: 'sql', parameters: {}, native: { dialect: 'openai', value: custom } } as const];
    const { ask, mock } = await connect([{}], { stream: true, fields, tools, dialectOnly: ['chat_template_kwargs'] });
    await ask(chatMessagesToTurns(messages), { mode: 'required', names: ['sql'] });
    expect(mock.requests[0]?.body).toEqual({
      ...fields,
      ...{
        model: 'gpt-4o',
        messages,
        stream: true,
        tools: [custom],
        tool_choice: { type: 'custom', custom: { name: 'sql' } },
      },
      stream_options: { include_obfuscation: false, include_usage: true },
    });
  });

  it('reach Anthropic with headers and cache marks, but never its own MCP client', async () => {
    const fields = { max_tokens: 2000, thinking: { type: 'enabled', budget_tokens: 1024 }, novel: 1 };
    const options = { anthropic: { cacheControl: { type: 'ephemeral' } } };
    const { ask, mock } = await connect([{}], {
      kind: 'anthropic',
      dialect: 'anthropic',
      fields: { ...fields, mcp_servers: [] },
      settings: { maxOutputTokens: 2000, thinkingBudgetTokens: 1024, parallelToolCalls: false },
      headers: { 'anthropic-beta': 'one,two' },
      tools: [{ ...countTool, options }],
    });
    await ask([{ role: 'system', parts: [{ type: 'text', text: 'Rules', options }] }, ...question]);
    const marked = [{ cache_control: { type: 'ephemeral' } }];
    expect(mock.requests[0]?.body).toMatchObject({
      ...fields,
      system: marked,
      tools: marked,
      tool_choice: { disable_parallel_tool_use: true },
    });
    expect(mock.requests[0]?.body).not.toHaveProperty('mcp_servers');
    expect(mock.requests[0]?.headers['anthropic-beta']).toContain('one,two');
  });

  it('reach the Responses API, which is told to store nothing', async () => {
    const fields = { reasoning: { effort: 'low' }, store: true, previous_response_id: 'resp_1', include: ['x'] };
    const { ask, mock } = await connect([{}], {
      kind: 'openai-responses',
      dialect: 'openai-responses',
      model: 'my-deployment',
      fields,
    });
    await ask();
    expect(mock.requests[0]?.body).toMatchObject({
      reasoning: { effort: 'low' },
      store: false,
      include: ['x', 'reasoning.encrypted_content'],
    });
  });
});

describe('requests of another dialect', () => {
  const schema = { type: 'object', properties: { left: { type: 'integer' } } };
  const settings = {
    maxOutputTokens: 50,
    reasoningEffort: 'low',
    responseFormat: { type: 'json_schema', schema },
  } as const;

  it.each([
    [
      'openai',
      { max_tokens: 50, reasoning_effort: 'low', response_format: { json_schema: { name: 'response', schema } } },
    ],
    ['anthropic', { max_tokens: 50, output_config: { format: { schema } } }],
    [
      'google',
      {
        generationConfig: { maxOutputTokens: 50, thinkingConfig: { thinkingLevel: 'low' }, responseJsonSchema: schema },
      },
    ],
    [
      'openai-responses',
      { max_output_tokens: 50, reasoning: { effort: 'low' }, text: { format: { schema, strict: false } } },
    ],
  ] as const)('have their settings translated for %s', async (kind, expected) => {
    const foreign = { fields: { foreign: 1 }, headers: { 'x-foreign': '1' } };
    const { ask, mock } = await connect([{}], {
      kind,
      dialect: kind === 'openai' ? 'anthropic' : 'openai',
      settings,
      ...foreign,
    });
    await ask();
    expect(mock.requests[0]?.body).toMatchObject(expected);
    expect(mock.requests[0]?.text + Object.keys(mock.requests[0]?.headers ?? {}).join()).not.toContain('foreign');
  });

  it.each<[string, Setup]>([
    ['logit_bias', { kind: 'google', dialectOnly: ['logit_bias'] }],
    ['container', { dialect: 'anthropic', dialectOnly: ['container'] }],
    [
      'response_format',
      {
        kind: 'anthropic',
        settings: { responseFormat: { type: 'json' } },
        fieldNames: { responseFormat: 'response_format' },
      },
    ],
    ['tool_choice', { kind: 'anthropic', model: 'claude-fable-5-1' }],
    ['model', { kind: 'google', model: 'x/../../files?' }],
    [
      'tools',
      {
        kind: 'google',
        tools: [{ name: 'sql', parameters: {}, native: { dialect: 'openai', value: { type: 'custom' } } }],
      },
    ],
  ])('are refused for %s before anything is sent', async (param, setup) => {
    const { ask, mock } = await connect([{}], setup);
    await expect(ask(question, { mode: 'required' })).rejects.toMatchObject({ status: 400, param });
    expect(mock.requests).toEqual([]);
  });

  it.each(SDK_KINDS)('are not refused by %s for a setting at its default', async (kind) => {
    const settings = { temperature: 1, topP: 1, presencePenalty: 0, frequencyPenalty: 0, stop: [] };
    expect((await (await connect([{}], { kind, settings })).ask()).finish).toBe('stop');
  });

  it.each(SDK_KINDS)('are refused by %s for content that would be lost', async (kind) => {
    const { ask, mock } = await connect([{}], { kind });
    for (const message of [
      { role: 'user', content: [{ type: 'file', file: { file_id: 'f' } }] },
      { role: 'user', content: [{ type: 'image_url', image_url: { url: 'no url' } }] },
      { role: 'function', content: 'x' },
      { role: 'tool', tool_call_id: 'nobody', content: 'x' },
    ]) {
      await expect(ask(chatMessagesToTurns([message]))).rejects.toMatchObject({ status: 400, param: 'messages' });
    }
    expect(mock.requests).toEqual([]);
  });

  it.each(KINDS)('hand %s the URL of an image without fetching it or logging', async (kind) => {
    const warn = jest.spyOn(console, 'warn');
    const { ask, mock } = await connect([{}], { kind, model: 'unheard-of' });
    const url = `${mock.url}/missing.png`;
    await ask([{ role: 'user', parts: [{ type: 'file', mediaType: 'image/*', source: { url } }] }]);
    expect(mock.requests[0]?.text).toContain(url);
    expect(warn).not.toHaveBeenCalled();
    warn.mockRestore();
  });

  it.each(KINDS)("let %s continue any other provider's history", async (kind) => {
    for (const other of KINDS) {
      const origin = await connect(
        [{ reasoning: 'Hm.', text: 'Looking.', calls: [{ ...call, id: 'functions.count:0' }] }],
        { kind: other },
      );
      const { ask, mock } = await connect([{}], { kind });
      await ask(answered((await origin.ask()).turn));
      expect(mock.requests[0]?.results).toEqual(['3 left']);
    }
  });

  it("keep Gemini's signature in the messages that an app stores", async () => {
    const { ask } = await connect([{ reasoning: 'Hm.', calls: [call] }, { text: 'Three.' }], { kind: 'google' });
    const stored = turnsToChatMessages(answered((await ask()).turn));
    expect((await ask(chatMessagesToTurns(stored))).finish).toBe('stop');
  });
});

describe('options', () => {
  const profile = (base_url: string, options = {}) =>
    providerProfile({ name: 'p', kind: 'openai', base_url, api_key: null, models: [], options });

  it('have defaults for well-known hosts, which an operator can override', () => {
    expect(profile('https://api.openai.com/v1')).toMatchObject({
      max_tools: 128,
      max_tokens_field: 'max_completion_tokens',
    });
    expect(profile('https://team.openai.azure.com/openai/v1').api_key_header).toBe('api-key');
    expect(profile('https://generativelanguage.googleapis.com/v1beta/openai')).toMatchObject({
      schema_profile: 'gemini',
      empty_properties: false,
    });
    expect(profile('https://api.deepseek.com', { images: true })).toMatchObject({
      reasoning_content: true,
      images: true,
    });
  });

  it('put reasoning_content on every assistant message, and cut descriptions between characters', async () => {
    const tools = [{ ...countTool, description: 'abc🙂def' }];
    const { ask, mock } = await connect([{}], {
      tools,
      options: { reasoning_content: true, max_description_length: 5 },
    });
    const earlier: Turn[] = chatMessagesToTurns([{ role: 'assistant', content: 'Hi' }]);
    await ask([...earlier, ...question]);
    expect(mock.requests[0]?.body.messages[0]).toEqual({ role: 'assistant', content: 'Hi', reasoning_content: '' });
    expect(mock.requests[0]?.body.tools[0].function.description).toBe('abc…');
  });
});
