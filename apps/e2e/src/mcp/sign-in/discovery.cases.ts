import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as FirstClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as FirstTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { IdentityProvider } from '@toolgate/testing';
import type { Toolgate } from '../../harness';
import { stopping } from '../../harness/scene';
import { GENERATIONS, LIST, postMcp } from '../mcp.fixture';
import { newBrowser, openSignInScene } from './sign-in.fixture';

const ANONYMOUS = { authorization: undefined };

/** What an app gives the SDK: a redirect URI, a place to keep things, and a way to open a browser. */
function memoryProvider(redirectUrl: string, method: string) {
  const kept: Record<string, any> = {};
  const keep = (name: string) => (value: unknown) => void (kept[name] = value);
  return {
    kept,
    redirectUrl,
    clientMetadata: { client_name: 'Editor', redirect_uris: [redirectUrl], token_endpoint_auth_method: method },
    clientInformation: () => kept.client,
    saveClientInformation: keep('client'),
    tokens: () => kept.tokens,
    saveTokens: keep('tokens'),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep('verifier'),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep('discovery'),
    redirectToAuthorization: keep('opened'),
  };
}

export function describeDiscovery(toolgate: Toolgate, shared: { idp: IdentityProvider }): void {
  it.each([
    [GENERATIONS[0], '', 'cursor://anysphere.cursor-mcp/oauth/callback', 'none'],
    [GENERATIONS[1], '/depot', 'https://app.example/api/mcp/auth_callback', 'client_secret_post'],
    [GENERATIONS[2], '', 'http://localhost:5123/callback', 'client_secret_basic'],
  ])(
    '%s, given only /t/TENANT/mcp%s, signs in, calls a tool and refreshes',
    async (generation, label, back, method) => {
      const { url, logged } = await openSignInScene(toolgate, shared.idp);
      const first = generation === 'SDK 1';
      const authProvider = memoryProvider(back, method);
      const { kept } = authProvider;
      const newTransport = (): any =>
        new (first ? FirstTransport : StreamableHTTPClientTransport)(new URL(url + label), { authProvider });
      const info = { name: 'test', version: '1' };
      const versionNegotiation = generation === GENERATIONS[2] ? { mode: 'auto' as const } : undefined;
      const newClient = (): any => (first ? new FirstClient(info) : new Client(info, { versionNegotiation }));

      const refused = newTransport();
      await expect(newClient().connect(refused)).rejects.toThrow('Unauthorized');
      const { searchParams } = await newBrowser().allow(kept.opened, shared.idp);
      await refused.finishAuth(first ? searchParams.get('code') : searchParams);

      const client = newClient();
      await client.connect(newTransport());
      stopping({ stop: () => client.close() });
      const call = () => client.callTool({ name: label ? 'peek' : 'depot__peek', arguments: {} });
      await call();
      const { refresh_token } = kept.tokens;
      kept.tokens = { ...kept.tokens, access_token: 'tga_lost' };
      await call();
      expect(kept.tokens.refresh_token).not.toBe(refresh_token);
      const record = { user: 'ann', user_verified: true, key: 'corp', tool: 'peek', outcome: 'ok' };
      await logged([record, record]);
    },
  );

  it('answers a stranger alike whether or not the tenant and source exist', async () => {
    const { base, tenant } = await openSignInScene(toolgate, shared.idp);
    for (const path of [`/t/${tenant.name}/mcp`, `/t/${tenant.name}/mcp/nothing`, '/t/nobody/mcp']) {
      const { status, headers } = await postMcp(base + path, '', LIST, ANONYMOUS);
      const challenge = `Bearer resource_metadata="${base}/.well-known/oauth-protected-resource${path}"`;
      expect([status, headers['www-authenticate']]).toEqual([401, challenge]);
    }
    expect((await postMcp(`${base}/t/a%22%0Ab/mcp`, '', LIST, ANONYMOUS)).status).toBe(404);
    expect((await postMcp(`${base}/t/nobody/mcp`, '', LIST, { ...ANONYMOUS, host: 'other.test' })).status).toBe(403);
  });

  it("names an issuer with no client_id as the server, and takes its JWTs and the tenant's own keys", async () => {
    const { idp } = shared;
    const issuer = { client_id: null, client_secret: null };
    const scene = await openSignInScene(toolgate, idp, { issuer });
    const { base, url, tenant, send, call } = scene;
    const { body } = await send(`${base}/.well-known/oauth-protected-resource/t/${tenant.name}/mcp`);
    expect(body).toMatchObject({ resource: url, authorization_servers: [idp.issuer] });
    expect((await send(`${base}/.well-known/oauth-authorization-server/t/${tenant.name}`)).status).toBe(404);
    expect((await send(`${base}/.well-known/oauth-protected-resource/t/nobody/mcp`)).status).toBe(404);
    expect((await scene.register()).status).toBe(404);

    const other = await openSignInScene(toolgate, idp);
    for (const access_token of [await idp.token('ann', tenant.name), tenant.key]) {
      expect((await call({ access_token })).status).toBe(200);
      const { status, headers } = await call({ access_token }, other.url);
      expect([status, headers['www-authenticate']]).toEqual([401, expect.stringContaining('resource_metadata=')]);
    }
  });

  it('lets any page reach the metadata and token endpoints, and only allowed ones the MCP endpoint', async () => {
    const { base, issuer, url, tenant, send } = await openSignInScene(toolgate, shared.idp);
    const headers = { origin: 'https://app.example', 'access-control-request-headers': 'mcp-protocol-version' };
    const open = [
      ['GET', `${base}/.well-known/oauth-protected-resource/t/${tenant.name}/mcp`],
      ['GET', `${base}/.well-known/oauth-authorization-server/t/${tenant.name}`],
      ['GET', `${issuer}/.well-known/oauth-authorization-server`],
      ...['register', 'token', 'revoke'].map((name) => ['POST', `${issuer}/oauth/${name}`]),
    ];
    for (const [method, to] of open) {
      const [preflight, answer] = [
        await send(to!, { method: 'OPTIONS', headers }),
        await send(to!, { method, headers }),
      ];
      expect([preflight.status, preflight.headers.get('access-control-allow-headers')]).toEqual([
        204,
        'mcp-protocol-version',
      ]);
      for (const each of [preflight, answer]) expect(each.headers.get('access-control-allow-origin')).toBe('*');
    }

    expect((await send(url, { method: 'OPTIONS', headers })).status).toBe(403);
    const local = { ...headers, origin: 'http://localhost:6274' };
    expect((await send(url, { method: 'OPTIONS', headers: local })).status).toBe(204);
    expect(Object.fromEntries((await send(url, { method: 'POST', headers: local })).headers)).toMatchObject({
      'access-control-allow-origin': local.origin,
      'access-control-expose-headers': expect.stringContaining('www-authenticate'),
    });
  });

  it('refuses a faulty or large registration', async () => {
    const { register } = await openSignInScene(toolgate, shared.idp);
    for (const [metadata, status, error] of [
      [{ redirect_uris: ['http://app.example/back'] }, 400, 'invalid_redirect_uri'],
      [{ redirect_uris: [] }, 400, 'invalid_redirect_uri'],
      [{ grant_types: ['client_credentials'] }, 400, 'invalid_client_metadata'],
      [{ token_endpoint_auth_method: 'private_key_jwt' }, 400, 'invalid_client_metadata'],
      [{ padding: 'x'.repeat(33_000) }, 413, 'invalid_request'],
    ] as const) {
      expect(await register(metadata)).toMatchObject({ status, body: { error } });
    }
  });
}
