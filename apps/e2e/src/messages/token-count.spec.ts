import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { sharedToolgate, type Toolgate } from '../harness';
import { stopping, type SceneSetup } from '../harness/scene';
import { ASK_USER, followUp, KINDS, MCP, openMessages, QUESTION, SERVER, TOOLSET } from './messages.fixture';

let toolgate: Toolgate;
beforeAll(async () => {
  toolgate = await sharedToolgate();
}, 120_000);

async function openCounting(setup: SceneSetup) {
  const scene = await openMessages(toolgate, setup);
  const count = async (fields: object = {}): Promise<number> =>
    (await scene.client.beta.messages.countTokens({ model: 'scripted', messages: [QUESTION], ...fields } as any))
      .input_tokens;
  return { ...scene, count };
}

/** A provider of kind `anthropic` for the model `counted`, which only counts. */
async function startCounter(status = 200) {
  const requests: any[] = [];
  const server = createServer(async (request, response) => {
    requests.push({ path: request.url, headers: request.headers, body: await json(request) });
    const answer = status === 200 ? { input_tokens: 4711 } : { error: { message: 'Not now.' } };
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(answer));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  stopping({ stop: async () => server.close().closeAllConnections() });
  const base_url = `http://127.0.0.1:${(server.address() as any).port}/v1`;
  return {
    requests,
    providers: { counter: { kind: 'anthropic', base_url, api_key: 'counter-key', models: ['counted'] } },
  };
}

it('relays a count with no MCP to Anthropic', async () => {
  const { requests, providers } = await startCounter();
  const { count } = await openCounting({ providers });
  expect(await count({ model: 'counted', tools: [ASK_USER] })).toBe(4711);
  expect(requests).toMatchObject([{ path: '/v1/messages/count_tokens', headers: { 'x-api-key': 'counter-key' } }]);
  expect(requests[0].body).toEqual({ model: 'counted', messages: [QUESTION], tools: [ASK_USER] });
});

it('has Anthropic count the MCP tools that policy allows and their past results, and tells it of no server', async () => {
  const { requests, providers } = await startCounter();
  const { count, send, server } = await openCounting({ providers, source: { denied_tools: ['purge'] } });
  const messages = followUp(await send(), 'Thanks.');
  const mcp_servers = [{ ...SERVER, authorization_token: 'canary-token' }];
  expect(await count({ model: 'counted', messages, mcp_servers, tools: [TOOLSET, ASK_USER] })).toBe(4711);
  const [{ body }] = requests;
  expect(body.tools.map(({ name }: any) => name)).toEqual(['depot__book', 'depot__peek', 'ask_user']);
  expect(body.messages[1].content[1]).toEqual({ type: 'text', text: 'peek ok' });
  expect(JSON.stringify(requests)).not.toMatch(/canary|"mcp_/);
  expect(server.calls).toHaveLength(1);
});

it("passes on the provider's refusal", async () => {
  const { count } = await openCounting({ providers: (await startCounter(429)).providers });
  await expect(count({ model: 'counted' })).rejects.toMatchObject({
    status: 429,
    error: { error: { type: 'rate_limit_error' } },
  });
});

// The scripted provider of kind `anthropic` has no route for counting, as many that imitate Anthropic do not.
it.each(KINDS)('estimates for kind %s, with no model asked', async (kind) => {
  const { count, model } = await openCounting({ kind });
  const base = await count();
  expect(base).toBe(6);
  expect(await count({ system: 'word'.repeat(1000) })).toBe(base + 1004);
  expect(await count({ system: '倉'.repeat(1000) })).toBe(base + 1004);
  const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAAA'.repeat(20_000) } };
  expect(await count({ messages: [{ role: 'user', content: [image] }] })).toBe(1604);
  const withServer = await count(MCP);
  expect(withServer).toBeGreaterThan(base + 30);
  expect(await (await openCounting({ kind, key: { attach: ['depot'] } })).count()).toBe(withServer);
  expect(model.requests).toEqual([]);
});

it("refuses in Anthropic's envelope", async () => {
  const { count } = await openCounting({});
  await expect(count({ messages: [{ role: 'tool' }] })).rejects.toMatchObject({
    status: 400,
    error: { type: 'error', error: { param: 'messages[0].role' } },
  });
});
