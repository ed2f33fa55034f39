import { textOf, type Turn } from '@toolgate/conversation';
import type { ReceivedRequest } from '@toolgate/testing';
import { chatMessagesToTurns } from '..';
import { answered, called, connect, countTool, picture, question, said, type Setup } from '../providers.fixture';

/** A server that refuses, in these words, any request that matches. */
const refusing =
  (pattern: RegExp, error: string, status = 400) =>
  ({ text }: ReceivedRequest) =>
    pattern.test(text) ? { status, error } : { text: 'Fine.' };
const stored = (assistant: object, result = '3 left'): Turn[] =>
  chatMessagesToTurns([
    { role: 'user', content: [{ type: 'text', text: 'Count.' }] },
    {
      ...{ role: 'assistant', content: null, ...assistant },
      tool_calls: [{ id: 'c'.repeat(50), type: 'function', function: { name: countTool.name, arguments: '{}' } }],
    },
    { role: 'tool', tool_call_id: 'c'.repeat(50), content: result },
  ]);
const foreign = { dialect: 'openai-responses' } as const;

// prettier-ignore
it.each<[string, RegExp, Setup, Turn[]?]>([
  ['json: unknown field "stream_options"', /stream_options/, { stream: true }],
  ["messages.1.assistant.reasoning_content: property is unsupported", /reasoning_content/, {}, stored({ reasoning_content: 'Hm' })],
  ["'messages.1' : property 'annotations' is unsupported", /annotations/, {}, stored({ annotations: [] })],
  ['thinking is enabled but reasoning_content is missing in assistant tool call message', /^(?!.*reasoning_content)/, {}, stored({})],
  ['Function call is missing a thought_signature in functionCall parts.', /^(?!.*skip_thought_signature_validator)/, {}, stored({})],
  ["Invalid 'messages[1].tool_calls[0].id': string too long.", /c{41}/, {}, stored({})],
  ['messages: text content blocks must be non-empty', /"content":""/, {}, stored({ content: '' }, '')],
  ['messages.1.content: Input should be a valid string', /"content":(null|\[)/, {}, stored({})],
  ['System role not supported', /"system"/, {}, [said('system', 'Be brief.'), ...question]],
  ["Unsupported parameter: 'max_tokens' is not supported with this model.", /"max_tokens"/, { ...foreign, settings: { maxOutputTokens: 9 } }],
  ['Encrypted content is not supported with this model.', /encrypted_content/, { kind: 'openai-responses', model: 'mine' }],
  ['cache_control: Extra inputs are not permitted', /cache_control/, { kind: 'anthropic' }],
])('is answered, losing nothing and only once refused: %s', async (...[error, pattern, setup, turns]) => {
  const { warned, mock } = await connect(refusing(pattern, error), setup);
  for (const requests of [2, 3]) {
    const { round, warnings } = await warned(turns);
    expect([textOf(round.turn.parts), warnings, mock.requests.length]).toEqual(['Fine.', [], requests]);
  }
});

const own = (field: string, name: string, value: number | string): Setup => ({
  fields: { [field]: value },
  settings: { [name]: value },
  fieldNames: { [name]: field },
});

// prettier-ignore
it.each<[string, RegExp, Setup, string, Turn[]?]>([
  ["Unsupported value: 'temperature' does not support 0.2 with this model.", /temperature/, own('temperature', 'temperature', 0.2), "'temperature' was dropped"],
  ['Unrecognized request argument supplied: verbosity', /verbosity/, { ...foreign, settings: { verbosity: 'low' } }, "'verbosity' was dropped"],
  ["Unsupported value: 'reasoning_effort' does not support 'minimal'.", /^(?!.*effort":"low")/, own('reasoning_effort', 'reasoningEffort', 'minimal'), "became 'low'"],
  ['"llama3" does not support thinking', /effort/, { ...foreign, settings: { reasoningEffort: 'low' } }, "'reasoningEffort' was dropped"],
  ['max_tokens is too large: 64000. This model supports at most 16384.', /64000/, own('max_tokens', 'maxOutputTokens', 64_000), "above this model's own limit"],
  ["store: property 'store' is unsupported", /store/, { fields: { store: true }, dialectHints: ['store'] }, "'store' was dropped"],
  ['llama is not a multimodal model', /image_url/, {}, "refused a tool's image", answered(called('c'), picture)],
  ['The encrypted content gAAA could not be verified.', /gAAA/, { kind: 'openai-responses' }, 'earlier reasoning was left out', [
    ...question, { role: 'assistant', parts: [{ type: 'reasoning', text: '', options: { openai: { reasoningEncryptedContent: 'gAAA' } } }] }, ...question,
  ]],
])('is answered with a warning: %s', async (...[error, pattern, setup, warning, turns]) => {
  const { round, warnings } = await (await connect(refusing(pattern, error), setup)).warned(turns);
  expect([textOf(round.turn.parts), warnings]).toEqual(['Fine.', [expect.stringContaining(warning)]]);
});

it("passes on a refusal of the app's own mistake, and learns nothing from a remedy that fails", async () => {
  const mistake = "Invalid 'temperature': decimal above maximum value.";
  const { ask, mock } = await connect([{ status: 400, error: mistake }], {
    ...own('temperature', 'temperature', 9),
    stream: true,
  });
  await expect(ask()).rejects.toMatchObject({ status: 400, message: mistake });
  expect(mock.requests).toHaveLength(1);

  mock.setScript([{ status: 400, error: 'Unknown field: my_stream_options' }]);
  await expect(ask()).rejects.toMatchObject({ status: 400 });
  expect(mock.requests.map(({ text }) => text.includes('stream_options'))).toEqual([true, false]);
  mock.setScript([{}]);
  expect((await ask()).usage).toBeDefined();
});

it('offers only the chosen tool to a server that takes no name in a tool choice', async () => {
  const error = "Invalid tool_choice type: 'object'. Supported string values: none, auto, required";
  const tools = [{ ...countTool, name: 'other' }, countTool];
  const { ask, mock } = await connect(refusing(/"tool_choice":\{/, error), { tools });
  await ask(question, { mode: 'required', names: [countTool.name] });
  expect(mock.requests[1]).toMatchObject({ tools: [countTool.name], body: { tool_choice: 'required' } });
});

it('does not ask again once text has been given out', async () => {
  const step = { text: 'Half', fault: 'error-event', error: 'unknown field stream_options' } as const;
  const { ask, mock } = await connect([step], { stream: true });
  await expect(ask()).rejects.toThrow('stream_options');
  expect(mock.requests).toHaveLength(1);
});

it('simplifies a schema that the provider refuses, and else leaves out only its tool', async () => {
  const parameters = { type: 'object', properties: { to: { type: 'string', pattern: '\\d+' } } };
  const tools = [countTool, { name: 'kb__send', source: 'kb', parameters }];
  const error = "Invalid schema for function 'kb__send': no.";
  const { warned, mock } = await connect(refusing(/"pattern"/, error), { tools });
  expect((await warned()).body.tools[1].function.parameters.properties.to).toEqual({
    type: 'string',
    description: 'It must match \\d+',
  });
  mock.setScript(refusing(/kb__send/, error));
  expect((await warned()).warnings.at(-1)).toContain("'kb__send' of 'kb' is left out");
  expect(mock.requests.at(-1)?.tools).toEqual([countTool.name]);
});

it.each([false, true])(
  'asks apart for tools and for JSON when a model refuses both, with stream %s',
  async (stream) => {
    const { ask, mock, deltas } = await connect(({ tools }) => ({ text: tools.length > 0 ? 'Prose.' : '{"left":3}' }), {
      ...{ kind: 'google', model: 'gemini-2.5-flash', stream },
      settings: { responseFormat: { type: 'json' } },
    });
    const { turn, usage } = await ask();
    expect([textOf(turn.parts), usage?.inputTokens]).toEqual(['{"left":3}', 20]);
    expect(deltas).toEqual(stream ? [{ type: 'text', text: '{"left":3}' }] : []);
    mock.setScript([{ calls: [{ name: countTool.name }] }]);
    expect([(await ask()).finish, mock.requests.length]).toEqual(['tool-calls', 1]);
  },
);

it('leaves out the thinking that a changed prompt has made invalid, and keeps what follows', async () => {
  const step = { reasoning: 'Hm.', calls: [{ name: countTool.name }] };
  const { ask, open, mock } = await connect([step], { kind: 'anthropic', mock: { server: 'anthropic' } });
  const turns = [said('system', 'A new rule.'), ...answered((await ask()).turn)];
  const model = open();
  const second = await model.round({ turns, toolChoice: undefined });
  expect(second.warnings).toEqual([expect.stringContaining('earlier reasoning was left out')]);
  await model.round({ turns: [...turns, ...answered(second.turn).slice(1)], toolChoice: undefined });
  expect(mock.requests.map(({ text, refusal }) => [text.split('"signature"').length - 1, refusal !== null])).toEqual([
    [0, false],
    [1, true],
    [0, false],
    [1, false],
  ]);
});
