import type { ServerResponse } from 'node:http';
import type { McpScript, RecordedMcpRequest } from '@toolgate/testing';
import type { ConnectionsOptions } from './connections';
import { call, failureOf, httpTarget, rig, textOf } from './rig.fixture';

type Refuse = (request: RecordedMcpRequest, response: ServerResponse) => unknown;

const plain =
  (status: number, text = ''): Refuse =>
  (_, response) =>
    response.writeHead(status).end(text);
const rpc =
  (status: number, code: number, message: string, id?: null): Refuse =>
  (request, response) =>
    response
      .writeHead(status, { 'content-type': 'application/json' })
      .end(JSON.stringify({ jsonrpc: '2.0', id: id === null ? id : request.message['id'], error: { code, message } }));
const exceptPing =
  (refuse: Refuse): Refuse =>
  (request, response) =>
    request.method === 'ping'
      ? response.end(JSON.stringify({ id: request.message['id'], result: {} }))
      : refuse(request, response);

/** A session that has served one call. After `forget`, the server meets its requests with `refuse`. */
async function used(script: McpScript = { sessions: true }, options: Partial<ConnectionsOptions> = {}) {
  const made = await rig(script, options);
  await call(made.connection);
  const old = made.server.calls[0].session as string;
  const isOld = ({ headers, path }: RecordedMcpRequest) => headers['mcp-session-id'] === old || path.includes(old);
  const forget = (refuse: Refuse) =>
    made.server.set({ intercept: (request, response) => isOld(request) && refuse(request, response) });
  return { ...made, forget };
}

describe.each([{ sessions: true }, { transport: 'sse' }] as const)('a lost session (%j)', (way) => {
  it.each<[string, Refuse]>([
    ['a bare 400', plain(400)],
    ['a 400 in words', plain(400, 'No transport found for sessionId')],
    ['a 400 with an error', rpc(400, -32000, 'Bad Request: No valid session ID provided', null)],
    ['a 400 with the code for bad arguments', rpc(400, -32602, 'Invalid session ID')],
    ['a 401 in words', plain(401, 'Unauthorized: Session not found')],
    ['a bare 401', plain(401)],
    ['a 403 in words', plain(403, 'Session expired')],
    ['a 404 that answers the request', rpc(404, -32603, 'Session not found')],
    ['a 409', plain(409, 'Conflict')],
    ['a 410', plain(410)],
    ['a 422', plain(422, 'Unexpected message, expect initialize request')],
    ['a body with the time', (_, response) => response.writeHead(400).end(`No session at ${performance.now()}`)],
  ])('is replaced after %s, and each waiting call runs once', async (_, refuse) => {
    const { connection, server, forget } = await used(way);
    forget(refuse);
    const answers = await Promise.all([call(connection), call(connection), call(connection)]);
    expect(answers).toMatchObject(Array(3).fill({ sessionLost: true }));
    expect([server.count('initialize'), server.calls.length]).toEqual([2, 4]);
  });

  const UNSURE: [string, Refuse][] = [
    ['a 500 in words', plain(500, 'SSE connection not established')],
    ['a 503 in words', rpc(503, -32001, 'Unknown session', null)],
    ['a 502 from the balancer of a node that is gone', plain(502, '<h1>Bad Gateway</h1>')],
  ];

  it.each(UNSURE)('is replaced for the next call after %s, and that call is not sent again', async (_, refuse) => {
    const { connection, server, forget } = await used(way);
    forget(refuse);
    expect(await failureOf(call(connection))).toMatchObject({ delivery: 'unknown' });
    expect(server.count('tools/call')).toBe(2);
    expect(await call(connection)).toMatchObject({ sessionLost: true });
  });

  it.each(UNSURE)('costs no call if it was idle, in spite of %s', async (_, refuse) => {
    const { connection, server, forget } = await used(way, { checkAfterIdleMs: 0 });
    forget(refuse);
    expect(await call(connection)).toMatchObject({ sessionLost: true });
    expect(server.count('tools/call')).toBe(2);
  });
});

it.each<[string, Refuse]>([
  ['words', rpc(200, -32005, 'Session not found or expired. Please re-initialize.')],
  ['no id', rpc(200, -32000, 'Invalid session', null)],
  ['a code alone', rpc(200, -32001, '会话不存在')],
  ["the Python SDK's words", exceptPing(rpc(200, -32602, 'Invalid request parameters'))],
  [
    "the Go SDK's words",
    exceptPing((request, response) =>
      rpc(200, 0, `method "${request.method}" is invalid during session initialization`)(request, response),
    ),
  ],
])('replaces a session whose loss is a JSON-RPC error in a 200, with %s', async (_, refuse) => {
  const { connection, server, forget } = await used();
  forget(refuse);
  expect(await call(connection)).toMatchObject({ sessionLost: true });
  expect(server.calls).toHaveLength(2);
});

it('asks for no new OAuth token when a 401 is about the session', async () => {
  const { connections, server } = await rig({ sessions: true });
  const token = async (rejected: unknown) => (rejected ? Promise.reject(new Error('No refresh token')) : 'good');
  const connection = connections.open(httpTarget(server.url, { oauth: { label: 'desk', token } }), null);
  await call(connection);
  const old = server.calls[0].session;
  const refuse = plain(401, 'Unauthorized: Session not found');
  server.set({ intercept: (request, res) => request.headers['mcp-session-id'] === old && refuse(request, res) });
  expect(await textOf(call(connection))).toBe('act ok');
});

describe('a call that ran', () => {
  it.each<[string, Refuse]>([
    ['an error about a session', rpc(200, -32001, 'Session not found')],
    ['a 404 with its own error', rpc(404, -32000, 'No such checkout session')],
    ['a bare 400', plain(400)],
    ['a 410', plain(410)],
    ['a 500', plain(500, 'Session not found')],
  ])('and fails with %s is not sent again, and keeps its session', async (_, refuse) => {
    const { connection, server, forget } = await used();
    forget((request, response) => request.method === 'tools/call' && refuse(request, response));
    await failureOf(call(connection));
    server.set({ intercept: undefined });
    expect(await call(connection)).toMatchObject({ sessionLost: false });
    expect(server.count('tools/call')).toBe(3);
  });

  it('is not sent again to a server that refuses it and every ping with a bare 400', async () => {
    const { connection, server, forget } = await used(undefined, { checkAfterIdleMs: 0 });
    forget((request, response) => request.method !== 'tools/list' && plain(400)(request, response));
    await failureOf(call(connection));
    expect([server.count('initialize'), server.count('tools/call')]).toEqual([1, 2]);
  });

  it('is not sent again when its session dies with it', async () => {
    const { connection, server } = await used();
    const run = () => (server.forgetSessions(), Promise.reject(new Error('Session not found')));
    server.setTools([{ name: 'act', run }]);
    expect(await failureOf(call(connection))).toMatchObject({ kind: 'rpc' });
    server.setTools([{ name: 'act' }]);
    expect(await call(connection)).toMatchObject({ sessionLost: true });
    expect(server.calls).toHaveLength(3);
  });

  it('is not sent again after it reported progress, though a ping fails in the same words', async () => {
    const { connection, server, forget } = await used();
    const run = (_: unknown, { progress }: any) => {
      progress({ progress: 1 });
      forget(rpc(200, -32603, 'Session closed'));
      throw new Error('Session closed');
    };
    server.setTools([{ name: 'act', run }]);
    await failureOf(call(connection));
    expect(server.count('tools/call')).toBe(2);
  });
});

it('sends no ping ahead of a call in a session that is in use', async () => {
  const { connection, server } = await used();
  await call(connection);
  expect(server.count('ping')).toBe(0);
});

it('replaces an idle HTTP+SSE stream that has gone silent', async () => {
  const { connection, server, forget } = await used({ transport: 'sse' }, { checkAfterIdleMs: 0 });
  forget(plain(202));
  expect(await call(connection)).toMatchObject({ sessionLost: true });
  expect(server.count('tools/call')).toBe(2);
}, 30_000);

describe.each([{ sessions: true }, {}, { transport: 'sse' }, { transport: 'stateless-http' }] as const)(
  "a call's own 400 that speaks of a session (%j)",
  (script) => {
    const error = { code: -32000, message: 'Refunded, but the checkout session id is unknown' };
    it.each([
      ['text', () => error.message],
      ['its answer', (id: unknown) => JSON.stringify({ jsonrpc: '2.0', id, error })],
    ])('is not sent again when that comes as %s', async (_, body) => {
      const { connection, server } = await rig(script);
      await call(connection);
      server.set({
        intercept: ({ method, message }, res) => method === 'tools/call' && res.writeHead(400).end(body(message['id'])),
      });
      expect(await failureOf(call(connection))).toMatchObject({ delivery: 'answered' });
      expect(server.count('tools/call')).toBe(2);
    });
  },
);

it("does not take a 404 that holds the call's own error for a lost session", async () => {
  const { connection, server } = await rig({ sessions: true });
  await call(connection);
  const error = { code: -32602, message: 'No such order' };
  server.set({ intercept: ({ message: { id } }, res) => res.writeHead(404).end(JSON.stringify({ id, error })) });
  expect(await failureOf(call(connection))).toMatchObject({ kind: 'rpc', code: -32602 });
  expect(server.count('tools/call')).toBe(2);
});

it('resends a refused call only once', async () => {
  const { connection, server } = await rig({
    sessions: true,
    intercept: ({ method }, response) => method === 'tools/call' && response.writeHead(404).end(),
  });
  expect(await failureOf(call(connection))).toMatchObject({ code: 404, delivery: 'answered' });
  expect(server.count('tools/call')).toBe(2);
});
