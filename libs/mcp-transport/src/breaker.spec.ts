import { eventually } from '@toolgate/testing';
import { call, failureOf, rig, textOf } from './rig.fixture';

async function kinds(count: number, work: () => Promise<unknown>): Promise<string[]> {
  const seen: string[] = [];
  while (seen.length < count) seen.push((await failureOf(work())).kind);
  return seen;
}

it('stops calling a tool after five failures, for that tenant only', async () => {
  const { connections, target, connection, server } = await rig({}, { breakerPauseMs: 60_000 });
  await call(connection);
  server.set({ status: 503 });
  expect(await kinds(7, () => call(connection))).toEqual([...Array(5).fill('http'), 'breaker', 'breaker']);
  expect(server.count('tools/call')).toBe(6);

  server.set({ status: undefined });
  await call(connections.open({ ...target, tenant: 'globex' }, null));
  expect(server.calls).toHaveLength(2);
});

it('stops listing a server after five failures, and still calls it', async () => {
  const { connections, target, connection, server } = await rig({ status: 503 }, { breakerPauseMs: 60_000 });
  const list = () => connections.list(target, 30_000, (lister) => lister.page(undefined));
  expect(await kinds(5, list)).toEqual(Array(5).fill('http'));
  server.set({ status: undefined });
  expect(await failureOf(list())).toMatchObject({
    kind: 'breaker',
    delivery: 'not_sent',
    message: expect.stringContaining('HTTP 503'),
  });
  expect(await textOf(call(connection))).toBe('act ok');
});

describe('when one tool fails in words that quote its caller', () => {
  const failing = () =>
    rig(
      {
        tools: [{ name: 'act' }, { name: 'other' }],
        intercept: ({ params }, response) =>
          params['name'] === 'act' && response.writeHead(500).end('{"error":{"message":"Card 4242 is declined"}}'),
      },
      { breakerPauseMs: 60_000 },
    );

  it('tells the next caller only the status', async () => {
    const { connection } = await failing();
    expect((await failureOf(call(connection))).message).toContain('Card 4242');
    await kinds(4, () => call(connection));
    expect((await failureOf(call(connection))).message).toBe(
      'The tool keeps failing (HTTP 500), so it was not called; it will be tried again shortly.',
    );
  });

  it('still calls and lists the others, whose answers do not clear its count', async () => {
    const { connections, target, connection } = await failing();
    await kinds(4, () => call(connection));
    await call(connection, { name: 'other' });
    expect(await kinds(2, () => call(connection))).toEqual(['http', 'breaker']);
    expect(await textOf(call(connection, { name: 'other' }))).toBe('other ok');
    expect(await connections.list(target, 30_000, (lister) => lister.page(undefined))).toHaveProperty('tools');
  });

  it('takes one round as one failure', async () => {
    const { connection } = await failing();
    for (const round of ['a', 'b', 'c', 'd']) {
      expect(await kinds(6, () => call(connection, { round }))).toEqual(Array(6).fill('http'));
    }
    expect(await kinds(2, () => call(connection, { round: 'e' }))).toEqual(['http', 'breaker']);
  });
});

it('tries again later, with one request that others do not wait for', async () => {
  const { connection, server } = await rig({ status: 500 }, { breakerPauseMs: 50 });
  await kinds(5, () => call(connection));
  let finish = () => {};
  const finished = new Promise<void>((resolve) => (finish = resolve));
  server.set({ status: undefined, tools: [{ name: 'act', run: () => finished }] });

  const trial = eventually(() => call(connection));
  await eventually(() => expect(server.calls).toHaveLength(1));
  expect((await failureOf(call(connection))).kind).toBe('breaker');
  finish();
  await trial;
  await call(connection);
  expect(server.calls).toHaveLength(2);
});

it("is not tripped by refused credentials, cancellations or a call's own errors", async () => {
  const { connection, server } = await rig({ status: 401 });
  expect(await kinds(6, () => call(connection))).toEqual(Array(6).fill('auth'));
  server.set({ status: undefined });
  expect(await kinds(6, () => call(connection, { signal: AbortSignal.abort() }))).toEqual(Array(6).fill('aborted'));
  expect(await kinds(6, () => call(connection, { name: 'unknown' }))).toEqual(Array(6).fill('rpc'));
});

it('is not tripped for others by credentials that make the server fail', async () => {
  const { connections, target, connection, server } = await rig(
    { intercept: ({ headers }, response) => headers.authorization && response.writeHead(500).end() },
    { breakerPauseMs: 60_000 },
  );
  const bad = connections.open({ ...target, headers: { authorization: 'garbled' } }, null);
  expect((await kinds(6, () => call(bad))).at(-1)).toBe('breaker');
  await call(connection);
  expect(server.calls).toHaveLength(1);
});
