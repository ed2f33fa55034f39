import { eventually, startTokenIssuer } from '@toolgate/testing';
import { decodeJwt, decodeProtectedHeader, SignJWT, UnsecuredJWT } from 'jose';
import type { Toolgate } from '../harness';
import { openScene, stopping } from '../harness/scene';
import { addIssuer } from './issuer.fixture';

const ROUTES = [
  'POST /v1/chat/completions',
  'POST /v1/responses',
  'POST /v1/messages',
  'POST /mcp',
  'POST /mcp/depot',
  'POST /v1/embeddings',
  'POST /v1/messages/count_tokens',
  'GET /v1/models',
  'GET /v1/runs/run_1',
  'DELETE /v1/responses/resp_1',
];

export const clustered = true;

export default function (toolgate: Toolgate): void {
  async function send(route: string, headers: Record<string, string>) {
    const [method, path] = route.split(' ');
    const reply = await fetch(toolgate.gateways[0].url + path, {
      method,
      headers: { 'content-type': 'application/json', ...headers },
      body: method === 'POST' ? '{"model":"scripted","messages":[]}' : undefined,
    });
    return { status: reply.status, text: await reply.text() };
  }

  it('refuses each kind of bad token, alone and beside a good key', async () => {
    const { tenant, model, server } = await openScene(toolgate);
    const issuer = await addIssuer(toolgate, tenant);
    const stranger = stopping(await startTokenIssuer());
    const good = await issuer.sign();
    const [claims, { kid }] = [decodeJwt(good), decodeProtectedHeader(good)];
    const [header, , signature] = good.split('.');
    const publicKeys = new Uint8Array(await (await fetch(`${issuer.url}/jwks`)).arrayBuffer());
    const now = Math.floor(Date.now() / 1000);
    const tokens = {
      expired: await issuer.sign({ exp: now - 1 }),
      'with no expiry': await issuer.sign({ exp: undefined }),
      early: await issuer.sign({ nbf: now + 600 }),
      unsigned: new UnsecuredJWT(claims).encode(),
      'with no signature': good.slice(0, -signature!.length),
      'signed with a shared secret': await new SignJWT(claims)
        .setProtectedHeader({ alg: 'HS256', kid })
        .sign(publicKeys),
      'signed by another': await stranger.sign(claims, { kid, jku: `${stranger.url}/jwks` }),
      edited: [header, (await issuer.sign({ sub: 'bob' })).split('.')[1], signature].join('.'),
      'for another audience': await issuer.sign({ aud: 'other' }),
      'with no audience': await issuer.sign({ aud: undefined }),
      'with a NUL in its audience': await issuer.sign({ aud: '\0' }),
      'of an unknown issuer': await stranger.sign({ aud: claims.aud }),
      'with no user': await issuer.sign({ sub: undefined }),
      'with a blank user': await issuer.sign({ sub: ' ' }),
      'for logging out': await issuer.sign({}, { typ: 'logout+jwt' }),
      'bound to a key': await issuer.sign({ cnf: { jkt: 'a' } }),
      malformed: 'eyJ.eyJ.x',
    };
    const asked = model.requests.length;
    for (const [kind, token] of Object.entries(tokens)) {
      for (const headers of [{ 'x-api-key': token }, { 'x-api-key': tenant.key, 'x-toolgate-user-token': token }]) {
        for (const route of kind === 'expired' ? ROUTES : ROUTES.slice(0, 1)) {
          const { status, text } = await send(route, headers as Record<string, string>);
          expect([kind, route, status, text.includes(token)]).toEqual([kind, route, 401, false]);
          if (route === ROUTES[0]) expect(JSON.parse(text).error.code).toBe('invalid_api_key');
        }
      }
    }
    expect([model.requests.length, server.calls, stranger.requests]).toEqual([asked, [], []]);
  });

  it("refuses another tenant's token beside a key, and keeps it to its own tenant when alone", async () => {
    const [ours, theirs] = [await openScene(toolgate), await openScene(toolgate)];
    const issuer = await addIssuer(toolgate, ours.tenant);
    const audience = `${issuer.settings.audience}-theirs`;
    await toolgate.admin.put(`${theirs.tenant.path}/issuers/company`, { issuer: issuer.url, audience });
    const token = await issuer.sign({ aud: audience });
    await eventually(() => theirs.ask({ key: token }));
    await theirs.ask({ headers: { 'x-toolgate-user-token': token } });
    for (const route of ROUTES) {
      const { status } = await send(route, { 'x-api-key': ours.tenant.key, 'x-toolgate-user-token': token });
      expect([route, status]).toEqual([route, 401]);
    }
    expect([ours.server.calls.length, theirs.server.calls.length]).toEqual([0, 2]);
  });

  it('holds a key to require_user_token, and to the user that it fixes', async () => {
    const { tenant, ask, refusal } = await openScene(toolgate, {
      key: { require_user_token: true, context: { user: 'alice' } },
    });
    const issuer = await addIssuer(toolgate, tenant);
    for (const route of ROUTES)
      expect([route, (await send(route, { 'x-api-key': tenant.key })).status]).toEqual([route, 401]);
    const [alice, bob] = [await issuer.sign(), await issuer.sign({ sub: 'bob' })];
    expect((await ask({ headers: { 'x-toolgate-user-token': `Bearer ${alice}` } })).text).toBe('peek ok');
    expect((await refusal({ headers: { 'x-toolgate-user-token': bob } })).status).toBe(401);
    expect((await refusal({ key: alice, headers: { 'x-toolgate-user-token': bob } })).status).toBe(401);
  });
}
