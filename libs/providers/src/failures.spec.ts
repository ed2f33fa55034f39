import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '@toolgate/testing';
import { pickProvider } from '.';
import { connect, countTool, KEY, KINDS, question } from './providers.fixture';

const call = { name: 'depot__count', arguments: { row: 1 } };
const never = () => new Promise<never>(() => undefined);
const failure = (promise: Promise<unknown>): Promise<any> =>
  promise.then(
    () => 'no failure',
    (error) => error,
  );

describe.each(KINDS)('failures of %s', (kind) => {
  it.each([false, true])(
    "keeps the provider's status, message and Retry-After, without its secrets (stream %s)",
    async (stream) => {
      const { ask, mock } = await connect(
        ({ path }) => ({ status: 429, error: `Slow down, ${KEY} at ${path}`, headers: { 'retry-after': '30' } }),
        { kind, stream, query: '?key=CANARY%2Fv1&api-version=2024-10-21', limits: { retries: 2 } },
      );
      const error = await failure(ask());
      expect(error).toMatchObject({
        code: 'provider_error',
        status: 429,
        retryAfterSeconds: 30,
        body: { message: error.message },
      });
      expect(error.message).toMatch(/^Slow down, \[redacted\] at .*[?&]key=\[redacted\]&api-version=2024-10-21$/);
      expect(JSON.stringify(error) + error.stack).not.toContain('CANARY');
      expect(mock.requests).toHaveLength(1);
    },
  );

  it('retries what may pass with the same bytes, and nothing else', async () => {
    const { ask, mock } = await connect(({ index }) => [{ status: 503 }, { fault: 'reset' as const }][index] ?? {}, {
      kind,
      limits: { retries: 2 },
    });
    expect((await ask()).finish).toBe('stop');
    expect(new Set(mock.requests.map(({ text }) => text)).size).toBe(1);
    for (const step of [{ status: 400 }, { status: 500, headers: { 'x-should-retry': 'false' } }]) {
      mock.setScript([step]);
      await expect(ask()).rejects.toMatchObject({ status: step.status });
      expect(mock.requests).toHaveLength(1);
    }
    mock.setScript([{ status: 500 }]);
    await expect(ask()).rejects.toMatchObject({ status: 500 });
    expect(mock.requests).toHaveLength(3);
  });

  it.each(['cut', 'reset', 'error-event'] as const)(
    'never yields a call from a stream that ends in a %s',
    async (fault) => {
      const { ask } = await connect([{ calls: [call], fault, error: `Overloaded ${KEY}` }], { kind, stream: true });
      const error = await failure(ask());
      expect(error).toMatchObject({ code: 'provider_error', retryable: true });
      if (fault === 'error-event') expect(error.message).toBe('Overloaded [redacted]');
    },
  );

  it('does not retry once text has been given out', async () => {
    const { ask, mock, deltas } = await connect([{ text: 'Half an answer', fault: 'cut' }], {
      kind,
      stream: true,
      limits: { retries: 2 },
    });
    await expect(ask()).rejects.toThrow('before the answer was complete');
    expect([mock.requests.length, deltas.length > 0]).toEqual([1, true]);
  });

  it.each(['aborts', 'throws'])('gives text out as it arrives, and hangs up when the listener %s', async (how) => {
    const beforeChunk = (_index: number, event: string) => event.includes('"two"') && never();
    const { ask, mock } = await connect([{ text: ['one', 'two'], beforeChunk }], { kind, stream: true });
    const controller = new AbortController();
    const reason = new Error('The client left.');
    const onDelta = () => (how === 'aborts' ? controller.abort(reason) : Promise.reject(reason));
    await expect(ask(question, undefined, { signal: controller.signal, onDelta })).rejects.toBe(reason);
    await eventually(() => expect(mock.requests[0]?.aborted).toBe(true));
  });

  it('reports silence, an oversized answer and nonsense', async () => {
    await expect((await connect(never, { kind, limits: { timeoutMs: 50 } })).ask()).rejects.toMatchObject({
      status: 504,
    });
    const flooded = await connect([{ text: 'x'.repeat(5000) }], { kind, limits: { maxResponseBytes: 1000 } });
    await expect(flooded.ask()).rejects.toMatchObject({ status: 502, retryable: false });
    for (const text of ['<html>', '[]', '{"candidates":7}']) {
      const { ask } = await connect([{ raw: [text], headers: { 'content-type': 'application/json' } }], { kind });
      await expect(ask()).rejects.toMatchObject({ code: 'provider_error', status: 502 });
    }
  });

  it('sends nothing to an address that the tenant does not allow', async () => {
    const { ask, mock } = await connect([{}], { kind, allow: [] });
    await expect(ask()).rejects.toMatchObject({
      code: 'egress_denied',
    });
    expect(mock.requests).toEqual([]);
  });

  it('names the counts per source when there are too many tools, whoever knows the limit', async () => {
    const tools = Array.from({ length: 130 }, (_, n) => ({
      ...countTool,
      name: `t${n}`,
      source: n < 100 ? 'depot' : n < 129 ? 'kb' : undefined,
    }));
    const expected = {
      status: 400,
      param: 'tools',
      message: expect.stringContaining("100 from 'depot', 29 from 'kb', 1 from the app"),
    };
    const known = await connect([{}], { kind, tools, options: { max_tools: 129 } });
    await expect(known.ask()).rejects.toMatchObject(expected);
    expect(known.mock.requests).toEqual([]);
    await expect((await connect([{}], { kind, tools })).ask()).rejects.toMatchObject(expected);
  });

  it('lists models', async () => {
    const { listModels } = await connect([], { kind, mock: { models: ['a', 'b'] } });
    expect(await listModels()).toEqual(['a', 'b']);
  });
});

it('lets a stream that keeps sending outlast the timeout', async () => {
  const step = { text: 'word '.repeat(50), beforeChunk: () => sleep(40) };
  const { ask } = await connect([step], { stream: true, limits: { timeoutMs: 2000 } });
  expect((await ask()).finish).toBe('stop');
});

describe('relay', () => {
  const body = Buffer.from('{ "model":"m", "messages":[{"role":"user","content":"hi"}], "n":9007199254740995 }');

  it("sends the bytes as they are, under the provider's key", async () => {
    const { relay, mock } = await connect([{ text: 'Hello' }], {
      options: { api_key_header: 'api-key' },
      query: '/?v=1',
    });
    expect(await relay(body)).toContain('Hello');
    expect(mock.requests[0]).toMatchObject({
      path: '/v1/chat/completions?v=1',
      text: body.toString(),
      headers: { 'api-key': KEY },
    });
    expect(mock.requests[0]?.headers.authorization).toBeUndefined();
  });

  it('hides a key that the provider quotes, and a query when it cannot connect', async () => {
    const { relay } = await connect([{}], { mock: { apiKey: 'another' } });
    expect(await failure(relay(body))).toMatchObject({
      status: 401,
      message: 'Incorrect API key provided: [redacted]',
    });
    const down = await connect([], { query: '?sig=CANARY' });
    await down.mock.stop();
    expect(await failure(down.relay(body))).toMatchObject({
      status: 502,
      message: expect.not.stringContaining('CANARY'),
    });
  });
});

it('picks the provider that names a model most exactly', () => {
  const providers = [['*'], ['gpt-*'], ['x', 'gpt-4o']].map((models) => ({
    name: models.join(),
    kind: 'openai' as const,
    base_url: '',
    api_key: null,
    models,
    options: {},
  }));
  const policy = (providers: object[]): any => ({ snapshot: { providers }, key: {} });
  expect(['gpt-4o', 'gpt-5', 'llama'].map((model) => pickProvider(policy(providers), model).name)).toEqual([
    'x,gpt-4o',
    'gpt-*',
    '*',
  ]);
  expect(() => pickProvider(policy(providers.slice(1)), 'llama')).toThrow(expect.objectContaining({ status: 404 }));
});
