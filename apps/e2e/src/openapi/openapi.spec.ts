import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { sharedToolgate, type Toolgate } from '../harness';
import { DEPOT, openScene } from '../harness/scene';
import { servedDocuments } from './documents';

let toolgate: Toolgate;
beforeAll(async () => void (toolgate = await sharedToolgate()), 120_000);

it('serves the committed documents (`npm run openapi` rewrites them)', async () => {
  for (const { file, served } of await servedDocuments(toolgate)) {
    expect(served).toEqual(JSON.parse(readFileSync(file, 'utf8')));
  }
});

it("serves the gateway's page without a key, and with nothing from elsewhere", async () => {
  const { url } = toolgate.gateways[0];
  const page = await (await fetch(`${url}/docs`)).text();
  const assets = [...page.matchAll(/(?:src|href)=["']([^"']+)/g)].map(([, path]) => new URL(path!, `${url}/docs`));
  expect(assets.length).toBeGreaterThan(2);
  for (const asset of assets) {
    expect(asset.origin).toBe(url);
    const response = await fetch(asset);
    expect([response.status, (await response.arrayBuffer()).byteLength > 0]).toEqual([200, true]);
  }
});

it('describes the requests that the gateway takes, and its replies and errors', async () => {
  const { tenant } = await openScene(toolgate);
  const { url } = toolgate.gateways[0];
  const { paths } = (await servedDocuments(toolgate))[0]!.served;
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  const problems = ({ content }: any, value: unknown) =>
    ajv.validate(content['application/json'].schema, value) ? null : ajv.errorsText();

  async function exchange(method: string, path: string, body?: object, id = '', key = tenant.key): Promise<any> {
    const { requestBody, responses } = paths[path][method];
    const headers = {
      authorization: `Bearer ${key}`,
      accept: 'application/json, text/event-stream',
      ...(body && { 'content-type': 'application/json' }),
      ...(path === '/v1/chat/completions' && { 'idempotency-key': 'once' }),
    };
    const reply = await fetch(url + path.replace(/\{\w+\}/, id), { method, headers, body: JSON.stringify(body) });
    const answer = await reply.json();
    expect([path, reply.status, body ? problems(requestBody, body) : null]).toEqual([
      path,
      key === tenant.key ? 200 : 401,
      null,
    ]);
    expect([path, problems(responses[reply.status] ?? responses.default, answer)]).toEqual([path, null]);
    return answer;
  }

  const [model, messages] = ['scripted', [{ role: 'user', content: 'Go on.' }]];
  const bodies = {
    '/v1/chat/completions': { model, messages, tools: [DEPOT], user: 'ada' },
    '/v1/responses': { model, input: messages, tools: [{ ...DEPOT, require_approval: 'never' }] },
    '/v1/messages': {
      model,
      messages,
      max_tokens: 99,
      system: 'Be brief.',
      mcp_servers: [{ type: 'url', name: 'depot' }],
      tools: [{ type: 'mcp_toolset', mcp_server_name: 'depot' }],
    },
    '/mcp': { jsonrpc: '2.0', id: 1, method: 'tools/list' },
  };
  const answers = [];
  for (const [path, body] of Object.entries(bodies)) {
    answers.push(await exchange('post', path, body));
    await exchange('post', path, body, '', 'tgk_none');
  }
  await exchange('get', '/v1/runs/{id}', undefined, answers[0].toolgate.run_id);
  for (const method of ['get', 'delete']) await exchange(method, '/v1/responses/{id}', undefined, answers[1].id);
  for (const path of ['/v1/models', '/v1/models/{model}', '/readyz', '/.well-known/jwks.json']) {
    await exchange('get', path, undefined, model);
  }
  expect(
    problems(paths['/v1/chat/completions'].post.requestBody, { model, messages, tools: [{ type: 'mcp' }] }),
  ).toMatch('server_label');
});
