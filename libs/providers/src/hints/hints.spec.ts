import { textOf, type ModelSettings } from '@toolgate/conversation';
import { connect, countTool, KINDS, question, type Setup } from '../providers.fixture';

const dropped = (...names: string[]) => names.map((name) => `'${name}' was dropped: this model does not take it.`);
const from = (kind: Setup['kind']): Setup => ({ kind, dialect: kind === 'openai' ? 'openai-responses' : 'openai' });

describe('a hint', () => {
  const settings = { verbosity: 'low', serviceTier: 'default', promptCacheKey: 'k', safetyIdentifier: 'u' };
  const both = { service_tier: 'default', prompt_cache_key: 'k', safety_identifier: 'u' };

  it.each<[Setup['kind'], object, string[]]>([
    ['openai', { ...both, verbosity: 'low' }, []],
    ['openai-responses', { ...both, text: { verbosity: 'low' } }, []],
    ['anthropic', { service_tier: 'standard_only', metadata: { user_id: 'u' } }, ['verbosity', 'promptCacheKey']],
    ['google', { serviceTier: 'standard' }, ['verbosity', 'promptCacheKey']],
  ])('is translated for %s, or else dropped with a warning', async (kind, sent, lost) => {
    const { body, warnings } = await (await connect([{}], { ...from(kind), settings })).warned();
    expect(body).toMatchObject(sent);
    expect(warnings).toEqual(dropped(...lost));
  });

  it.each<[Setup['kind'], string, ModelSettings]>([
    ['openai', 'm', { topK: 3 }],
    ['openai-responses', 'gpt-5', { temperature: 0.5 }],
    ['openai-responses', 'gpt-4o', { reasoningEffort: 'low' }],
    ['openai-responses', 'gpt-4o', { verbosity: 'low' }],
    ['anthropic', 'claude-opus-5', { temperature: 0.5 }],
    ['anthropic', 'claude-opus-5', { seed: 7 }],
    ['anthropic', 'claude-3-5-haiku', { reasoningEffort: 'low' }],
    ['google', 'gemini-2.5-pro', { presencePenalty: 1 }],
    ['google', 'gemini-2.0-flash', { reasoningEffort: 'low' }],
    ['google', 'gemini-3-pro', { parallelToolCalls: false }],
  ])('that %s lacks for %s is not sent: %j', async (kind, model, settings) => {
    const { warned, mock } = await connect([{}], { ...from(kind), model, settings });
    expect((await warned()).warnings).toEqual(dropped(...Object.keys(settings)));
    expect(mock.requests).toHaveLength(1);
    expect(mock.requests[0]?.text).not.toMatch(/top_k|temperature|effort|verbosity|seed|penalty|thinking|parallel/i);
  });

  it.each(KINDS)('that changes nothing passes %s silently', async (kind) => {
    const settings = { temperature: 1, verbosity: 'medium', serviceTier: 'auto', parallelToolCalls: true };
    expect((await (await connect([{}], { ...from(kind), settings })).warned()).warnings).toEqual([]);
  });

  it("that only the app's dialect has is dropped elsewhere, and so is a hosted tool", async () => {
    const native = { dialect: 'openai-responses', value: { type: 'web_search' } } as const;
    const { warned } = await connect([{}], {
      ...{ dialect: 'openai-responses', dialectHints: ['reasoning.context'], droppedHints: ['stream_options'] },
      tools: [countTool, { name: 'web_search', parameters: {}, hosted: true, native }],
    });
    const { body, warnings } = await warned();
    expect(body.tools).toHaveLength(1);
    expect(warnings).toEqual([
      expect.stringContaining("'web_search' is left out"),
      ...dropped('stream_options', 'reasoning.context'),
    ]);
  });

  it("takes the form that the Responses API needs: Claude Code's user id, budget and limit", async () => {
    const settings = { safetyIdentifier: 'u'.repeat(150), thinkingBudgetTokens: 31_999, maxOutputTokens: 1 };
    const { body } = await (await connect([{}], { kind: 'openai-responses', dialect: 'anthropic', settings })).warned();
    expect(body).toMatchObject({ max_output_tokens: 16, reasoning: { effort: 'high' } });
    expect(body.safety_identifier).toMatch(/^\w{64}$/);
  });
});

describe('a reasoning effort', () => {
  it.each([
    ['claude-sonnet-4-5', 'medium', { thinking: { type: 'enabled', budget_tokens: 8192 }, max_tokens: 20_000 }],
    ['claude-sonnet-4-20250514', 'max', { thinking: { budget_tokens: 10_000 }, max_tokens: 20_000 }],
    ['claude-opus-4-5', 'max', { output_config: { effort: 'high' } }],
    ['claude-opus-4-6', 'xhigh', { output_config: { effort: 'high' } }],
    ['claude-opus-5', 'minimal', { output_config: { effort: 'low' } }],
    ['claude-opus-5', 'none', { thinking: { type: 'disabled' } }],
    ['gemini-2.5-flash', 'medium', { thinkingBudget: 8192 }],
    ['gemini-2.5-flash', 'max', { thinkingBudget: 24_576 }],
    ['gemini-2.5-flash', 'none', { thinkingBudget: 0 }],
    ['gemini-2.5-pro', 'none', { thinkingBudget: 128 }],
    ['gemini-3-pro', 'none', { thinkingLevel: 'low' }],
    ['gemini-3-pro', 'medium', { thinkingLevel: 'high' }],
    ['gemini-3-flash', 'minimal', { thinkingLevel: 'minimal' }],
  ])('takes the form of %s for %s', async (model, reasoningEffort, expected) => {
    const kind = model.startsWith('claude') ? 'anthropic' : 'google';
    const { warned } = await connect([{}], { kind, model, settings: { reasoningEffort, maxOutputTokens: 20_000 } });
    const { body, warnings } = await warned();
    expect(body.generationConfig?.thinkingConfig ?? body).toMatchObject(expected);
    expect(warnings).toEqual([]);
  });

  it('gives way to a forced tool, which a budget excludes', async () => {
    const { warned } = await connect([{}], { kind: 'anthropic', settings: { reasoningEffort: 'low' } });
    const { body, warnings } = await warned(question, { mode: 'required' });
    expect([body.tool_choice.type, body.thinking, warnings]).toEqual(['any', undefined, dropped('reasoningEffort')]);
  });
});

it.each([false, true])('meets a stop sequence over the Responses API, with stream %s', async (stream) => {
  const step = { text: ['<block>no</bl', 'ock> and more'], calls: [{ name: countTool.name }] };
  const { ask, deltas } = await connect([step], { kind: 'openai-responses', stream, settings: { stop: ['</block>'] } });
  const { turn, finish, native } = await ask();
  expect([turn.parts.length, textOf(turn.parts), finish]).toEqual([1, '<block>no', 'stop']);
  expect(native?.value.stop_sequence).toBe('</block>');
  expect(deltas.map((delta: any) => delta.text).join('')).toBe(stream ? '<block>no' : '');
});
