import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { startMcpServer } from '@toolgate/testing';
import type { Toolgate } from '../harness';
import { calling, gate, openScene, stopping, thenEcho } from '../harness/scene';

const KEY = 'sk-CANARYq7Zr2LxP9vKd4TmW8s';
const SEGMENT = 'CANARYn5Hc8BwE3uJf6GyA1k';

async function serve(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return stopping({ url, stop: async () => server.close().closeAllConnections() });
}

export default function (toolgate: Toolgate): void {
  describe.each([
    ['openai', '/v1/chat/completions'],
    ['anthropic', '/v1/messages'],
  ])('a relay to %s', (kind, path) => {
    async function relayed(api_key: string, stream: boolean, listener: RequestListener) {
      const base_url = `${(await serve(listener)).url}/${SEGMENT}/v1`;
      const { key } = await toolgate.admin.createTenant({ providers: { model: { kind, base_url, api_key } } });
      return fetch(toolgate.gateways[0]!.url + path, {
        method: 'POST',
        headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
        body: JSON.stringify({ model: 'any', max_tokens: 9, stream, messages: [{ role: 'user', content: 'Hi' }] }),
      });
    }
    const error = (key: string, segment: string) =>
      JSON.stringify({ type: 'error', error: { message: `Bad key ${key} at /${segment}/v1` } });

    test('masks the secrets that an error in a 200 quotes', async () => {
      const reply = await relayed(KEY, false, (_, response) =>
        response.writeHead(200, { 'content-type': 'application/json' }).end(error(KEY, SEGMENT)),
      );
      expect(await reply.text()).toBe(error('[redacted]', '[redacted]'));
    });

    test('masks a key that is cut across chunks, and holds back no event', async () => {
      const stream = (key: string, segment: string) => `data: {"type": "ping"}\n\ndata: ${error(key, segment)}\n\n`;
      const [sent, firstRead] = [stream(KEY, SEGMENT), gate()];
      const cut = sent.indexOf(KEY) + 12;
      const reply = await relayed(KEY, true, (_, response) => {
        response.writeHead(200, { 'content-type': 'text/event-stream' }).write(sent.slice(0, cut));
        void firstRead.passed.then(() => response.end(sent.slice(cut)));
      });
      let text = '';
      for await (const piece of reply.body!.pipeThrough(new TextDecoderStream())) {
        if ((text += piece).includes('\n\n')) firstRead.open();
      }
      expect(text).toBe(stream('[redacted]', '[redacted]'));
    });
  });

  test('results keep ordinary values, and lose short and path secrets', async () => {
    const text = (key: string, segment: string, id: string) =>
      `3 open issues; invoice 91002345 of ${id}; key ${key}, not xab1cdx; /s/${segment}/mcp`;
    const run = () => text('ab1cd', SEGMENT, '100234');
    const server = stopping(await startMcpServer({ tools: [{ name: 'peek', run }] }));
    const { ask, tenant } = await openScene(toolgate, {
      script: thenEcho(calling('depot__peek')),
      source: {
        url: server.url.replace('/mcp', `/s/${SEGMENT}/mcp?toolsets=issues`),
        headers: { 'X-Account-Id': '100234', 'X-Api-Key': 'ab1cd' },
      },
    });
    expect((await ask()).text).toBe(text('[redacted]', '[redacted]', '100234'));

    await toolgate.admin.patch(`${tenant.path}/sources/depot`, { mask: { 'x-account-id': true, 'X-Api-Key': false } });
    const { key } = await toolgate.admin.post(`${tenant.path}/keys`, { name: 'later' });
    expect((await ask({ key })).text).toBe(text('ab1cd', '[redacted]', '[redacted]'));
  });

  test('a secret in a path is shown nowhere, and is kept when its mask is sent back', async () => {
    const { admin } = toolgate;
    const server = await serve((request, response) =>
      response
        .writeHead(400, { 'content-type': 'application/json' })
        .end(JSON.stringify({ jsonrpc: '2.0', id: null, error: { code: -32000, message: `No ${request.url}` } })),
    );
    const [url, shown] = [`${server.url}/s/${SEGMENT}/mcp`, `${server.url}/s/***/mcp`];
    const { path } = await admin.createTenant({
      sources: { zap: { url } },
      providers: { model: { kind: 'openai', base_url: url } },
    });
    await admin.put(`${path}/webhooks/chat`, { url, secret: 'a secret to sign deliveries with' });

    const document = await admin.get(`${path}/config`);
    expect(document).toMatchObject({
      sources: { zap: { url: shown } },
      providers: { model: { base_url: shown } },
      webhooks: { chat: { url: shown } },
    });
    expect((await admin.put(`${path}/config`, document)).changes).toEqual([]);
    await admin.patch(`${path}/sources/zap`, { description: 'Zaps' });
    expect((await admin.post(`${path}/sources/zap/check`)).message).toContain('No /s/[redacted]/mcp');
    for (const route of ['sources', 'providers', 'webhooks', 'changes', 'audit/export']) {
      expect(JSON.stringify(await admin.get(`${path}/${route}`))).not.toContain('CANARY');
    }
  });

  test("a source's mask takes only names that it has, and shows no stored segment", async () => {
    const { admin } = toolgate;
    const at = (rest: string) => `http://127.0.0.1:9/${rest}`;
    const url = at(`ab1cd/${SEGMENT}?team=blue`);
    const settings = { mask: { '/1': true, team: true }, timeout_seconds: 90 };
    const tenant = await admin.createTenant({ sources: { zap: { url, ...settings } } });
    const path = `${tenant.path}/sources/zap`;
    const document = await admin.get(`${tenant.path}/config`);
    expect(document.sources.zap).toMatchObject({ url: at('***/***?***'), ...settings });
    expect((await admin.put(`${tenant.path}/config`, document)).changes).toEqual([]);

    for (const [patch, param] of [
      [{ mask: { taem: true } }, 'mask.taem'],
      [{ mask: { '/3': true } }, 'mask./3'],
      [{ mask: { TEAM: false } }, 'mask.TEAM'],
      [{ mask: { '/1': null } }, 'url'],
      [{ mask: { '/2': false } }, 'url'],
      [{ url: at('***/***/sse?***') }, 'url'],
      [{ url: null, command: 'notes' }, 'mask'],
    ] as const) {
      expect((await admin.request('PATCH', path, patch)).body.error).toMatchObject({ code: 'invalid_request', param });
    }
    expect(await admin.patch(path, { url, mask: { '/1': null, '/2': false }, timeout_seconds: null })).toMatchObject({
      timeout_seconds: null,
      url: at(`ab1cd/${SEGMENT}?***`),
      mask: { '/2': false, team: true },
    });
  });
}
