import type { McpScript } from '@toolgate/testing';
import { call, failureOf, httpTarget, newServer, rig, textOf } from './rig.fixture';

describe('negotiation', () => {
  it.each(['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25'])(
    'agrees on %s and remembers it',
    async (version) => {
      const { connections, target, connection, server } = await rig({ protocolVersion: version, sessions: true });
      await call(connection);
      await call(connections.open(target, null));
      expect(server.calls.map(({ headers }) => headers['mcp-protocol-version'])).toEqual([version, version]);
      expect([server.count('server/discover'), server.count('GET')]).toEqual([1, 0]);
    },
  );

  const rpcError = (code: number, data?: object) => JSON.stringify({ id: null, error: { code, message: 'No', data } });
  it.each([
    [400, ''],
    [403, ''],
    [404, 'Not found'],
    [405, '<html></html>'],
    [422, 'Expected initialize'],
    [500, 'Oops'],
    [202, ''],
    [200, rpcError(-32601)],
    [200, rpcError(-32602)],
    [400, rpcError(-32022, { supported: ['2025-11-25'] })],
  ])('falls back to the handshake when the probe draws %i %s', async (status, body) => {
    const { connection, server } = await rig({
      intercept: ({ method }, response) => method === 'server/discover' && response.writeHead(status).end(body),
    });
    expect(await textOf(call(connection))).toBe('act ok');
    expect(server.count('tools/call')).toBe(1);
  });

  it.each<[string, McpScript['intercept']]>([
    ['ignored', ({ method }) => method === 'server/discover'],
    ['dropped', ({ method }, response) => method === 'server/discover' && response.destroy()],
  ])('falls back when the probe is %s', async (_, intercept) => {
    const { connection } = await rig({ intercept }, { connectTimeoutMs: 4500 });
    expect(await textOf(call(connection))).toBe('act ok');
  });

  it.each([{}, { capabilities: { tools: true }, serverInfo: { name: 'bare' } }])(
    'takes an answer to initialize that has only the revision and %j',
    async (rest) => {
      const result = { protocolVersion: '2025-03-26', ...rest };
      const { connection } = await rig({
        intercept: ({ method, message }, response) =>
          method === 'initialize' && response.end(JSON.stringify({ id: message['id'], result })),
      });
      expect(await textOf(call(connection))).toBe('act ok');
    },
  );

  it('does not fall back from a server that shows that it is modern', async () => {
    const { connection, server } = await rig({
      intercept: ({ message: { id } }, res) => res.writeHead(400).end(JSON.stringify({ id, error: { code: -32021 } })),
    });
    expect(await failureOf(call(connection))).toMatchObject({ code: -32021, step: 'handshake', delivery: 'not_sent' });
    expect(server.requests).toHaveLength(1);
  });

  it.each([
    ['sse', '/sse', ['GET']],
    ['sse', '/events', ['server/discover', 'initialize', 'GET']],
    ['streamable-http', '/sse', ['GET', 'server/discover', 'initialize']],
    ['stateless-http', '/sse', ['GET', 'server/discover']],
  ] as const)('finds %s at %s by trying %j', async (transport, path, tried) => {
    const { connections, server } = await rig({ transport });
    await call(connections.open(httpTarget(new URL(path, server.url).href), null));
    expect(server.requests.slice(0, tried.length).map((sent) => sent.method || sent.httpMethod)).toEqual(tried);
  });

  it('tries only the transport that the operator chose', async () => {
    const { connections, server } = await rig({ transport: 'stateless-http' });
    await failureOf(call(connections.open(httpTarget(server.url, { transport: 'streamable-http' }), null)));
    expect(server.requests.map(({ method }) => method)).toEqual(['initialize']);
  });

  it('negotiates again as the server changes', async () => {
    const { connections, target, server } = await rig();
    const stages: McpScript[] = [
      {},
      { transport: 'stateless-http' },
      { transport: 'streamable-http' },
      { sessions: true },
      { transport: 'sse' },
    ];
    for (const stage of stages) {
      server.set(stage);
      await call(connections.open(target, null));
    }
    expect(server.calls).toHaveLength(stages.length);
  });

  it('names a revision that it cannot speak, and ends the session', async () => {
    const { connection, server } = await rig({ protocolVersion: '2031-01-01', sessions: true });
    expect((await failureOf(call(connection))).message).toContain("revision '2031-01-01'");
    expect(server.openSessions).toBe(0);
  });

  it('reports a silent server as a handshake that timed out', async () => {
    const { connection } = await rig({ hang: true }, { connectTimeoutMs: 300 });
    expect(await failureOf(call(connection))).toMatchObject({
      kind: 'timeout',
      step: 'handshake',
      delivery: 'not_sent',
    });
  });

  it('sends nothing to an address that is not allowed', async () => {
    const { connections, server } = await rig();
    const target = httpTarget(server.url, { allow: { entries: [], setting: 'inline_egress' } });
    const failure = await failureOf(call(connections.open(target, null)));
    expect(failure).toMatchObject({ kind: 'denied', message: expect.stringContaining('inline_egress') });
    expect(server.requests).toEqual([]);
  });
});

describe('redirects', () => {
  it.each([307, 308])('follows a %i to a trailing slash with body and credentials', async (status) => {
    const { connections, server } = await rig({
      intercept: ({ path }, response) => path === '/mcp' && response.writeHead(status, { location: '/mcp/' }).end(),
    });
    await call(connections.open(httpTarget(server.url, { headers: { authorization: 'Bearer abc' } }), null));
    expect(server.calls).toMatchObject([{ headers: { authorization: 'Bearer abc' } }]);
  });

  it('refuses another origin, and says so', async () => {
    const other = await newServer();
    const { connection } = await rig({ intercept: (_, res) => res.writeHead(307, { location: other.url }).end() });
    expect((await failureOf(call(connection))).message).toContain('another origin');
    expect(other.requests).toEqual([]);
  });
});

describe('the message endpoint of HTTP+SSE', () => {
  it('is explained when it lies outside a path prefix, and can be overridden', async () => {
    const { connections, server } = await rig({
      transport: 'sse',
      intercept: ({ path }, response) => !path.startsWith('/team/') && response.writeHead(404).end(),
    });
    const url = new URL('/team/sse', server.url).href;
    expect((await failureOf(call(connections.open(httpTarget(url), null)))).message).toContain('sse_message_path');

    await call(connections.open(httpTarget(url, { sseMessagePath: '/team/post' }), null));
    expect(server.requests.at(-1)?.path).toMatch(/^\/team\/post\?session=/);
  });

  it('must be on the same origin', async () => {
    const other = await newServer();
    const { connection } = await rig({
      transport: 'sse',
      intercept: (_, response) =>
        response
          .writeHead(200, { 'content-type': 'text/event-stream' })
          .write(`event: endpoint\ndata: ${other.url}\n\n`),
    });
    expect((await failureOf(call(connection))).message).toContain('another origin');
    expect(other.requests).toEqual([]);
  });
});
