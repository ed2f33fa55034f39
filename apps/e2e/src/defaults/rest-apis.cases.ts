import { once } from 'node:events';
import { request } from 'node:http';
import type { Toolgate } from '../harness';
import { calling, thenEcho } from '../harness/scene';
import { openApiScene, petDocument, pets, startApi } from './rest-api.fixture';

const SECRET = 'tok_9f8e7d6c5b4a39281706';

export default function (toolgate: Toolgate): void {
  test('an operation is called at the base URL with the stored headers, under rules on its method', async () => {
    const api = await startApi(({ body, headers }, response) => response.end(`${body} ${headers.authorization}`));
    const { ask, logged, path } = await openApiScene(
      toolgate,
      { url: api.url, openapi: { document: petDocument() }, headers: { Authorization: `Bearer ${SECRET}` } },
      {
        rules: [
          {
            name: 'no-deletes',
            tools: ['pets/*'],
            when: 'tool.annotations.destructiveHint && tool.annotations.idempotentHint',
            effect: 'deny',
          },
        ],
        script: thenEcho(
          calling('pets__pets_add', '{"body":{"id":9007199254740993}}'),
          calling('pets__removePet', { id: '7' }),
          calling('pets__getPet', { id: '..' }),
        ),
      },
    );
    const { text } = await ask(pets);
    expect(api.requests).toMatchObject([
      { line: 'POST /v1/pets', body: '{"id":9007199254740993}', headers: { authorization: `Bearer ${SECRET}` } },
    ]);
    expect(text).toContain('9007199254740993');
    expect(text).not.toContain(SECRET);
    await logged([{ tool: 'pets_add', outcome: 'ok' }, { reason: 'rule' }, { reason: 'invalid_arguments' }]);
    expect((await toolgate.admin.get(`${path}/tools`)).warnings).toEqual([
      expect.stringMatching(/^Operation 'far' \(GET \/far\) was left out: .*outside the document/),
    ]);
  });

  test('a lost answer to a write is unknown, a refusal is a tool error, and nothing is sent twice', async () => {
    const api = await startApi(({ line, body }, response) => {
      if (body === '{"proxy":true}') response.writeHead(504).end();
      else if (line.endsWith('/moved')) response.writeHead(307, { location: '/admin' }).end();
      else if (line.endsWith('/none')) response.writeHead(404).end('No such pet');
      else response.destroy();
    });
    const steps = [
      calling('pets__pets_add', { body: {} }),
      calling('pets__pets_add', { body: { proxy: true } }),
      ...['lost', 'none', 'moved'].map((id) => calling('pets__getPet', { id })),
    ];
    const { ask, logged } = await openApiScene(
      toolgate,
      { url: api.url, openapi: { url: api.documentUrl } },
      { script: thenEcho(...steps) },
    );
    await ask(pets);
    await logged(['unknown', 'unknown', 'failed', 'tool_error', 'tool_error'].map((outcome) => ({ outcome })));
    expect(api.requests).toHaveLength(steps.length);
    expect(api.fetches).toHaveLength(1);
  });

  test('a document larger than an ordinary body is stored apart, and an export carries it to another tenant', async () => {
    const { admin } = toolgate;
    const api = await startApi();
    const document = { ...petDocument(), 'x-filler': 'x'.repeat(5 * 2 ** 20) };
    const { tenant, path } = await openApiScene(toolgate, { url: api.url, openapi: { document } });
    const source = await admin.get(path);
    expect(source.openapi).toEqual({ sha256: expect.stringMatching(/^[0-9a-f]{64}$/) });
    expect(await admin.put(path, source)).toEqual(source);
    expect(JSON.stringify(await admin.get(`${tenant.path}/changes`)).length).toBeLessThan(50_000);

    const other = await admin.createTenant();
    const { sources } = await admin.get(`${tenant.path}/config`);
    await admin.put(`${other.path}/config`, { sources });
    expect((await admin.get(`${other.path}/sources/pets/openapi`)).document === JSON.stringify(document)).toBe(true);

    expect((await admin.patch(path, { openapi: { url: api.documentUrl } })).openapi).toEqual({ url: api.documentUrl });
    expect((await admin.request('GET', `${path}/openapi`)).status).toBe(404);
    await admin.patch(path, { openapi: { document: petDocument({ '/more': { get: {} } }) } });
    expect((await admin.get(`${path}/tools`)).data.map(({ name }: any) => name)).toContain('get_more');
  });

  test('what cannot be an OpenAPI source is refused with its field and cause', async () => {
    const [api, elsewhere] = [await startApi(), await startApi()];
    const source = { url: api.url, openapi: { url: elsewhere.documentUrl }, headers: { 'X-Team': 'blue' } };
    const { path, tenant } = await openApiScene(toolgate, source, { settings: { egress: ['127.0.0.1/32'] } });
    const [getPet] = (await toolgate.admin.get(`${path}/tools`)).data;
    expect(Object.keys(getPet.definition.inputSchema.properties)).toEqual(['id']);
    expect(elsewhere.fetches[0]!.headers).not.toHaveProperty('x-team');

    for (const [patch, param, cause] of [
      [{ openapi: { document: 'openapi: 3.0.0\npaths:\n  a: b: c' } }, 'openapi.document', 'line 3'],
      [{ openapi: { url: api.documentUrl } }, 'headers.X-Team', 'give it again'],
      [{ openapi: { url: null, sha256: '0'.repeat(64) } }, 'openapi.sha256', "give 'document'"],
      [{ sign_context: true }, 'sign_context', 'only for an MCP server'],
    ]) {
      const { body } = await toolgate.admin.request('PATCH', path, patch);
      expect(body.error).toMatchObject({ param, message: expect.stringContaining(cause as string) });
    }

    await toolgate.admin.patch(tenant.path, { egress: [] });
    expect(await toolgate.admin.post(`${path}/check`)).toMatchObject({ ok: false, step: 'address' });
    expect(elsewhere.fetches).toHaveLength(1);
  });

  test('an OAuth token is sent, and a refused one is replaced once', async () => {
    let issued = 0;
    const api = await startApi(({ line, headers }, response) => {
      if (line !== 'POST /token')
        return response.writeHead(headers.authorization === 'Bearer token-1' ? 401 : 204).end();
      response.setHeader('content-type', 'application/json');
      return response.end(
        JSON.stringify({ access_token: `token-${++issued}`, token_type: 'Bearer', expires_in: 3600 }),
      );
    });
    const token_endpoint = new URL('/token', api.url).href;
    const oauth = { grant_type: 'client_credentials', client_id: 'gate', client_secret: SECRET, token_endpoint };
    const { ask } = await openApiScene(
      toolgate,
      { url: api.url, openapi: { document: petDocument() }, oauth },
      { script: thenEcho(calling('pets__removePet', { id: '7' })) },
    );
    expect((await ask(pets)).text).toBe('HTTP 204 No Content');
    expect(api.requests.at(-1)).toMatchObject({
      line: 'DELETE /v1/pets/7',
      headers: { authorization: 'Bearer token-2' },
    });
  });

  test("a stranger's large body is refused before it is read", async () => {
    const headers = { 'content-length': 20 * 2 ** 20 };
    const asked = request(`${toolgate.admin.url}/admin/v1/tenants/default/sources/pets`, { method: 'PUT', headers });
    asked.flushHeaders();
    const [response] = await once(asked, 'response');
    asked.on('error', () => undefined).destroy();
    expect(response.statusCode).toBe(401);
  });
}
