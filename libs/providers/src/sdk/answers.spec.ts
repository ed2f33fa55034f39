import { messageStartOf, refusalOf, textOf, type Delta } from '@toolgate/conversation';
import { chatMessagesToTurns, turnsToChatMessages } from '..';
import { answered, connect, countTool, question, type Setup } from '../providers.fixture';

const streamed = (deltas: Delta[]) => deltas.map((delta) => (delta.type === 'text' ? delta.text : '')).join('');

describe.each([false, true])('with stream %s', (stream) => {
  const step = { commentary: 'Thinking aloud.', text: '{"a":1}' };
  const kind = 'openai-responses';

  it('each message keeps its phase, and starts a paragraph for a Chat Completions app', async () => {
    const { ask, deltas } = await connect([step], { kind, stream });
    const { turn } = await ask();
    const phases = [{ phase: 'commentary' }, { phase: 'final_answer' }];
    expect(turn.parts.map(messageStartOf)).toEqual(phases);
    expect(textOf(turn.parts)).toBe('Thinking aloud.\n\n{"a":1}');
    if (stream) expect(streamed(deltas)).toBe(textOf(turn.parts));
    if (stream) expect(deltas.flatMap((delta: any) => delta.opens ?? [])).toEqual(phases);
  });

  it('commentary stays out of a structured answer, and goes back to the model', async () => {
    const { ask, deltas, mock } = await connect([{ ...step, calls: [{ name: countTool.name }] }, {}], {
      ...{ kind, stream },
      settings: { responseFormat: { type: 'json' } },
    });
    const { turn } = await ask();
    expect([textOf(turn.parts), streamed(deltas)]).toEqual(['{"a":1}', stream ? '{"a":1}' : '']);
    await ask(answered(turn));
    expect(mock.requests[1]?.body.input[1]).toMatchObject({
      phase: 'commentary',
      content: [{ text: step.commentary }],
    });
  });

  it.each(['openai-responses', 'anthropic'] as const)('a refusal of %s is a refusal, and not text', async (kind) => {
    const { ask, deltas } = await connect([{ refusal: 'I cannot.' }], { kind, stream });
    const { turn, native } = await ask();
    expect([refusalOf(turn), textOf(turn.parts)]).toEqual(['I cannot.', '']);
    expect(turnsToChatMessages([turn])).toEqual([{ role: 'assistant', content: null, refusal: 'I cannot.' }]);
    expect(deltas.map((delta: any) => delta.native.value.delta)).toEqual(stream ? [{ refusal: 'I cannot.' }] : []);
    if (kind === 'anthropic') expect(native?.value.stop_details).toMatchObject({ category: 'cyber' });
  });
});

describe("Anthropic's prompt cache", () => {
  const mark = { type: 'ephemeral' };
  const marked = chatMessagesToTurns([{ role: 'user', content: [{ type: 'text', text: 'Hi', cache_control: mark }] }]);

  it('is asked for when tools are offered', async () => {
    const { body } = await (await connect([{}], { kind: 'anthropic' })).warned();
    expect(body).toMatchObject({ cache_control: mark, tools: [{ cache_control: mark }] });
  });

  it.each<[string, Setup, number]>([
    ['there are no tools', { tools: [] }, 0],
    ['the app speaks Messages', { dialect: 'anthropic' }, 0],
    ['the app has set a mark', {}, 1],
  ])('is left alone when %s', async (_when, setup, marks) => {
    const { ask, mock } = await connect([{}], { kind: 'anthropic', ...setup });
    await ask(marks > 0 ? marked : question);
    expect(mock.requests[0]?.text.split('cache_control')).toHaveLength(marks + 1);
  });
});
