import { eventually, type IdentityProvider } from '@toolgate/testing';
import type { Toolgate } from '../../harness';
import { callText, postMcp } from '../mcp.fixture';
import { openSignInScene } from './sign-in.fixture';

const INVALID_GRANT = { status: 400, body: { error: 'invalid_grant' } };

export function describeTokens(toolgate: Toolgate, shared: { idp: IdentityProvider }): void {
  it('gives tokens for a code once, to its own client with its own verifier, and a second use ends them', async () => {
    const { code, redeem, register, call, url, endings } = await openSignInScene(toolgate, shared.idp);
    const redirect_uri = 'http://127.0.0.1:4321/callback';
    const got = await code({ redirect_uri });
    for (const fields of [
      { code_verifier: 'x'.repeat(43) },
      { code_verifier: null },
      { redirect_uri: 'http://127.0.0.1:4322/callback' },
      { redirect_uri: null },
      { client_id: (await register()).body.client_id },
    ]) {
      expect(await redeem(got, { redirect_uri, ...fields })).toMatchObject(INVALID_GRANT);
    }
    expect((await redeem(got, { redirect_uri, resource: `${url}/depot` })).body.error).toBe('invalid_target');

    const { body: tokens, headers } = await redeem(got, { redirect_uri, resource: url });
    expect([tokens.expires_in, headers.get('cache-control')]).toEqual([600, 'no-store']);
    expect((await call(tokens)).status).toBe(200);
    expect(await redeem(got, { redirect_uri })).toMatchObject(INVALID_GRANT);
    expect([(await call(tokens)).status, await endings()]).toEqual([401, ['code_reused']]);
  });

  it('demands the secret of a client that has one', async () => {
    const { code, redeem, register } = await openSignInScene(toolgate, shared.idp);
    const { client_id, client_secret } = (await register({ token_endpoint_auth_method: 'client_secret_post' })).body;
    const got = await code({ client_id });
    for (const fields of [{}, { client_secret: 'wrong' }]) {
      expect(await redeem(got, { client_id, ...fields })).toMatchObject({
        status: 401,
        body: { error: 'invalid_client' },
      });
    }
    expect((await redeem(got, { client_id, client_secret })).status).toBe(200);
  });

  it('takes a token only at the URL that it is for, unaltered, and for its own user', async () => {
    const { signIn, code, call, url, base, send, logged, server } = await openSignInScene(toolgate, shared.idp);
    const other = await openSignInScene(toolgate, shared.idp);
    const depot = `${url}/depot`;
    const tokens = await signIn({ resource: depot });
    for (const to of [url, `${url}/other`, `${other.url}/depot`, `${base}/mcp/depot`]) {
      expect((await call(tokens, to)).status).toBe(401);
    }
    const authorization = `Bearer ${tokens.access_token}`;
    expect((await send(`${base}/v1/models`, { headers: { authorization } })).status).toBe(401);
    const [prolonged, retyped] = [tokens.access_token.replace('_1_1', '_1_2'), `tga${tokens.refresh_token.slice(3)}`];
    for (const access_token of [prolonged, retyped, tokens.refresh_token, await code()]) {
      expect((await call({ access_token }, depot)).status).toBe(401);
    }
    await call(tokens, depot, { 'x-toolgate-user': 'bob' });
    await logged([{ user: 'ann', user_verified: true }]);
    expect(JSON.stringify(server.requests)).not.toMatch(/tga_|eyJhbGciOiJSUzI1Ni/);

    const unbound = await signIn({ resource: null });
    const statuses = await Promise.all([url, depot, other.url].map(async (to) => (await call(unbound, to)).status));
    expect(statuses).toEqual([200, 200, 401]);
  });

  it('rotates refresh tokens, and ends the sign-in when an old one comes again', async () => {
    const { signIn, refresh, register, call, endings } = await openSignInScene(toolgate, shared.idp);
    const [first, untouched] = [await signIn(), await signIn()];
    expect(await refresh(first, { client_id: (await register()).body.client_id })).toMatchObject(INVALID_GRANT);
    expect(await refresh({ refresh_token: first.access_token })).toMatchObject(INVALID_GRANT);
    const third = (await refresh((await refresh(first)).body)).body;
    expect((await call(third)).status).toBe(200);

    expect(await refresh(first)).toMatchObject(INVALID_GRANT);
    expect(await refresh(third)).toMatchObject(INVALID_GRANT);
    expect([(await call(third)).status, (await call(untouched)).status]).toEqual([401, 200]);
    expect(await endings()).toEqual(['refresh_token_reused']);
  });

  it("follows the issuer at each refresh: its outage, the user's groups, and the user's removal", async () => {
    const { idp } = shared;
    const rules = [{ name: 'staff', tools: ['*'], when: '!("staff" in identity.groups)', effect: 'deny' }];
    const { signIn, refresh, call, logged, endings } = await openSignInScene(toolgate, idp, { rules });
    const first = await signIn();
    idp.down = true;
    expect(await refresh(first)).toMatchObject({ status: 503, body: { error: 'temporarily_unavailable' } });
    await call(first);

    idp.down = false;
    idp.users.ann = { groups: [] };
    const second = (await refresh(first)).body;
    await call(second);
    await logged([{ decision: 'allowed' }, { decision: 'denied' }]);

    delete idp.users.ann;
    expect(await refresh(second)).toMatchObject(INVALID_GRANT);
    expect([(await call(second)).status, await endings()]).toEqual([401, ['issuer_refused']]);
  });

  it.each(['access_token', 'refresh_token'])('lets a client revoke its sign-in by its %s', async (kind) => {
    const { signIn, post, register, refresh, call, endings } = await openSignInScene(toolgate, shared.idp);
    const tokens = await signIn();
    const token = tokens[kind];
    expect((await post('revoke', { token, client_id: (await register()).body.client_id })).status).toBe(200);
    expect((await call(tokens)).status).toBe(200);
    expect((await post('revoke', { token })).status).toBe(200);
    expect([(await call(tokens)).status, (await refresh(tokens)).status, await endings()]).toEqual([
      401,
      400,
      ['client'],
    ]);
  });

  it('sends no call that was waiting for approval when its sign-in was revoked', async () => {
    const rules = [{ name: 'ask', tools: ['*'], effect: 'approve' }];
    const { signIn, post, url, tenant, decide, server } = await openSignInScene(toolgate, shared.idp, { rules });
    const { access_token: token } = await signIn();
    const waiting = postMcp(url, token, callText('depot__book'), { 'x-toolgate-wait': '30' });
    await eventually(async () => expect((await toolgate.admin.get(`${tenant.path}/approvals`)).data).toHaveLength(1));
    await post('revoke', { token });
    await decide(true);
    expect([(await waiting).text, server.calls]).toEqual([expect.stringContaining('sign-in has ended'), []]);
  });

  it('obeys an edit of the issuer: its tools at once, and a change of its users by ending the sign-ins', async () => {
    const { signIn, refresh, call, tenant } = await openSignInScene(toolgate, shared.idp);
    const tokens = await signIn();
    expect((await call(tokens)).body.result).toBeDefined();
    await toolgate.admin.patch(`${tenant.path}/issuers/corp`, { tools: ['depot/book'] });
    expect((await call(tokens)).body.error.message).toContain('Unknown tool');
    await toolgate.admin.patch(`${tenant.path}/issuers/corp`, { user_claim: 'email' });
    expect([(await call(tokens)).status, (await refresh(tokens)).status]).toEqual([401, 400]);
    expect((await toolgate.admin.get(`${tenant.path}/mcp-sign-ins`)).data).toEqual([]);
  });
}
