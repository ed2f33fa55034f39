import { callsOf } from '@toolgate/conversation';
import { chatMessagesToTurns } from '.';
import { answered, called, connect, countTool, KEY, picture, question, said, type Setup } from './providers.fixture';

const script = [{ reasoning: 'Hm.', calls: [{ name: countTool.name }] }, { text: 'Three.' }];
const paths = (mock: { requests: { path: string }[] }) => mock.requests.map(({ path }) => path);

describe("kind openai on OpenAI's and Azure's hosts", () => {
  const openAi = { at: 'api.openai.com/v1', model: 'gpt-5.6', mock: { server: 'openai' } } as const;

  it.each([
    ['api.openai.com/v1', '/v1/responses', 'gpt-5.6'],
    ['team.openai.azure.com/openai/v1', '/openai/v1/responses', 'gpt-5.6'],
    ['team.services.ai.azure.com/openai/v1/', '/openai/v1/responses', 'gpt-5.6'],
    ['team.openai.azure.com/openai/deployments/mine?api-version=2024-10-21', '/openai/v1/responses', 'mine'],
  ])('sends rounds with tools for %s to %s', async (at, path, model) => {
    const { ask, mock } = await connect(script, { ...openAi, at });
    expect((await ask(answered((await ask()).turn))).finish).toBe('stop');
    expect(mock.requests).toMatchObject([{ path, body: { model } }, { path }]);
    expect(mock.requests[0]?.headers['api-key']).toBe(at.includes('azure') ? KEY : undefined);
  });

  it.each<[string, Setup, object?]>([
    ['no tools', { tools: [] }],
    ['a seed', { settings: { seed: 1 } }],
    ['a field that only it has', { dialectOnly: ['logit_bias'] }],
    ['a stored file', {}, { type: 'file', file: { file_id: 'f' } }],
  ])('keeps to Chat Completions for %s', async (_what, setup, part = { type: 'text', text: 'Hi' }) => {
    const { ask, mock } = await connect([{}], { ...openAi, model: 'gpt-4o', ...setup });
    await ask(chatMessagesToTurns([{ role: 'user', content: [part as never] }]));
    expect(paths(mock)).toEqual(['/v1/chat/completions']);
  });

  it('goes back to Chat Completions for a model that has no Responses API', async () => {
    const { ask, mock } = await connect(({ path }) => (path.includes('responses') ? { status: 404 } : {}), {
      ...{ ...openAi, model: 'llama' },
    });
    await ask();
    await ask();
    expect(paths(mock)).toEqual(['/v1/responses', '/v1/chat/completions', '/v1/chat/completions']);
  });

  it('follows the advice to use Responses on any host, and then drops a seed', async () => {
    const { warned, mock } = await connect([{}], { ...openAi, at: undefined, settings: { seed: 1 } });
    expect((await warned()).warnings).toEqual([expect.stringContaining("'seed' was dropped")]);
    expect(paths(mock)).toEqual(['/v1/chat/completions', '/v1/responses']);
  });
});

describe('Mistral', () => {
  const setup: Setup = {
    ...{ dialect: 'openai-responses', stream: true, mock: { server: 'mistral' } },
    settings: { promptCacheKey: 'k' },
  };
  const turns = [
    ...answered(called('call_from_elsewhere'), picture),
    ...chatMessagesToTurns([{ role: 'assistant', content: '', refusal: null, reasoning_content: 'Hm.' }]),
    ...answered(called('call_from_elsewhere')),
    said('system', 'Be brief.'),
    ...question,
  ];

  it('is refused nothing on its own host', async () => {
    const { warned, mock } = await connect([{}], { ...setup, at: 'api.mistral.ai/v1', settings: { seed: 7 } });
    const { body } = await warned(turns);
    expect(mock.requests).toHaveLength(1);
    expect(body.random_seed).toBe(7);
    expect(mock.requests[0]?.text).toContain('data:image/png');
    expect(mock.requests[0]?.results).toHaveLength(2);
  });

  it('answers behind a proxy too, and at once from the second request on', async () => {
    const { ask, mock } = await connect([{}], setup);
    await ask(turns);
    mock.setScript([{}]);
    await ask(turns);
    expect(mock.requests).toHaveLength(1);
  });
});

describe("Gemini's compatible API", () => {
  it('gets back a signature that another dialect carried, and a placeholder for none', async () => {
    const { warned } = await connect([{}], { at: 'generativelanguage.googleapis.com/v1' });
    const options = { google: { thoughtSignature: 'sig' } };
    const signed = { role: 'assistant', parts: callsOf(called('a')).map((call) => ({ ...call, options })) } as const;
    const { body } = await warned([...answered(signed), ...answered(called('b'))]);
    expect([1, 4].map((at) => body.messages[at].tool_calls[0].extra_content.google.thought_signature)).toEqual([
      'sig',
      'skip_thought_signature_validator',
    ]);
  });
});
