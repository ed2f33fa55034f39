import { callsOf, textOf } from '@toolgate/conversation';
import { stringifyJson, type JsonObject } from '@toolgate/exact-json';
import fc from 'fast-check';
import { turnsToChatMessages } from '..';
import { answered, connect, KINDS } from '../providers.fixture';
import { completionToRound } from './completion-to-round';
import { readChatStream } from './read-chat-stream';

const chunk = (delta: JsonObject, finish_reason: string | null = null) =>
  `data: ${stringifyJson({ id: 'c', model: 'm', choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
const fragment = (
  index: number | undefined,
  id: string | undefined,
  name: string | undefined,
  text?: string | JsonObject | null,
) => chunk({ tool_calls: [{ index, id, function: { name, arguments: text } }] });
const END = [chunk({}, 'stop'), 'data: [DONE]\n\n'];
const _ = undefined;

describe('calls in a stream', () => {
  it.each<[string, string[], string[]]>([
    [
      'with no index',
      [fragment(_, 'p', 'a', '{"x"'), fragment(_, _, _, ':1}'), fragment(_, 'q', 'b', '{}')],
      ['a {"x":1}', 'b {}'],
    ],
    [
      'with no index, interleaved by id',
      [fragment(_, 'p', 'a', '{'), fragment(_, 'q', 'b', '{}'), fragment(_, 'p', _, '}')],
      ['a {}', 'b {}'],
    ],
    [
      'with one index for all',
      [
        fragment(0, 'p', 'a', '{}'),
        fragment(0, 'q', 'a', '{"x"'),
        fragment(0, '', _, ':'),
        fragment(0, 'q', 'a', '2}'),
      ],
      ['a {}', 'a {"x":2}'],
    ],
    [
      'when interleaved by index',
      [fragment(3, 'p', 'a', '{'), fragment(7, 'q', 'b', '{'), fragment(3, _, _, '}'), fragment(7, _, _, '}')],
      ['a {}', 'b {}'],
    ],
    [
      'with no id and no index',
      [fragment(_, '', 'a', '{"x":1}'), fragment(_, '', 'a', '{"x":2}'), fragment(_, _, 'b')],
      ['a {"x":1}', 'a {"x":2}', 'b {}'],
    ],
    ['with no id and no arguments', [fragment(_, _, 'a', ''), fragment(_, _, 'b', '')], ['a {}', 'b {}']],
    [
      'with a name that repeats or comes in pieces',
      [fragment(0, 'p', 'dep'), fragment(0, _, 'ot', '{'), fragment(0, _, 'depot', '}')],
      ['depot {}'],
    ],
    [
      'with empty, null or object arguments',
      [fragment(0, 'p', 'a', ''), fragment(1, 'q', 'b', null), fragment(2, 'r', 'c', { n: 9007199254740995n })],
      ['a {}', 'b {}', 'c {"n":9007199254740995}'],
    ],
    ['with arguments that are cut off', [fragment(0, 'p', 'a', '{"note":"hal')], ['a {"note":"hal']],
    ['when sent twice', [fragment(0, 'p', 'a', '{}'), fragment(0, 'p', 'a', '{}')], ['a {}']],
  ])('are gathered %s, and go back as valid history', async (_title, raw, expected) => {
    const { ask, deltas } = await connect([{ raw: [...raw, ...END] }, {}], { stream: true });
    const { turn, finish } = await ask();
    expect([finish, deltas]).toEqual(['tool-calls', []]);
    expect(callsOf(turn).map((call) => `${call.name} ${call.arguments}`)).toEqual(expected);
    expect((await ask(answered(turn))).finish).toBe('stop');
  });
});

it('sends the message back with the unknown fields gathered from its deltas', async () => {
  const extra_content = { google: { thought_signature: 'sig' } };
  const raw = [
    chunk({
      role: 'assistant',
      reasoning: 'ha',
      channel: 'final',
      reasoning_details: [{ type: 'reasoning.text', index: 0, text: 'ha' }],
    }),
    chunk({
      role: 'assistant',
      reasoning: 'ha',
      channel: 'final',
      reasoning_details: [{ type: 'reasoning.text', index: 0, text: 'ha', signature: 's' }],
    }),
    'data: {"choices":[{"delta":{"__proto__":{"polluted":"yes"}}}]}\n\n',
    chunk({ reasoning: null, tool_calls: [{ index: 0, id: 'p', function: { name: 'a' }, extra_content }] }),
    chunk({ tool_calls: [{ index: 0, function: { arguments: '{}' }, extra_content }] }),
  ];
  const { ask, mock } = await connect([{ raw: [...raw, ...END] }, {}], { stream: true });
  await ask(answered((await ask()).turn));
  expect(mock.requests[1]?.body.messages[1]).toEqual({
    ...{ role: 'assistant', content: null, reasoning: 'haha', channel: 'final' },
    reasoning_details: [{ type: 'reasoning.text', index: 0, text: 'haha', signature: 's' }],
    tool_calls: [{ id: 'p', type: 'function', function: { name: 'a', arguments: '{}' }, extra_content }],
  });
  expect({}).not.toHaveProperty('polluted');
});

it('gives one delta a chunk, with its choice less calls and finish reason', async () => {
  const both = { content: 'Hi', reasoning_content: 'Hm' };
  const raw = [
    chunk({ role: 'assistant', content: '' }),
    chunk({ refusal: 'No' }),
    chunk({ ...both, tool_calls: [] }, 'stop'),
  ];
  const { ask, deltas } = await connect([{ raw }], { stream: true });
  await ask();
  expect(deltas).toEqual([
    { type: 'other', native: { dialect: 'openai', value: { index: 0, delta: { refusal: 'No' } } } },
    { type: 'text', text: 'Hi', native: { dialect: 'openai', value: { index: 0, delta: both } } },
  ]);
});

it.each([
  ['Mistral', (text: string) => ({ type: 'thinking', thinking: [{ type: 'text', text }] })],
  ['Databricks', (text: string) => ({ type: 'reasoning', summary: [{ type: 'summary_text', text }] })],
  ['a proxy for Claude', (thinking: string) => ({ type: 'thinking', thinking })],
])('tells text from the thinking that %s puts in a list, and gives the list back', async (_who, thought) => {
  const contents = [[thought('Two ')], [thought('rows.'), { type: 'text', text: 'Six ' }], 'left.'];
  const raw = [...contents.map((content) => chunk({ content })), ...END];
  const { ask, deltas, mock } = await connect([{ raw }], { stream: true });
  const { turn } = await ask();
  expect(deltas.map((delta: any) => delta.native.value.delta)).toEqual([
    { content: '', reasoning_content: 'Two ' },
    { content: 'Six ', reasoning_content: 'rows.' },
    { content: 'left.' },
  ]);
  expect(turn.parts).toEqual([
    { type: 'reasoning', text: 'Two rows.' },
    { type: 'text', text: 'Six left.' },
  ]);
  expect(turnsToChatMessages([turn])).toEqual([
    { role: 'assistant', content: 'Six left.', reasoning_content: 'Two rows.' },
  ]);
  await ask([turn]);
  expect(mock.requests[1]?.body.messages[0].content[0].type).toBe(thought('').type);
});

it('takes JSON in answer to a streamed request', async () => {
  const { ask, deltas } = await connect(
    [{ text: 'Looking.', calls: [{ name: 'a', arguments: '' }], unstreamed: true }],
    { stream: true },
  );
  expect(callsOf((await ask()).turn)).toMatchObject([{ name: 'a', arguments: '{}' }]);
  expect(deltas).toMatchObject([{ type: 'text', text: 'Looking.' }]);
  expect(JSON.stringify(deltas)).not.toContain('tool_calls');
});

it('ends at [DONE] although the connection stays open', async () => {
  const beforeChunk = (index: number) => index === 2 && new Promise(() => undefined);
  const { ask } = await connect([{ raw: [chunk({ content: 'Hi' }), 'data: [DONE]\n\n', ':'], beforeChunk }], {
    stream: true,
  });
  expect(textOf((await ask()).turn.parts)).toBe('Hi');
});

it.each([
  ['a finish reason of error', [chunk({}, 'error'), 'data: [DONE]\n\n']],
  ['an error event in plain text', ['event: error\ndata: boom\n\n', ...END]],
  ['a chunk that is not JSON', ['data: {"choi\n\n', ...END]],
])('fails on %s after a whole call', async (_title, raw) => {
  const { ask } = await connect([{ raw: [fragment(0, 'p', 'a', '{}'), ...raw] }], { stream: true });
  await expect(ask()).rejects.toMatchObject({ code: 'provider_error', status: 502 });
});

it.each(KINDS)('decodes characters that span chunks from %s', async (kind) => {
  const events: string[] = [];
  const step = { text: 'é🙂', calls: [{ name: 'a', arguments: { q: 'é🙂' } }] };
  const { ask, mock } = await connect([{ ...step, beforeChunk: (_index, event) => events.push(event) }], {
    kind,
    stream: true,
  });
  await ask();
  const bytes = Buffer.from(events.join('').replaceAll('\n', '\r\n'));
  const cuts = [...bytes.keys()].filter((at) => at === 0 || (bytes[at] ?? 0) > 127 || bytes[at] === 10);
  const raw = cuts.map((at, index) => bytes.subarray(at, cuts[index + 1]));
  mock.setScript([{ raw, beforeChunk: () => new Promise(setImmediate) }]);
  const { turn } = await ask();
  expect([textOf(turn.parts), callsOf(turn)[0]?.arguments]).toEqual(['é🙂', '{"q":"é🙂"}']);
});

it('reads the same round from any split of the bytes', async () => {
  const pieces = fc.array(fc.string({ unit: 'grapheme', minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 4 });
  const upstream = { fault: (text: string) => new Error(text), reported: () => new Error('reported') } as never;
  await fc.assert(
    fc.asyncProperty(
      pieces,
      fc.array(pieces, { maxLength: 3 }),
      fc.constantFrom('\n', '\r\n', '\r'),
      fc.array(fc.nat()),
      fc.boolean(),
      async (text, calls, newline, cuts, done) => {
        const events = [
          '\uFEFF: hello\n\n',
          ...text.map((content) => chunk({ content })),
          ...calls.flatMap((each, n) =>
            each.map((piece, at) => fragment(n, at ? _ : `id${n}`, at ? _ : 'f', `x${piece}`)),
          ),
          ...END.slice(0, done ? 2 : 1),
        ];
        const bytes = Buffer.from(events.join('').replaceAll('\n', newline));
        const starts = [0, ...cuts.map((cut) => cut % bytes.length)].sort((a, b) => a - b);
        const read = async (onChunk: (bytes: Buffer) => unknown) => {
          for (const [index, at] of starts.entries()) await onChunk(bytes.subarray(at, starts[index + 1]));
        };
        const { turn } = completionToRound(await readChatStream({ read }, upstream, () => undefined), upstream);
        expect(textOf(turn.parts)).toBe(text.join(''));
        expect(callsOf(turn).map((call) => call.arguments)).toEqual(calls.map((each) => `x${each.join('x')}`));
      },
    ),
    { seed: 26, numRuns: 300 },
  );
});

it('gives each choice once and in order to a listener that pauses, after a split byte order mark', async () => {
  const words = ['a', 'b', 'c', 'd', 'e'];
  const bytes = Buffer.from(`\uFEFF${words.map((content) => chunk({ content })).join('')}data: [DONE]`);
  const upstream = { fault: (problem: string) => new Error(problem), reported: () => new Error('reported') } as any;
  const pausing = fc.subarray(words);
  await fc.assert(
    fc.asyncProperty(pausing, fc.nat(3), async (pauses, cut) => {
      const heard: string[] = [];
      const read = async (listener: any) => {
        for (const piece of [bytes.subarray(0, cut), bytes.subarray(cut)]) await listener(piece);
      };
      await readChatStream({ read }, upstream, ({ delta }: any) => {
        const hear = () => void heard.push(delta.content);
        return pauses.includes(delta.content) ? new Promise(setImmediate).then(hear) : hear();
      });
      expect(heard).toEqual(words);
    }),
    { seed: 1, numRuns: 40 },
  );
});
