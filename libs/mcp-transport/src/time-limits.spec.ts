import { jest } from '@jest/globals';
import { eventually, type McpScript } from '@toolgate/testing';
import { call, failureOf, rig, textOf, WAYS } from './rig.fixture';

const LIMITS = { timeoutMs: 60_000, ceilingMs: 600_000 };

afterEach(() => void jest.useRealTimers());

/** A call under way, to a tool that the test drives, on a clock that the test moves. */
async function begin(script: McpScript, listens = true) {
  const [answer, arrival] = [promised(), promised()];
  const run = () => (arrival.resolve(), answer.promise);
  const { connection, server } = await rig({ ...script, tools: [{ name: 'act' }, { name: 'slow', run }] });
  await call(connection);
  jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate', 'queueMicrotask'] });
  let heard = promised();
  const done = call(connection, { name: 'slow', ...LIMITS, onProgress: listens ? () => heard.resolve() : undefined });
  done.catch(() => undefined);
  await arrival.promise;
  const running = server.calls[1]!;
  async function progressAfter(ms: number) {
    await jest.advanceTimersByTimeAsync(ms);
    heard = promised();
    running.progress({ progress: 1 });
    await Promise.race([heard.promise, done]);
  }
  return { done, running, progressAfter, answer: answer.resolve };
}

function promised() {
  let resolve!: () => void;
  return { promise: new Promise<void>((given) => (resolve = given)), resolve };
}

describe.each(WAYS)('over %s', (_, script) => {
  it('asks for progress when nobody listens for it', async () => {
    const { running, answer, done } = await begin(script, false);
    expect(running.meta['progressToken']).toEqual(expect.any(Number));
    answer();
    await done;
  });

  it('lets a call that reports progress outlast the limit on silence', async () => {
    const { done, progressAfter, answer } = await begin(script);
    for (let step = 0; step < 3; step++) await progressAfter(50_000);
    answer();
    expect(await textOf(done)).toBe('slow ok');
  });

  it.each([
    ['falls silent', 1, 60_000, 'The server sent no answer or progress for 60 s.'],
    ['reaches the ceiling', 11, 50_000, 'The server did not answer within 600 s.'],
  ])('cancels a call that %s', async (_title, notices, silenceMs, message) => {
    const { done, running, progressAfter } = await begin(script);
    for (let step = 0; step < notices; step++) await progressAfter(50_000);
    jest.advanceTimersByTime(silenceMs);
    // The message depends on the clock, so that stays fake until the call has failed.
    expect(await failureOf(done)).toMatchObject({ kind: 'timeout', delivery: 'unknown', message });
    jest.useRealTimers();
    await eventually(() => expect(running.cancelled).toBe(true));
  });
});
