import { eventually } from '@toolgate/testing';
import { call, failureOf, rig } from './rig.fixture';

async function kinds(count: number, work: () => Promise<unknown>): Promise<string[]> {
  const seen: string[] = [];
  while (seen.length < count) seen.push((await failureOf(work())).kind);
  return seen;
}

it('stops asking a server after five failures, for that tenant only', async () => {
  const { connections, target, connection, server } = await rig({}, { breakerPauseMs: 60_000 });
  await call(connection);
  server.set({ status: 503 });
  expect(await kinds(7, () => call(connection))).toEqual([...Array(5).fill('http'), 'breaker', 'breaker']);
  expect(server.count('tools/call')).toBe(6);
  expect(await failureOf(connections.list(target, 1000, (lister) => lister.page(undefined)))).toMatchObject({
    kind: 'breaker',
    delivery: 'not_sent',
    message: expect.stringContaining('HTTP 503'),
  });

  server.set({ status: undefined });
  await call(connections.open({ ...target, tenant: 'globex' }, null));
  expect(server.calls).toHaveLength(2);
});

it('tries again later, with one request that others do not wait for', async () => {
  const { connection, server } = await rig({ status: 500 }, { breakerPauseMs: 50 });
  await kinds(5, () => call(connection));
  let finish = () => {};
  const run = () => new Promise<void>((resolve) => (finish = resolve));
  server.set({ status: undefined, tools: [{ name: 'slow', run }, { name: 'act' }] });

  const trial = eventually(() => call(connection, { name: 'slow' }));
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
