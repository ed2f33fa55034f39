import { callsOf } from '@toolgate/conversation';
import { connect, type Setup } from './providers.fixture';

const _ = undefined;
const ARGS = '{"row":1}';
const events = (...all: unknown[]) =>
  all.map((each) => `data: ${typeof each === 'string' ? each : JSON.stringify(each)}\n\n`);

/** The calls that would run, or else how the round ended. */
async function outcome(kind: Setup['kind'], answer: string[] | object): Promise<string[] | string> {
  const stream = Array.isArray(answer);
  const step = stream
    ? { raw: answer }
    : { raw: [JSON.stringify(answer)], headers: { 'content-type': 'application/json' } };
  const { ask } = await connect([step], { kind, stream });
  return ask().then(
    ({ turn, finish }) => (finish === 'tool-calls' ? callsOf(turn).map((c) => `${c.name} ${c.arguments}`) : finish),
    (error) => `${error.status} ${error.message.replace("Provider 'main' ", '')}`,
  );
}

const SCATTERED = '502 sent a tool call whose fragments do not add up.';
const brokeOff = (reason: string) => `502 broke off its answer (${reason}).`;

describe('openai', () => {
  type Fragment = [index?: number, id?: string, name?: string, text?: string];
  const piece = ([index, id, name, text]: Fragment) => ({
    choices: [{ delta: { tool_calls: [{ index, id, function: { name, arguments: text } }] } }],
  });
  const end = (finish_reason: string) => ({ choices: [{ delta: {}, finish_reason }] });
  const one = [`a ${ARGS}`];

  // prettier-ignore
  it.each<[string, Fragment[], string[] | string]>([
    ['an id that changes', [[0, 'p', 'a', ''], [0, 'q', _, '{"row"'], [0, 'r', _, ':1}']], one],
    ['an id that changes, and no index', [[_, 'p', 'a', ''], [_, 'q', _, ARGS]], one],
    ['an id that changes beside a repeated name', [[0, 'p', 'a', ''], [0, 'q', 'a', '{"row"'], [0, 'r', 'a', ':1}']], one],
    ['ids that change in two calls', [[0, 'p', 'a'], [1, 'q', 'b'], [0, 'r', _, ARGS], [1, 's', _, '{}']], [...one, 'b {}']],
    ['an index that changes beside an id', [[0, 'p', 'a', ''], [1, 'p', _, '{"row"'], [2, 'p', _, ':1}']], one],
    ['an index that changes beside an id and a name', [[0, 'p', 'a', ''], [1, 'p', 'a', ARGS]], one],
    ['a name that comes after its id', [[0, 'p', 'b', '{}'], [0, 'q'], [0, _, 'a', ARGS]], ['b {}', ...one]],
    ['one tool twice, interleaved by id', [[_, 'p', 'a'], [_, 'q', 'a'], [_, 'p', _, ARGS], [_, 'q', _, ARGS]], [...one, ...one]],
    ['the arguments sent whole again', [[0, 'p', 'a', '{"row"'], [0, _, _, ':1}'], [0, 'p', 'a', ARGS]], one],
    ['the arguments sent again in another layout', [[0, 'p', 'a', '{ "row": 1 }'], [0, _, _, ARGS]], one],
    ['the arguments sent again in pieces', [[0, 'p', 'a', '{"row"'], [0, _, _, ':1}'], [0, _, _, '{"ro'], [0, _, _, 'w":1}']], one],
    ['all the arguments so far in each', [[0, 'p', 'a', '{"r'], [0, _, _, '{"row":'], [0, _, _, ARGS]], one],
    ['an empty object before the arguments', [[0, 'p', 'a', '{}'], [0, _, _, '{"row"'], [0, _, _, ':1}']], one],
    ['an empty object after the arguments', [[0, 'p', 'a', ARGS], [0, _, _, '{}']], one],
    ['arguments that are encoded twice', [[0, 'p', 'a', JSON.stringify(ARGS)]], one],
    ['an inner object in a fragment of its own', [[0, 'p', 'a', '{"n":'], [0, _, _, '{}'], [0, _, _, '}']], ['a {"n":{}}']],
    ['arguments that are cut after an inner object', [[0, 'p', 'a', '{"n":'], [0, _, _, ARGS]], [`a {"n":${ARGS}`]],
    ['two objects that differ', [[0, 'p', 'a', ARGS], [0, _, _, '{"row":2}']], [`a ${ARGS}{"row":2}`]],
    ['the call sent again at another index', [[0, 'p', 'a', ARGS], [1, 'p', 'a', ARGS]], one],
    ['a second call at the index of the first, with no id', [[0, 'p', 'a', ARGS], [0, _, 'b', '{}']], [...one, 'b {}']],
    ['two calls with one index and one id', [[0, 'p', 'a', ARGS], [0, 'p', 'ab', '{'], [0, 'p', _, '}']], [...one, 'ab {}']],
    ['indexes as text', [['0' as never, 'p', 'a'], ['1' as never, 'q', 'b'], ['0' as never, _, _, ARGS]], [...one, 'b {}']],
    ['an index that changes alone', [[0, 'p', 'a', ''], [1, _, _, ARGS]], SCATTERED],
    ['an index and an id that both change', [[0, 'p', 'a', ''], [1, 'q', _, ARGS]], SCATTERED],
    ['no name', [[0, 'p', _, ARGS]], SCATTERED],
    ['two ids in turn', [[0, 'p', 'a', '{"n":"'], [0, 'q', _, 'x'], [0, 'p', _, 'y'], [0, 'q', _, '"}']], SCATTERED],
    ['arguments that could be of either call', [[0, 'p', 'a', ''], [1, 'q', 'b', ''], [_, _, _, ARGS]], SCATTERED],
  ])('fragments with %s', async (_title, fragments, expected) => {
    expect(await outcome('openai', events(...fragments.map(piece), end('tool_calls'), '[DONE]'))).toEqual(expected);
  });

  it('a whole message in a chunk, in place of deltas or after them', async () => {
    const call = piece([0, 'p', 'a', ARGS]);
    const whole = { choices: [{ message: call.choices[0]!.delta, finish_reason: 'tool_calls' }] };
    expect(await outcome('openai', events(whole, '[DONE]'))).toEqual(one);
    expect(await outcome('openai', events(call, whole, '[DONE]'))).toEqual(one);
  });

  it.each([
    ['', '502 ended its stream before the answer was complete.'],
    ['{"row"', '502 ended its stream before the answer was complete.'],
    [ARGS, one],
  ])('[DONE] and no finish reason after the arguments %j', async (text, expected) => {
    expect(await outcome('openai', events(piece([0, 'p', 'a', text]), '[DONE]'))).toEqual(expected);
  });

  it.each([
    ['STOP', one],
    ['eos_token', one],
    ['MAX_TOKENS', 'length'],
    ['content_filter: PROHIBITED_CONTENT', 'content-filter'],
    ['sensitive', 'content-filter'],
    ['function_call_filter: MALFORMED_FUNCTION_CALL', brokeOff('function_call_filter: MALFORMED_FUNCTION_CALL')],
    ['timeout', brokeOff('timeout')],
  ])('the finish reason %s', async (finish_reason, expected) => {
    const call = piece([0, 'p', 'a', ARGS]);
    expect(await outcome('openai', events(call, end(finish_reason), end('stop'), '[DONE]'))).toEqual(expected);
    expect(await outcome('openai', { choices: [{ message: call.choices[0]!.delta, finish_reason }] })).toEqual(
      expected,
    );
  });
});

describe('google', () => {
  const answer = (finishReason: string | undefined, ...calls: object[]) => ({
    candidates: [{ content: { role: 'model', parts: calls.map((functionCall) => ({ functionCall })) }, finishReason }],
  });
  const whole = { name: 'a', args: { row: 1 } };
  const filtered = ['ESCALATION', 'LANGUAGE', 'IMAGE_PROHIBITED_CONTENT', 'IMAGE_RECITATION', 'MODEL_ARMOR', 'SAFETY'];
  const broken = ['OTHER', 'MALFORMED_RESPONSE', 'UNEXPECTED_TOOL_CALL', 'FINISH_REASON_UNSPECIFIED', 'NOT_YET_KNOWN'];

  it.each<[string, string[] | string]>([
    ['STOP', [`a ${ARGS}`]],
    ['MAX_TOKENS', 'length'],
    ...filtered.map((reason): [string, string] => [reason, 'content-filter']),
    ...broken.map((reason): [string, string] => [reason, brokeOff(reason)]),
  ])('the finish reason %s', async (reason, expected) => {
    expect(await outcome('google', answer(reason, whole))).toEqual(expected);
    expect(await outcome('google', events(answer(_, whole), answer(reason)))).toEqual(expected);
  });

  it('no finish reason', async () => {
    expect(await outcome('google', answer(_, whole))).toBe(brokeOff('no reason given'));
  });

  const partialArgs = [{ jsonPath: '$.row', numberValue: 1 }];
  const opening = { name: 'a', willContinue: true };
  it.each<[string, object[], string[] | string]>([
    ['that add up', [opening, { partialArgs, willContinue: true }, {}], [`a ${ARGS}`]],
    ['with the arguments apart from the name', [{ name: 'a' }, { args: { row: 1 } }], SCATTERED],
    ['that follow a call which has ended', [{ name: 'a' }, { partialArgs }], SCATTERED],
    ['with whole arguments in an open call', [{ ...opening, args: { row: 1 } }, {}], SCATTERED],
    ['that never end', [opening, { partialArgs, willContinue: true }], SCATTERED],
  ])('fragments %s', async (_title, calls, expected) => {
    expect(await outcome('google', events(...calls.map((call) => answer(_, call)), answer('STOP')))).toEqual(expected);
  });

  it('fragments in an answer that is not streamed', async () => {
    expect(await outcome('google', answer('STOP', { name: 'a', partialArgs }))).toBe(SCATTERED);
  });
});

describe('anthropic', () => {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const block = { type: 'tool_use', id: 'p', name: 'a', input: {} };
  const start = (index: number) => ({ type: 'content_block_start', index, content_block: block });
  const delta = (index: number) => ({
    type: 'content_block_delta',
    index,
    delta: { type: 'input_json_delta', partial_json: ARGS },
  });
  const stop = (index: number) => ({ type: 'content_block_stop', index });
  const stream = (stop_reason: string | null, blocks: object[]) =>
    events(
      { type: 'message_start', message: { id: 'm', usage } },
      ...blocks,
      { type: 'message_delta', delta: { stop_reason }, usage },
      { type: 'message_stop' },
    );

  it.each<[string | null, string[] | string]>([
    ['tool_use', [`a ${ARGS}`]],
    ['server_timeout', 'length'],
    ['pause_turn', 'length'],
    ['schema_enforcement_failed', 'content-filter'],
    ['not_yet_known', brokeOff('not_yet_known')],
    [null, brokeOff('no reason given')],
  ])('the stop reason %s', async (stop_reason, expected) => {
    expect(await outcome('anthropic', stream(stop_reason, [start(0), delta(0), stop(0)]))).toEqual(expected);
    const content = [{ ...block, input: { row: 1 } }];
    expect(await outcome('anthropic', { type: 'message', content, stop_reason, usage })).toEqual(expected);
  });

  it.each([
    ['at another index', [start(0), delta(1), stop(0)]],
    ['after the end of their block', [start(0), stop(0), delta(0)]],
    ['in a block that starts again', [start(0), delta(0), start(0), stop(0)]],
    ['in a block that never ends', [start(0), delta(0)]],
  ])('fragments %s', async (_title, blocks) => {
    expect(await outcome('anthropic', stream('tool_use', blocks))).toBe(SCATTERED);
  });

  it('a call that the token limit cut short', async () => {
    expect(await outcome('anthropic', stream('max_tokens', [start(0), delta(0)]))).toBe('length');
  });
});

describe('openai-responses', () => {
  const item = { type: 'function_call', id: 'fc', call_id: 'p', name: 'a', arguments: ARGS, status: 'completed' };
  const added = { type: 'response.output_item.added', output_index: 0, item: { ...item, arguments: '' } };
  const delta = { type: 'response.function_call_arguments.delta', output_index: 0, item_id: 'other', delta: ARGS };
  const done = (changes = {}) => ({
    type: 'response.output_item.done',
    output_index: 0,
    item: { ...item, ...changes },
  });
  const usage = { input_tokens: 1, output_tokens: 1 };
  const response = (status: string, reason?: string) => ({
    ...{ id: 'r', created_at: 1, model: 'm', status, output: [item], usage },
    incomplete_details: reason ? { reason } : null,
  });
  const last = (status = 'completed', reason?: string) => ({
    type: status === 'completed' ? 'response.completed' : 'response.incomplete',
    response: response(status, reason),
  });

  it.each<[string, string | undefined, string[] | string]>([
    ['completed', _, [`a ${ARGS}`]],
    ['incomplete', 'max_output_tokens', 'length'],
    ['incomplete', 'not_yet_known', brokeOff('not_yet_known')],
    ['incomplete', _, brokeOff('incomplete')],
    ['cancelled', _, brokeOff('cancelled')],
  ])('the status %s with the reason %s', async (status, reason, expected) => {
    expect(await outcome('openai-responses', response(status, reason))).toEqual(expected);
    expect(await outcome('openai-responses', events(added, delta, done(), last(status, reason)))).toEqual(expected);
  });

  it.each([
    ['ends without its arguments', [added, delta, done({ arguments: '' })]],
    ['ends with other arguments', [added, delta, done({ arguments: '{"row":2}' })]],
    ['ends with another name', [added, delta, done({ name: 'b' })]],
    ['ends as incomplete', [added, done({ arguments: '', status: 'incomplete' })]],
    ['ends twice', [added, delta, done(), done()]],
    ['never ends', [added, delta]],
    ['has its arguments at another index', [added, { ...delta, output_index: 1 }, done({ arguments: '' })]],
    ['is only in the last event', []],
  ])('a call that %s', async (_title, before) => {
    expect(await outcome('openai-responses', events(...before, last()))).toBe(SCATTERED);
  });

  it('a call that ends with its arguments written another way', async () => {
    const answer = events(added, delta, done({ arguments: '{ "row": 1 }' }), last());
    expect(await outcome('openai-responses', answer)).toEqual(['a { "row": 1 }']);
  });
});
