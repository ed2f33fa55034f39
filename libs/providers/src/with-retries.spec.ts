import { ProviderError } from '.';
import { connect, type Setup } from './providers.fixture';
import { retryDelayMs } from './with-retries';

const delay = (error: unknown, tries = {}) =>
  retryDelayMs(error, { retries: 2, retried: 0, waitedMs: 0, afterCall: false, ...tries });
const asking = (retryAfterSeconds: number) => new ProviderError('Slow down', { status: 429, retryAfterSeconds });

it('waits as asked once a call has run, up to a minute in all', () => {
  const afterCall = true;
  expect([delay(asking(5)), delay(asking(8))]).toEqual([5000, undefined]);
  expect([8, 60, 61].map((seconds) => delay(asking(seconds), { afterCall }))).toEqual([8000, 60_000, undefined]);
  expect(delay(asking(30), { afterCall, waitedMs: 40_000 })).toBeUndefined();
});

it('backs off from half a second, and tries a busy provider more often once a call has run', () => {
  const doublings = (status: number, tries: object) =>
    [0, 1, 2, 3, 4].flatMap((retried) => {
      const ms = delay(new ProviderError('No', { status }), { retried, ...tries });
      return ms === undefined ? [] : 500 * 2 ** Math.floor(Math.log2(ms / 500));
    });
  expect(doublings(529, {})).toEqual([500, 1000]);
  expect(doublings(529, { afterCall: true })).toEqual([500, 1000, 2000, 4000]);
  expect(doublings(500, { afterCall: true })).toEqual([500, 1000]);
  expect(doublings(529, { afterCall: true, retries: 0 })).toEqual([]);
});

it("reads the wait that Gemini asks for in its error's body", async () => {
  const details = [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '12.3s' }];
  const errorBody = { error: { code: 429, message: 'Quota exceeded.', status: 'RESOURCE_EXHAUSTED', details } };
  const { ask } = await connect([{ status: 429, errorBody }], { kind: 'google' });
  await expect(ask()).rejects.toMatchObject({ status: 429, retryAfterSeconds: 13 });
});

const failed = (code: string, message = 'No.') => ({ type: 'response.failed', response: { error: { code, message } } });

it.each<[Setup['kind'], object, object]>([
  ['openai', { error: { code: 'context_length_exceeded', message: 'No.' } }, { status: 400, retryable: false }],
  ['openai', { error: { code: 'insufficient_quota', message: 'No.' } }, { status: 429, retryable: false }],
  ['openai-responses', failed('context_length_exceeded'), { status: 400, retryable: false }],
  ['openai-responses', { type: 'error', code: 'invalid_prompt', message: 'No.' }, { status: 400, retryable: false }],
  [
    'openai-responses',
    failed('rate_limit_exceeded', 'Please try again in 6.5s.'),
    { status: 429, retryAfterSeconds: 7 },
  ],
  ['openai-responses', failed('server_error'), { status: 502, retryable: true }],
  [
    'anthropic',
    { type: 'error', error: { type: 'overloaded_error', message: 'No.' } },
    { status: 529, retryable: true },
  ],
  ['anthropic', { type: 'error', error: { type: 'invalid_request_error', message: 'No.' } }, { status: 400 }],
])('gives a status to an error inside a stream of %s: %j', async (kind, event, expected) => {
  const { ask } = await connect([{ raw: [`data: ${JSON.stringify(event)}\n\n`] }], { kind, stream: true });
  await expect(ask()).rejects.toMatchObject(expected);
});

it.each([
  { object: 'error', message: { detail: [{ loc: ['body', 'n'], msg: 'Too small', input: 'private' }] } },
  { detail: [{ loc: ['body', 'n'], msg: 'Too small' }] },
])('puts into words an error whose message is not text: %j', async (errorBody) => {
  const { ask } = await connect([{ status: 422, errorBody }]);
  await expect(ask()).rejects.toMatchObject({ status: 422, message: 'body.n: Too small' });
});
