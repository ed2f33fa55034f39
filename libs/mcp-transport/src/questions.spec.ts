import { jest } from '@jest/globals';
import { eventually, type McpScript, type RecordedMcpCall } from '@toolgate/testing';
import type { Asking } from './connection';
import { call, failureOf, httpTarget, newConnections, newServer, textOf } from './rig.fixture';

afterEach(() => void jest.useRealTimers());

const asking = (ask: Asking['ask']): { asking: Asking } => ({ asking: { modes: ['form'], ask } });
const naming = (name: string) => asking(async ({ message }) => ({ action: 'accept', content: { name, message } }));

/** A server whose tool `ask` asks its `message` and returns the reply, and whose tool `wait` ends when it is told to. */
async function begin(script: McpScript, declares = true) {
  const replies = new Map<unknown, (reply: string) => void>();
  const ask = ({ message }: any, { send }: RecordedMcpCall) => {
    send({ id: message, method: 'elicitation/create', params: { message } });
    return new Promise<string>((resolve) => replies.set(message, resolve));
  };
  const wait = () => new Promise<string>((resolve) => replies.set('wait', resolve));
  const server = await newServer({
    ...script,
    tools: Object.entries({ ask, wait }).map(([name, run]) => ({ name, run })),
    intercept: ({ message: { id, result, error } }: any) =>
      void replies.get(id)?.(error ? 'refused' : Object.values(result.content ?? result).join(' ')),
  });
  const connection = newConnections().open(
    { ...httpTarget(server.url), elicitation: declares ? ['form'] : undefined },
    null,
  );
  const asks = (message: string, changes = {}) =>
    call(connection, { name: 'ask', argumentsText: JSON.stringify({ message }), ...changes });
  return { server, connection, asks, replies };
}

it('gives each caller of a server without sessions the question on its own response', async () => {
  const { asks } = await begin({});
  const answers = [asks('a', naming('Ada')), asks('b', naming('Bob')), asks('c')];
  expect(await Promise.all(answers.map(textOf))).toEqual(['Ada a', 'Bob b', 'refused']);
});

describe('where all messages share one stream', () => {
  it('keeps a question until it can only be about one call', async () => {
    const { server, connection, asks, replies } = await begin({ transport: 'sse' });
    const other = call(connection, { name: 'wait', ...naming('Bob') });
    await eventually(() => expect(server.calls).toHaveLength(1));
    const answer = asks('a', naming('Ada'));
    await eventually(() => expect(server.calls).toHaveLength(2));
    replies.get('wait')!('done');
    expect(await Promise.all([other, answer].map(textOf))).toEqual(['done', 'Ada a']);
  });

  it('refuses a question in a session that callers may share', async () => {
    const { asks } = await begin({ transport: 'sse' }, false);
    expect(await textOf(asks('a', naming('Ada')))).toBe('refused');
  });
});

it('tells of a question that the server withdraws', async () => {
  const { server, asks, replies } = await begin({ sessions: true });
  const answer = asks(
    'a',
    asking((_params, withdrawn) => {
      server.calls[0]!.send({ method: 'notifications/cancelled', params: { requestId: 'a' } });
      return new Promise((resolve) =>
        withdrawn.addEventListener('abort', () => (replies.get('a')!('gone'), resolve({}))),
      );
    }),
  );
  expect(await textOf(answer)).toBe('gone');
});

it('stops the clock of a call while its user is asked, and no longer', async () => {
  const { server, asks, replies } = await begin({});
  await asks('warm', naming('Ada'));
  jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate', 'queueMicrotask'] });
  let replied!: () => void;
  const reply = new Promise<void>((resolve) => (replied = resolve));
  const slowUser = asking(async () => {
    replies.set('a', replied);
    await jest.advanceTimersByTimeAsync(40_000);
    return { action: 'decline' };
  });
  const answer = failureOf(asks('a', { ...slowUser, timeoutMs: 20_000, ceilingMs: 20_000 }));
  await Promise.race([reply, answer.then((failure) => Promise.reject(failure))]);
  jest.advanceTimersByTime(20_000);
  expect(await answer).toMatchObject({ delivery: 'unknown', message: 'The server did not answer within 20 s.' });
  expect(server.calls).toHaveLength(2);
});
