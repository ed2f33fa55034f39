import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { describeWithServices, eventually } from '@toolgate/testing';
import { startCluster, type Cluster } from '../harness';
import { calling, DEPOT, openScene, thenEcho } from '../harness/scene';
import { BOMB, endless, MIB, nested, peakMemory, sending, startHostileModel, type Attack } from './flood.fixture';

const SSE = 'text/event-stream';
const event = (data: object): string => `data: ${JSON.stringify(data)}\n\n`;
const WORDS = event({ choices: [{ index: 0, delta: { content: 'word '.repeat(800) } }] });
const CHAT = { model: 'any', messages: [{ role: 'user', content: 'Go on.' }] };
const progress = (progressToken: unknown): string =>
  event({
    jsonrpc: '2.0',
    method: 'notifications/progress',
    params: { progressToken, progress: 1, message: 'busy '.repeat(200) },
  });

describeWithServices('planes with a heap of 192 MiB and the default size limits', () => {
  let cluster: Cluster;
  beforeAll(async () => {
    const env = { NODE_OPTIONS: '--max-old-space-size=192', TOOLGATE_CLIENT_TIMEOUT_SECONDS: '1' };
    cluster = await startCluster({ gateways: 1, env });
  }, 120_000);
  afterAll(() => cluster.stop());
  afterEach(async () => {
    for (const { url, process } of [...cluster.gateways, ...cluster.policies]) {
      expect((await fetch(`${url}/readyz`)).status).toBe(200);
      expect(peakMemory(process.pid!)).toBeLessThan(640 * MIB);
    }
  });

  /** The reply, of which nothing is read. The body goes in chunks, with no length given. */
  async function post(url: string, key: string, body: Buffer | string, headers = {}): Promise<IncomingMessage> {
    const sent = request(url, {
      method: 'POST',
      headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json', ...headers },
    });
    sent.on('error', () => {}).write(body);
    const [response] = await once(sent.end(), 'response');
    return response.on('error', () => {});
  }

  it.each<[string, Buffer | string, number, object]>([
    ['a gzip bomb', BOMB, 415, { 'content-encoding': 'gzip' }],
    ['deep nesting', `{"messages":${nested(2_000_000)}}`, 400, {}],
    ['an oversized body', Buffer.alloc(100 * MIB, ' '), 413, {}],
  ])('refuse %s from a client', async (_, body, status, headers) => {
    const { key } = await cluster.admin.createTenant();
    const statuses = [];
    for (const path of ['/v1/chat/completions', '/v1/responses', '/v1/messages', '/mcp']) {
      const accept = `application/json, ${SSE}`;
      statuses.push((await post(cluster.gateways[0].url + path, key, body, { accept, ...headers })).statusCode);
    }
    expect(statuses).toEqual([status, status, status, status]);
    const { statusCode } = await post(`${cluster.admin.url}/admin/v1/members`, cluster.admin.token, body, headers);
    expect([400, status]).toContain(statusCode);
  });

  describe.each<[string, Attack]>([
    ['a gzip bomb', sending(BOMB, { 'content-encoding': 'gzip' })],
    ['deep nesting', sending(`{"jsonrpc":"2.0","id":1,"result":{"content":${nested(4_000_000)}}}`)],
    ['an endless body', endless('application/json', '{"result":"', 'x')],
    ['an endless event', endless(SSE, 'data: ', 'x')],
    ['endless notices', endless(SSE, '', progress(1))],
  ])('meet %s from a server', (name, attack) => {
    const cause = name === 'deep nesting' ? 'not readable as JSON' : `more than the limit of ${16 * MIB} bytes`;
    const attacked = (method: string) =>
      openScene(cluster, {
        server: { intercept: (received, response) => received.method === method && attack(response) },
      });

    it('in a result with an unknown outcome, and go on', async () => {
      const { text, toolgate } = await (await attacked('tools/call')).ask();
      expect(toolgate.calls).toMatchObject([{ outcome: 'unknown' }]);
      expect(text).toMatch(cause);
    });

    it('in a listing with a 424', async () => {
      const { status, message } = await (await attacked('tools/list')).refusal();
      expect([status, message]).toEqual([424, expect.stringMatching(cause)]);
    });
  });

  it.each<[string, Attack, object]>([
    ['a gzip bomb', sending(BOMB, { 'content-encoding': 'gzip' }), {}],
    ['a gzip bomb to relay', sending(BOMB, { 'content-encoding': 'gzip' }), { tools: undefined }],
    ['deep nesting', sending(`{"choices":${nested(4_000_000)}}`), {}],
    ['an endless body', endless('application/json', '{"id":"', 'x'), {}],
    ['an endless event', endless(SSE, 'data: ', 'x'), { stream: true }],
    ['an endless stream', endless(SSE, '', WORDS), {}],
  ])('refuse %s from a model', async (_, attack, question) => {
    const { url } = await startHostileModel(attack);
    const providers = { model: { kind: 'openai', base_url: url, models: ['*'] } };
    const { refusal } = await openScene(cluster, { providers });
    expect(await refusal({ ...question })).toMatchObject({ code: 'provider_error' });
  });

  it('tell a model that its arguments nest too deeply', async () => {
    const script = thenEcho(calling('depot__peek', `{"a":${nested(200_000)}}`));
    const { ask, server, logged } = await openScene(cluster, { script });
    expect((await ask()).text).toMatch(/deep/);
    expect(server.calls).toEqual([]);
    await logged([{ decision: 'denied' }]);
  });

  it.each<[string, string, object]>([
    ['a relayed stream', 'chat/completions', CHAT],
    ['a tool loop', 'chat/completions', { ...CHAT, tools: [DEPOT] }],
    ['a response', 'responses', { model: 'any', input: 'Go on.' }],
    ['a message', 'messages', { ...CHAT, max_tokens: 100 }],
  ])('read a model no faster than the client of %s reads, and drop one that has stopped', async (_, path, body) => {
    const { url, written } = await startHostileModel(endless(SSE, '', WORDS));
    const providers = { model: { kind: 'openai', base_url: url, models: ['*'] } };
    const { tenant } = await openScene(cluster, { providers });
    const question = JSON.stringify({ ...body, stream: true });
    const response = await post(`${cluster.gateways[0].url}/v1/${path}`, tenant.key, question);
    await eventually(() => expect(written).toHaveLength(1));
    response.destroy();
    // What the sockets on the way can hold. With no back-pressure it would be the limit of 64 MiB.
    expect([response.statusCode, written[0]! < 32 * MIB]).toEqual([200, true]);
  });

  it('keep no progress notices for an MCP client that reads none', async () => {
    const { tenant, logged } = await openScene(cluster, {
      server: {
        intercept: ({ method, params }, response) =>
          method === 'tools/call' && endless(SSE, '', progress((params as any)._meta.progressToken))(response),
      },
    });
    const params = { name: 'depot__peek', arguments: {}, _meta: { progressToken: 'mine' } };
    const call = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params });
    const response = await post(`${cluster.gateways[0].url}/mcp`, tenant.key, call, {
      accept: `application/json, ${SSE}`,
    });
    await logged([{ outcome: 'unknown', duration_ms: expect.any(Number) }]);
    let received = 0;
    await new Promise((closed) => response.on('data', (bytes) => (received += bytes.length)).on('close', closed));
    expect(received).toBeGreaterThan(0);
    expect(received).toBeLessThan(12 * MIB);
  });
});
