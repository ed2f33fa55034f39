import type { Turn } from '@toolgate/conversation';
import { chatMessagesToTurns } from '..';
import { answered, called, connect, KINDS, picture, question, said } from '../providers.fixture';

describe('system messages', () => {
  const turns = [said('system', 'One.'), said('system', 'Two.'), ...question, said('system', 'Three.')];
  const template = { mock: { server: 'template' } } as const;

  it('of another dialect become one, first', async () => {
    const { warned, mock } = await connect([{}], { ...template, dialect: 'openai-responses' });
    expect((await warned(turns)).body.messages).toEqual([
      { role: 'system', content: 'One.\n\nTwo.\n\nThree.' },
      { role: 'user', content: 'How many are left?' },
    ]);
    expect(mock.requests).toHaveLength(1);
  });

  it('of a Chat Completions app become one when the template refuses them', async () => {
    const messages = ['system', 'developer', 'user', 'user'].map((role, n) => ({ role, content: `${n}` }));
    const { body } = await (await connect([{}], template)).warned(chatMessagesToTurns(messages));
    expect(body.messages).toEqual([
      { role: 'system', content: '0\n\n1' },
      { role: 'user', content: '2\n\n3' },
    ]);
  });

  it("reach Gemini's instruction from any place, but a Messages app's late one stays in its place", async () => {
    const hoisted = await (await connect([{}], { kind: 'google' })).warned(turns);
    expect(hoisted.body.systemInstruction.parts).toHaveLength(3);
    const inPlace = await (await connect([{}], { kind: 'google', dialect: 'anthropic' })).warned(turns);
    expect(inPlace.body.contents.at(-1)).toEqual({ role: 'user', parts: [{ text: 'Three.' }] });
  });

  it('and blocks that only Anthropic knows reach it as written', async () => {
    const late = { role: 'system', content: [], output_config: { effort: 'low' } };
    const block = { type: 'tool_reference', tool_name: 'a' };
    const { warned } = await connect([{}], { kind: 'anthropic', dialect: 'anthropic' });
    const sent = await warned([
      ...answered(called('c'), {
        content: [{ type: 'text', text: '', native: { dialect: 'anthropic', value: block } }],
      }),
      { role: 'system', parts: [], native: { dialect: 'anthropic', value: { ...late, content: 'Late.' } } },
    ]);
    expect(sent.body.messages[2].content[0].content).toEqual([block]);
    expect(sent.body.messages[3]).toEqual({ ...late, content: 'Late.' });
  });
});

it("shows a tool's image to a template whose roles must alternate", async () => {
  const { warned } = await connect([{}], { mock: { server: 'template' } });
  const { body } = await warned(answered(called('c'), picture));
  expect(body.messages.map(({ role }: Turn) => role)).toEqual(['user', 'assistant', 'tool', 'assistant', 'user']);
});

it.each(KINDS)('gives %s a history that it takes at once, whatever was in it', async (kind) => {
  const { ask, mock } = await connect([{}], { kind });
  await ask([
    { role: 'system', parts: [] },
    said('user', ''),
    said('assistant', ' \n'),
    ...answered(called('call_0', 'multi_tool_use.parallel')),
    ...answered(called('call_0')),
    ...answered(called('x'.repeat(90))),
    ...chatMessagesToTurns([{ role: 'assistant', content: 'Done.', tool_calls: [] }]),
    ...question,
  ]);
  expect(mock.requests).toMatchObject([{ results: ['3 left', '3 left', '3 left'] }]);
});

it.each(KINDS)('gives %s no half of a character', async (kind) => {
  const { ask, mock } = await connect([{}], { kind });
  await ask(answered(called('c'), { content: [{ type: 'text', text: 'cut \ud83d, whole 🙂, written \\ud83d' }] }));
  expect(mock.requests[0]?.results).toEqual(['cut \uFFFD, whole 🙂, written \\ud83d']);
});

it("joins the model's turns when Gemini wants a call to follow the user", async () => {
  const error = 'Please ensure that function call turn comes immediately after a user turn.';
  const { warned } = await connect(({ index }) => (index === 0 ? { status: 400, error } : {}), { kind: 'google' });
  const { body } = await warned([said('assistant', 'Hello.'), ...answered(called('c')).slice(1)]);
  expect(body.contents.map(({ role }: Turn) => role)).toEqual(['user', 'model', 'user']);
});
