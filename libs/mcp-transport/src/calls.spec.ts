import { eventually } from '@toolgate/testing';
import { call, failureOf, httpTarget, rig, textOf, WAYS } from './rig.fixture';
import { secretsOf } from './secrets';

describe.each(WAYS)('a call over %s', (_, way) => {
  it('keeps arguments and results exact, and carries headers and _meta', async () => {
    const raw = '{"content":[],"structuredContent":{"row":9007199254740995}}';
    const { server, connections } = await rig({ ...way, tools: [{ name: 'act', run: () => ({ raw }) }] });
    const connection = connections.open(httpTarget(server.url, { headers: { 'X-Team': 'blue' } }), null);
    const argumentsText = '{"row":9007199254740995, "price":1.50,"q":"é🙂"}';

    const answer = await call(connection, { argumentsText, meta: async () => ({ 'toolgate/user': 'ann' }) });

    expect(answer).toEqual({
      result: { content: [], structuredContent: { row: 9007199254740995n } },
      sessionLost: false,
    });
    expect(server.calls).toMatchObject([{ argumentsText, meta: { 'toolgate/user': 'ann' } }]);
    expect(new Set(server.requests.map(({ headers }) => headers['x-team']))).toEqual(new Set(['blue']));
  });

  it('gives parallel calls their own answers', async () => {
    const { connection, server } = await rig({ ...way, tools: [{ name: 'act', run: ({ n }) => `got ${n}` }] });
    const numbers = [...Array(20).keys()];
    const texts = await Promise.all(numbers.map((n) => textOf(call(connection, { argumentsText: `{"n":${n}}` }))));
    expect(texts).toEqual(numbers.map((n) => `got ${n}`));
    expect(server.count('initialize')).toBeLessThanOrEqual(1);
  });

  it('is not sent again when its answer is lost', async () => {
    const { connection, server } = await rig({ ...way, tools: [{ name: 'act', run: (_, { drop }) => drop() }] });
    expect(await failureOf(call(connection))).toMatchObject({ kind: 'unreachable', delivery: 'unknown' });
    expect(server.count('tools/call')).toBe(1);
  });

  it('is known not to have been sent when the server is down', async () => {
    const { connection, server } = await rig(way);
    await server.stop();
    expect(await failureOf(call(connection))).toMatchObject({
      kind: 'unreachable',
      step: 'address',
      delivery: 'not_sent',
    });
  });

  it('is cancelled on the server, before its session ends', async () => {
    const { connection, server } = await rig({
      ...way,
      tools: [{ name: 'act', run: (_, call) => call.untilCancelled }],
    });
    const cancel = new AbortController();
    const failure = failureOf(call(connection, { signal: cancel.signal }));
    await eventually(() => expect(server.calls).toHaveLength(1));
    cancel.abort();
    connection.close();

    expect(await failure).toMatchObject({ kind: 'aborted', delivery: 'unknown' });
    await eventually(() => expect([server.calls[0].cancelled, server.openSessions]).toEqual([true, 0]));
  });

  it('times out as unknown', async () => {
    const { connection, server } = await rig(way);
    await call(connection);
    server.setTools([{ name: 'act', run: (_, call) => call.untilCancelled }]);
    expect(await failureOf(call(connection, { timeoutMs: 300 }))).toMatchObject({
      kind: 'timeout',
      delivery: 'unknown',
    });
  });

  it('is not sent if cancelled first, or if meta or beforeSend throws', async () => {
    const { connection, server } = await rig(way);
    const refusal = new Error('lease lost');
    const refuse = () => {
      throw refusal;
    };
    await expect(call(connection, { beforeSend: refuse })).rejects.toBe(refusal);
    await expect(call(connection, { meta: refuse })).rejects.toBe(refusal);
    expect(await failureOf(call(connection, { signal: AbortSignal.abort() }))).toMatchObject({ delivery: 'not_sent' });
    await call(connection);
    expect(server.count('tools/call')).toBe(1);
  });

  it('passes on progress', async () => {
    const { connection } = await rig({
      ...way,
      tools: [{ name: 'act', run: (_, { progress }) => [1, 2].forEach((n) => progress({ progress: n, total: 2 })) }],
    });
    const seen: unknown[] = [];
    await call(connection, { onProgress: (params) => seen.push(params) });
    expect(seen).toEqual([1, 2].map((progress) => ({ progress, total: 2 })));
  });

  it("masks secrets in the server's error and cuts it short", async () => {
    const run = () => Promise.reject(new Error(`bad CANARY-1, CANARY 2 ${'x'.repeat(5000)}`));
    const { connections, server } = await rig({ ...way, tools: [{ name: 'act', run }] });
    const target = httpTarget(`${server.url}?key=CANARY%202`, { headers: { Authorization: 'Bearer CANARY-1' } });

    const failure = await failureOf(call(connections.open(target, null)));

    expect(failure).toMatchObject({ kind: 'rpc', code: -32603, delivery: 'answered' });
    expect(failure.message).toMatch(
      /^The server answered with error -32603: bad \[redacted\], \[redacted\] x{400,500}…$/,
    );
  });

  it.each([
    ['one huge result', () => 'x'.repeat(300_000)],
    [
      'a flood of notices',
      (_: unknown, { send, untilCancelled }: any) => {
        for (let n = 0; n < 400; n++) send({ method: 'notifications/message', params: { data: 'x'.repeat(1000) } });
        return untilCancelled;
      },
    ],
  ])('meets the byte cap with %s', async (_, run) => {
    const { connection } = await rig({ ...way, tools: [{ name: 'act', run }] }, { maxResultBytes: 100_000 });
    expect(await failureOf(call(connection))).toMatchObject({ kind: 'too_large', delivery: 'unknown' });
  });

  it('refuses an answer with too many values', async () => {
    const run = () => ({ raw: `{"content":[${'0,'.repeat(1_000_000)}0]}` });
    const { connection } = await rig({ ...way, tools: [{ name: 'act', run }] }, { maxResultBytes: 2 ** 22 });
    expect(await failureOf(call(connection))).toMatchObject({
      kind: 'too_large',
      delivery: 'unknown',
      message: "The server's answer has more than 1000000 values.",
    });
  });

  it.each(['{"content":[}', `{"a":${'['.repeat(500)}${']'.repeat(500)}}`, '7'])(
    'fails without waiting on a result that cannot be read (%#)',
    async (raw) => {
      const { connection } = await rig({ ...way, tools: [{ name: 'act', run: () => ({ raw }) }] });
      expect(await failureOf(call(connection))).toMatchObject({ kind: 'protocol', delivery: 'unknown' });
    },
  );
});

it.each([
  [400, 'http', 'answered'],
  [401, 'auth', 'answered'],
  [404, 'http', 'answered'],
  [408, 'http', 'unknown'],
  [429, 'http', 'answered'],
  [500, 'http', 'unknown'],
  [504, 'http', 'unknown'],
  [202, 'protocol', 'unknown'],
])('reports HTTP %i as %s, %s, and does not send the call again', async (status, kind, delivery) => {
  const { connection, server } = await rig();
  await call(connection);
  server.set({ status });
  expect(await failureOf(call(connection))).toMatchObject({ kind, delivery });
  expect(server.count('tools/call')).toBe(2);
});

it('declares no capabilities, answers a ping and refuses other requests', async () => {
  const replies = () => server.requests.filter(({ method, httpMethod }) => !method && httpMethod === 'POST');
  const run = async (_: unknown, { send }: any) => {
    send({ id: 'a', method: 'ping' });
    send({ id: 'b', method: 'sampling/createMessage', params: {} });
    await eventually(() => expect(replies()).toHaveLength(2));
  };
  const { connection, server } = await rig({ sessions: true, tools: [{ name: 'act', run }] });

  await call(connection);

  expect(server.requests.find(({ method }) => method === 'initialize')?.params['capabilities']).toEqual({
    extensions: { 'io.modelcontextprotocol/ui': expect.anything() },
  });
  expect(Object.fromEntries(replies().map(({ message }) => [message['id'], message]))).toMatchObject({
    a: { result: {} },
    b: { error: { code: -32601 } },
  });
});

describe('OAuth', () => {
  async function guarded(status: number, challenge: string, tokens: string[]) {
    const { server, connections } = await rig();
    const asked: unknown[] = [];
    const token = async (rejected: unknown) => {
      if (rejected) asked.push(rejected);
      return tokens[asked.length];
    };
    const target = httpTarget(server.url, { headers: { Authorization: 'other' }, oauth: { label: 'desk', token } });
    const connection = connections.open(target, null);
    await call(connection);
    server.set({
      intercept: ({ headers }, response) =>
        headers.authorization !== 'Bearer good' && response.writeHead(status, { 'www-authenticate': challenge }).end(),
    });
    return { server, connection, target, asked };
  }

  it.each([
    [401, 'Bearer error="invalid_token"'],
    [403, 'Bearer error="insufficient_scope", scope="write"'],
  ])('replaces a token that drew %i', async (status, challenge) => {
    const { server, connection, target, asked } = await guarded(status, challenge, ['old', 'good']);
    let checks = 0;
    await call(connection, { beforeSend: () => checks++ });
    expect([asked, checks, server.calls.length]).toEqual([[{ token: 'old', challenge }], 2, 2]);
    expect(secretsOf(target)).toEqual(expect.arrayContaining(['old', 'good']));
  });

  it.each([
    [401, 1],
    [403, 0],
  ])('gives up on a lasting %i after %i new tokens', async (status, renewals) => {
    const { connection, asked } = await guarded(status, 'Bearer', ['old', 'no better']);
    expect(await failureOf(call(connection))).toMatchObject({ kind: 'auth', step: 'auth', code: status });
    expect(asked).toHaveLength(renewals);
  });

  it("passes on the token source's error", async () => {
    const { server, connections } = await rig();
    const expired = new Error('The grant has expired');
    const target = httpTarget(server.url, { oauth: { label: 'desk', token: () => Promise.reject(expired) } });
    await expect(call(connections.open(target, null))).rejects.toBe(expired);
    expect(server.requests).toEqual([]);
  });
});

describe('revision 2026-07-28', () => {
  const transport = 'stateless-http';

  it('repeats annotated arguments in headers', async () => {
    const { connection, server } = await rig({ transport, tools: [{ name: 'größe' }] });
    const mirrored = (type: string, name: string) => ({ type, 'x-mcp-header': name });
    const properties = {
      region: mirrored('string', 'Region'),
      note: mirrored('string', 'Note'),
      toString: mirrored('string', 'Absent'),
      none: mirrored('string', 'None'),
      at: { properties: { row: mirrored('integer', 'Row'), dry: mirrored('boolean', 'Dry') } },
    };
    const argumentsText = '{"region":"eu","note":"a\\r\\nb","none":null,"at":{"row":9007199254740995,"dry":false}}';

    await call(connection, { name: 'größe', inputSchema: { properties }, argumentsText });

    const sent = Object.entries(server.calls[0].headers).filter(([name]) => /^mcp-(param|name)/.test(name));
    expect(Object.fromEntries(sent)).toEqual({
      'mcp-name': '=?base64?Z3LDtsOfZQ==?=',
      'mcp-param-region': 'eu',
      'mcp-param-note': '=?base64?YQ0KYg==?=',
      'mcp-param-row': '9007199254740995',
      'mcp-param-dry': 'false',
    });
  });

  it('continues a call that answers with only a requestState', async () => {
    const run = (_: unknown, { params }: any) =>
      params.requestState === 's"1' ? 'done' : { resultType: 'input_required', requestState: 's"1' };
    const { connection } = await rig({ transport, tools: [{ name: 'act', run }] });
    expect(await textOf(call(connection))).toBe('done');
  });

  it.each([
    [
      { resultType: 'input_required', requestState: 's', inputRequests: { a: { method: 'roots/list' } } },
      'answered',
      1,
    ],
    [{ resultType: 'input_required', requestState: 's' }, 'unknown', 11],
    [{ resultType: 'task', taskId: '1' }, 'unknown', 1],
  ])('gives up on %j', async (result, delivery, requests) => {
    const { connection, server } = await rig({ transport, tools: [{ name: 'act', run: () => result }] });
    expect(await failureOf(call(connection))).toMatchObject({ kind: 'protocol', delivery });
    expect(server.calls).toHaveLength(requests);
  });
});
