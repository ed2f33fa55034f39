import { eventually, freePort, startMcpServer } from '@toolgate/testing';
import { startEmbedded, type Toolgate } from '../harness';
import { gate, openScene, stopping, type SceneSetup } from '../harness/scene';
import { callText, LIST, postMcp, textOf } from './mcp.fixture';

let toolgate: Toolgate;
beforeAll(async () => {
  const env = {
    TOOLGATE_MCP_ALLOWED_HOSTS: 'tools.example.com',
    TOOLGATE_MCP_ALLOWED_ORIGINS: 'https://IDE.example.com:443/',
    TOOLGATE_DISCOVERY_TIMEOUT_SECONDS: '600',
  };
  toolgate = await startEmbedded({ env });
}, 120_000);
afterAll(() => toolgate.stop());

async function open(setup: SceneSetup = {}) {
  const scene = await openScene(toolgate, setup);
  const post = (path: string, body: string | object, headers?: object) =>
    postMcp(toolgate.gateways[0].url + path, scene.tenant.key, body, headers);
  const names = async (path: string) => (await post(path, LIST)).body.result.tools.map(({ name }: any) => name);
  return { ...scene, post, names };
}
const another = async (script = {}) => stopping(await startMcpServer({ tools: [{ name: 'find' }], ...script }));

describe('sources', () => {
  it('offers only what the key reaches, and refuses another label as if it did not exist', async () => {
    const kb = await another();
    const { post, names, logged } = await open({ sources: { kb: { url: kb.url } }, key: { tools: ['depot/p*'] } });
    expect(await names('/mcp')).toEqual(['depot__peek', 'depot__purge']);
    const [unreached, unknown] = [await post('/mcp/kb', LIST), await post('/mcp/xy', LIST)];
    expect([unreached.status, unreached.text.replace('kb', 'xy')]).toEqual([404, unknown.text]);
    expect((await post('/mcp', callText('kb__find'))).body.error.code).toBe(-32602);
    expect(kb.requests).toEqual([]);
    await logged([{ tool: 'kb__find', decision: 'denied' }]);
  });

  it("keeps a key's attached sources out of another source's endpoint", async () => {
    const kb = await another();
    const { post, names } = await open({ sources: { kb: { url: kb.url } }, key: { attach: ['kb'] } });
    expect(await names('/mcp/depot')).toEqual(['book', 'peek', 'purge']);
    expect((await post('/mcp/depot', callText('find'))).body.error.code).toBe(-32602);
    expect(kb.requests).toEqual([]);
  });

  it('tells of a dead source and serves the others', async () => {
    const { post } = await open({ sources: { dead: { url: `http://127.0.0.1:${await freePort()}/mcp` } } });
    const failed = expect.stringContaining("Error retrieving tool list from MCP server: 'dead'");
    const { result } = (await post('/mcp', LIST)).body;
    expect([result.tools.length, result._meta['toolgate/warnings']]).toEqual([3, [failed]]);
    for (const reply of [await post('/mcp/dead', LIST), await post('/mcp', callText('dead__find'))]) {
      expect(reply).toMatchObject({ status: 424, body: { id: 1, error: { message: failed } } });
    }
  });

  it('serves the others when a source has lost its permitted address', async () => {
    const kb = await another();
    const { post, tenant, server } = await open({ sources: { kb: { url: kb.url } } });
    await toolgate.admin.patch(tenant.path, { egress: [new URL(server.url).host] });
    const { result } = (await post('/mcp', LIST)).body;
    expect([result.tools.length, result._meta['toolgate/warnings']]).toEqual([3, [expect.stringContaining("'kb'")]]);
    expect((await post('/mcp/kb', LIST)).status).toBe(403);
  });

  it('does not make a call wait for a source that cannot own its name', async () => {
    const silent = await another({ hang: true });
    const { post } = await open({ sources: { depo: { url: silent.url } } });
    expect(textOf((await post('/mcp', callText('depot__peek'))).body.result)).toBe('peek ok');
    expect(silent.requests).toEqual([]);
  });

  it('routes names that collide or are shortened', async () => {
    const labels = ['a', 'a__b', 'l'.repeat(64)];
    const servers = await Promise.all(['b__c', 'c', 'x.y'].map((name) => another({ tools: [{ name }] })));
    const sources = Object.fromEntries(labels.map((label, index) => [label, { url: servers[index]!.url }]));
    const { post, names } = await open({ sources, source: { allowed_tools: [] } });
    const answers = await Promise.all((await names('/mcp')).map((name: string) => post('/mcp', callText(name))));
    expect(answers.map(({ body }) => textOf(body.result)).sort()).toEqual(['b__c ok', 'c ok', 'x.y ok']);
  });
});

describe('calls', () => {
  it('keeps large integers exact in schemas, arguments and results', async () => {
    const row = 9007199254740995n;
    const run = () => ({ raw: `{"content":[],"structuredContent":{"row":${row}}}` });
    const inputSchema = { type: 'object', properties: { row: { maximum: row } } };
    const { post, server } = await open({ server: { tools: [{ name: 'read', inputSchema, run }] } });
    const written = `{ "row": ${row}, "price": 1.50, "__proto__": {} }`;
    expect((await post('/mcp/depot', LIST)).text).toContain(`"maximum":${row}`);
    expect((await post('/mcp/depot', callText('read', written))).text).toContain(`"structuredContent":{"row":${row}}`);
    expect(server.calls[0]!.argumentsText).toBe(written);
  });

  it('denies and logs arguments that repeat a key', async () => {
    const { post, server, logged } = await open();
    const { result } = (await post('/mcp/depot', callText('book', '{"seats":1,"seats":99}'))).body;
    expect([result.isError, textOf(result), server.calls]).toEqual([
      true,
      expect.stringContaining('repeats a key'),
      [],
    ]);
    await logged([{ tool: 'book', decision: 'denied' }]);
  });

  it("takes context from the key, and nothing from the client's _meta", async () => {
    const { post, server } = await open({ key: { context: { user: 'ada', metadata: { desk: 'north' } } } });
    const meta = ',"_meta":{"toolgate/user":"root","toolgate/assertion":"x","_aiv_nonce":"x","other":1}';
    await post('/mcp/depot', callText('peek', '{}', meta), { 'x-toolgate-user': 'bo' });
    expect(server.calls[0]!.meta).toEqual({
      progressToken: expect.any(Number),
      'toolgate/user': 'ada',
      'toolgate/call_source': 'mcp',
      'toolgate/conversation': null,
      'toolgate/metadata': { desk: 'north' },
      'toolgate/call_id': expect.any(String),
      'toolgate/nonce': expect.any(String),
    });
    expect(server.calls[0]!.headers.authorization).toBeUndefined();
  });

  it('counts a key that reaches an untrusted source as tainted, unless it names a conversation', async () => {
    const { post, tenant } = await open({
      sources: { web: { url: (await another()).url, untrusted: true } },
      rules: [{ name: 'clean-hands', tools: ['depot/book'], when: 'run.tainted', effect: 'deny' }],
    });
    const book = async (headers = {}) =>
      (await post('/mcp/depot', callText('book'), headers)).body.result._meta['toolgate/call'].decision;
    const named = { 'x-toolgate-conversation': 'c1' };
    const { key } = await toolgate.admin.post(`${tenant.path}/keys`, { name: 'narrow', tools: ['depot/*'] });
    expect([await book(), await book({ authorization: `Bearer ${key}` }), await book(named)]).toEqual([
      'denied',
      'allowed',
      'allowed',
    ]);
    expect(textOf((await post('/mcp', callText('web__find'), named)).body.result)).toContain('<untrusted-data-');
    expect(await book(named)).toBe('denied');
  });

  it('gives two requests that wait for one approval the result of its one call', async () => {
    const image = { type: 'image', data: 'AAAA', mimeType: 'image/png' };
    const { server, decide, tenant } = await open({
      server: { tools: [{ name: 'book', run: () => ({ content: [image] }) }] },
      rules: [{ name: 'ask-first', tools: ['*/*'], effect: 'approve' }],
    });
    const headers = {
      authorization: `Bearer ${tenant.key}`,
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
      'x-toolgate-wait': '50',
    };
    // The headers come with the first keep-alive comment.
    const send = () =>
      fetch(`${toolgate.gateways[0].url}/mcp/depot`, { method: 'POST', headers, body: callText('book') });
    const waiting = [await send(), await send()];
    await decide(true);
    for (const reply of waiting) expect(await reply.text()).toContain(JSON.stringify([image]));
    expect(server.calls).toHaveLength(1);
  });

  it('cancels a call when its client leaves', async () => {
    const { post, server } = await open({
      server: { tools: [{ name: 'slow', run: (_, call) => call.untilCancelled }] },
    });
    const controller = new AbortController();
    const call = post('/mcp/depot', callText('slow'), { signal: controller.signal }).catch(() => 'left');
    await eventually(() => expect(server.calls).toHaveLength(1));
    controller.abort();
    await server.calls[0]!.untilCancelled;
    expect(await call).toBe('left');
  });

  it("ignores a cancellation under another key, or one that could mean either of two clients' calls", async () => {
    const done = gate();
    const { post, server, tenant } = await open({ server: { tools: [{ name: 'slow', run: () => done.passed }] } });
    const { key } = await toolgate.admin.post(`${tenant.path}/keys`, { name: 'app' });
    const cancel = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } };
    const calls = [];
    for (const headers of [{ authorization: `Bearer ${key}` }, {}]) {
      calls.push(post('/mcp/depot', callText('slow')));
      await eventually(() => expect(server.calls).toHaveLength(calls.length));
      expect((await post('/mcp/depot', cancel, headers)).status).toBe(202);
    }
    done.open();
    expect((await Promise.all(calls)).map(({ body }) => textOf(body.result))).toEqual(['slow ok', 'slow ok']);
  });

  it("counts against the key's limit", async () => {
    const { post } = await open({ settings: { limits: { requests_per_key_per_minute: 1 } } });
    const ping = { ...LIST, method: 'ping' };
    const padded = (message: object) => JSON.stringify(message).padEnd(100_000);
    expect((await post('/mcp', padded(LIST))).status).toBe(200);
    expect([(await post('/mcp', ping)).status, (await post('/mcp', padded(ping))).status]).toEqual([200, 429]);
    expect(await post('/mcp', callText('depot__peek'))).toMatchObject({
      status: 429,
      headers: { 'retry-after': expect.any(String) },
      body: { id: 1, error: { data: { code: 'rate_limited' } } },
    });
  });
});

describe('requests', () => {
  const CALL = callText('peek');

  it.each<[string, string, object, number, string]>([
    ['an unknown key', CALL, { authorization: 'Bearer tgk_none' }, 401, 'unknown'],
    ['another Host', CALL, { host: 'rebound.example.com' }, 403, 'TOOLGATE_MCP_ALLOWED_HOSTS'],
    ['another Origin', CALL, { origin: 'https://page.example.com' }, 403, 'TOOLGATE_MCP_ALLOWED_ORIGINS'],
    ['an Origin on another port', CALL, { origin: 'https://ide.example.com:8443' }, 403, 'Origin'],
    ['an opaque Origin', CALL, { origin: 'null' }, 403, 'Origin'],
    ['an idempotency key', CALL, { 'idempotency-key': 'k1' }, 400, 'Idempotency-Key'],
    ['a run to resume', CALL, { 'x-toolgate-run': 'run_1' }, 400, 'x-toolgate-run'],
    ['a bad wait', CALL, { 'x-toolgate-wait': 'soon' }, 400, 'x-toolgate-wait'],
    ['a long user', CALL, { 'x-toolgate-user': 'u'.repeat(513) }, 400, 'x-toolgate-user'],
    ['broken JSON', CALL.slice(0, -1), {}, 400, 'not valid JSON'],
    ['an empty batch', '[]', {}, 400, 'batch'],
    ['a long batch', `[${Array(21).fill(CALL)}]`, {}, 400, 'batch'],
    ['two names in a batch', `[${CALL},${callText('peek', '{}', ',"name":"purge"')}]`, {}, 400, 'repeats a key'],
    ['two names', callText('peek', '{}', ',"name":"purge"'), {}, 400, 'repeats a key'],
    ['two sets of arguments', callText('peek', '{}', ',"arguments":{"a":1}'), {}, 400, 'repeats a key'],
    ['deep nesting', callText('peek', `{"a":${'['.repeat(9999)}${']'.repeat(9999)}}`), {}, 400, 'nested'],
    ['arguments that are a list', callText('peek', '[1]'), {}, 200, 'arguments'],
    ['a client that takes neither form of answer', CALL, { accept: 'text/html' }, 406, 'application/json'],
    ['another revision', CALL, { 'mcp-protocol-version': '1999-01-01' }, 400, 'version'],
    ['GET', '', { method: 'GET' }, 405, 'POST'],
    ['DELETE', '', { method: 'DELETE' }, 405, 'POST'],
  ])('refuses %s', async (_name, body, headers, status, words) => {
    const { post, server } = await open();
    const reply = await post('/mcp/depot', body, headers);
    expect([reply.status, reply.body.error.message, server.calls]).toEqual([
      status,
      expect.stringContaining(words),
      [],
    ]);
  });

  it('admits loopback, and the hosts and origins that are set', async () => {
    const { post } = await open();
    const admitted = [
      { host: 'localhost:8080', origin: 'http://localhost:6274' },
      { host: 'Tools.example.com', origin: 'https://ide.example.com' },
    ];
    for (const headers of admitted) expect((await post('/mcp', LIST, headers)).status).toBe(200);
  });

  it('marks its lists private, and keeps no session', async () => {
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': '2026-07-28',
      'io.modelcontextprotocol/clientCapabilities': {},
    };
    const headers = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/list' };
    const reply = await (await open()).post('/mcp', { ...LIST, params: { _meta } }, headers);
    expect(reply.body.result).toMatchObject({ cacheScope: 'private', ttlMs: 0, resultType: 'complete' });
    expect([reply.headers['cache-control'], reply.headers['mcp-session-id']]).toEqual(['private, no-store', undefined]);
  });

  it('ends a subscription to nothing at once', async () => {
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': '2026-07-28',
      'io.modelcontextprotocol/clientCapabilities': {},
    };
    const method = 'subscriptions/listen';
    const listen = { ...LIST, method, params: { _meta, notifications: {} } };
    const reply = await (
      await open()
    ).post('/mcp', listen, { 'mcp-protocol-version': '2026-07-28', 'mcp-method': method });
    expect([reply.text.includes('acknowledged'), reply.body.result.resultType]).toEqual([true, 'complete']);
  });
});
