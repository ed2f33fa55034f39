import { jest } from '@jest/globals';
import { eventually } from '@toolgate/testing';
import { rig, tool } from './discovery.fixture';

function passSeconds(seconds: number): void {
  const now = performance.now.bind(performance);
  jest.spyOn(performance, 'now').mockImplementation(() => now() + seconds * 1000);
}
afterEach(() => jest.restoreAllMocks());

it('shares one fetch between concurrent misses, and then answers synchronously', async () => {
  const { list, server } = await rig();
  const catalogs = await Promise.all(Array.from({ length: 20 }, () => list()));
  expect(new Set([...catalogs, list()]).size).toBe(1);
  expect(server.count('tools/list')).toBe(1);
});

it('never serves one credential the list of another', async () => {
  const { names } = await rig({
    list: ({ headers }) => ({ tools: [tool(headers.authorization === 'Bearer A' ? 'payroll' : 'menu')] }),
  });
  const as = (token: string) => names({}, { headers: { Authorization: `Bearer ${token}` } });
  expect([await as('A'), await as('B'), await as('A')]).toEqual([['payroll'], ['menu'], ['payroll']]);
});

it('keeps tenants, queries, OAuth grants, allowances and generations apart', async () => {
  const { list, server } = await rig();
  const token = async () => 'token';
  await list();
  await list({}, { tenant: 'globex' });
  await list({}, { url: `${server.url}?key=2` });
  await list({}, { oauth: { label: 'one', token } });
  await list({}, { oauth: { label: 'two', token } });
  await list({ generation: 2 });
  expect(server.count('tools/list')).toBe(6);
  await expect(list({}, { allow: { entries: [], setting: 'egress' } })).rejects.toMatchObject({ kind: 'denied' });
});

it.each([
  ['the default', undefined, {}, 600],
  ["the server's hint", 100_000, {}, 100],
  ['a hint that is longer than a day', 1e12, {}, 86_400],
  ["the operator's TTL over a shorter hint", 0, { ttlSeconds: 900 }, 900],
  ["the operator's TTL over a longer hint", 900_000, { ttlSeconds: 100 }, 100],
  ["the request's age", undefined, { maxAgeSeconds: 100 }, 100],
  ['a TTL that the request cannot lengthen', undefined, { maxAgeSeconds: 9000 }, 600],
])('keeps a list for %s', async (_, ttlMs, freshness, seconds) => {
  const { list, server } = await rig({ ttlMs });
  const first = await list(freshness);
  passSeconds(seconds - 40);
  expect(list(freshness)).toBe(first);
  jest.restoreAllMocks();
  passSeconds(seconds + 1);
  expect(await list(freshness)).toBe(first);
  expect(server.count('tools/list')).toBe(2);
});

it.each([
  [{ ttlMs: 0 }, {}],
  [{}, { ttlSeconds: 0 }],
  [{}, { maxAgeSeconds: 0 }],
])('lists afresh with %j and %j', async (script, freshness) => {
  const { names, server } = await rig(script);
  await names(freshness);
  server.setTools([tool('b')]);
  expect(await names(freshness)).toEqual(['b']);
});

it('lets no slow listing stand in for a fresh one, or replace it', async () => {
  let finish = () => {};
  const { names, server } = await rig({
    list: () => new Promise((resolve) => (finish = () => resolve({ tools: [tool('old')] }))),
  });
  const slow = names();
  await eventually(() => expect(server.count('tools/list')).toBe(1));
  server.set({ list: undefined });
  expect(await names({ maxAgeSeconds: 0 })).toEqual(['a']);
  finish();
  expect([await slow, await names()]).toEqual([['old'], ['a']]);
});

it('drops the least recently used lists when the cache is full', async () => {
  const { list, server } = await rig(
    { tools: [tool('a', { description: 'x'.repeat(40_000) })] },
    { maxCacheBytes: 100_000 },
  );
  for (const tenant of ['a', 'b', 'c', 'c', 'b', 'a']) await list({}, { tenant });
  expect(server.count('tools/list')).toBe(4);
});

describe('announced changes', () => {
  it.each([{}, { sessions: true }, { transport: 'sse' }, { transport: 'stateless-http' }] as const)(
    'drop the cached list, over one stream (%j)',
    async (way) => {
      const { names, server, connections } = await rig({ ...way, listChanged: true });
      await names();
      for (const name of ['b', 'c']) {
        await eventually(() => expect(server.openStreams).toBe(1));
        server.setTools([tool(name)]);
        await eventually(async () => expect(await names()).toEqual([name]));
      }
      expect(server.count('tools/list')).toBe(3);
      await connections.close();
      await eventually(() => expect([server.openStreams, server.openSessions]).toEqual([0, 0]));
    },
  );

  it("are heard in a call's own stream, unless the operator set a TTL", async () => {
    const run = (_: unknown, { send }: any) => send({ method: 'notifications/tools/list_changed' });
    const { names, server, connections, target } = await rig({ tools: [tool('a', { run })] });
    await names();
    const call = {
      name: 'a',
      argumentsText: '{}',
      meta: () => ({}),
      inputSchema: {},
      timeoutMs: 30_000,
      ceilingMs: 30_000,
    };
    await connections.open(target, null).callTool(call);
    server.setTools([tool('b')]);
    expect([await names({ ttlSeconds: 600 }), await names()]).toEqual([['a'], ['b']]);
  });

  it('are listened for only while the list is fresh', async () => {
    const { list, server } = await rig({ sessions: true, listChanged: true, ttlMs: 100 });
    await list();
    await eventually(() => expect([server.count('DELETE'), server.openStreams]).toEqual([1, 0]));
  });

  it.each([
    [{ listChanged: false }, {}],
    [{ listChanged: true }, { ttlSeconds: 60 }],
    [{ listChanged: true, ttlMs: 0 }, {}],
  ])('are not listened for with %j and %j', async (script, freshness) => {
    const { list, server } = await rig({ sessions: true, ...script });
    await list(freshness);
    await eventually(() => expect(server.openSessions).toBe(0));
    expect(server.count('GET')).toBe(0);
  });

  it.each([405, 400, 404, 200])('are done without when the stream is refused with %i', async (status) => {
    const { names, server } = await rig({
      sessions: true,
      listChanged: true,
      intercept: ({ httpMethod }, response) => httpMethod === 'GET' && response.writeHead(status).end('No'),
    });
    expect([await names(), await names()]).toEqual([['a'], ['a']]);
    await eventually(() => expect(server.openSessions).toBe(0));
    expect([server.count('GET'), server.count('tools/list')]).toEqual([1, 1]);
  });
});
