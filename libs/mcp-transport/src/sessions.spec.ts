import { eventually, type ScriptedTool } from '@toolgate/testing';
import { call, httpTarget, rig, textOf } from './rig.fixture';

const whoAmI: ScriptedTool[] = [{ name: 'act', run: (_, { session }) => String(session) }];

describe.each([
  ['Streamable HTTP', { sessions: true, tools: whoAmI }],
  ['HTTP+SSE', { transport: 'sse', tools: whoAmI }],
] as const)('sessions over %s', (_, script) => {
  it('keeps one session for all the calls of a connection, and shares it with no other', async () => {
    const { connections, target, connection } = await rig(script);
    const first = await textOf(call(connection));
    expect(await textOf(call(connections.open(target, null)))).not.toBe(first);
    expect(await textOf(call(connection))).toBe(first);
  });

  it('shares a pooled session only under one key, tenant and credential', async () => {
    const { connections, target } = await rig(script);
    const sessionOf = async (key: string, changes = {}) => {
      const connection = connections.open({ ...target, ...changes }, key);
      return textOf(call(connection)).finally(() => connection.close());
    };
    const first = await sessionOf('talk-1');
    const others = [
      await sessionOf('talk-2'),
      await sessionOf('talk-1', { tenant: 'globex' }),
      await sessionOf('talk-1', { headers: { authorization: 'Bearer b' } }),
    ];
    expect(new Set([first, ...others]).size).toBe(4);
    expect(await sessionOf('talk-1')).toBe(first);
  });

  it('replaces a lost session once for all waiting calls, and runs each once', async () => {
    const { connection, server } = await rig(script);
    await call(connection);
    server.forgetSessions();

    const lost = await Promise.allSettled([call(connection), call(connection), call(connection)]);

    expect(lost).toMatchObject(Array(3).fill({ value: { sessionLost: true } }));
    expect([server.count('initialize'), server.calls.length]).toEqual([2, 4]);
    expect((await call(connection)).sessionLost).toBe(false);
  });

  it('leaves no session open after 50 runs, half of them cancelled', async () => {
    const { connections, target, server } = await rig(script);
    await call(connections.open(target, 'warm'));
    const runs = [...Array(50).keys()].map(async (n) => {
      const connection = connections.open(target, null);
      const cancel = new AbortController();
      const done = call(connection, { signal: cancel.signal, beforeSend: () => n % 4 === 1 && cancel.abort() });
      if (n % 4 === 3) cancel.abort();
      await done.finally(() => connection.close());
    });

    expect((await Promise.allSettled(runs)).filter(({ status }) => status === 'rejected')).toHaveLength(25);
    await eventually(() => expect([server.count('initialize'), server.openSessions]).toEqual([51, 1]));
    await connections.close();
    await eventually(() => expect(server.openSessions).toBe(0));
  });

  it('ends pooled sessions that are idle or too many, but not while in use', async () => {
    const { connections, target, server } = await rig(script, { maxSessions: 2, sessionIdleMs: 100 });
    const held = connections.open(target, 'held');
    const first = await textOf(call(held));
    for (const key of ['a', 'b', 'c']) {
      const connection = connections.open(target, key);
      await call(connection).finally(() => connection.close());
    }
    await eventually(() => expect(server.openSessions).toBe(1));
    expect(await textOf(call(held))).toBe(first);
  });
});

it.each([{}, { answers: 'sse' }, { transport: 'stateless-http' }] as const)(
  'makes a warm call to a server without sessions in one exchange (%j)',
  async (script) => {
    const { connections, target, connection, server } = await rig(script);
    await call(connection);
    server.requests.length = 0;

    const next = connections.open({ ...target }, null);
    await call(next);
    next.close();
    await connections.close();

    expect(server.requests.map(({ method }) => method)).toEqual(['tools/call']);
  },
);

it('closes even if the server never answers the DELETE', async () => {
  const { connections, server } = await rig({ sessions: true, intercept: ({ httpMethod }) => httpMethod === 'DELETE' });
  await call(connections.open(httpTarget(server.url), null));
  await connections.close();
  expect(server.count('DELETE')).toBe(1);
});
