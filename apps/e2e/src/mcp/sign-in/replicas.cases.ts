import { eventually, type IdentityProvider } from '@toolgate/testing';
import type { Toolgate } from '../../harness';
import { LIST, postMcp } from '../mcp.fixture';
import { newBrowser, openSignInScene } from './sign-in.fixture';

const ORIGIN = 'https://gateway.test';
const publicUrl = `${ORIGIN}/tools`;

export const PROXY_SETTINGS = { TOOLGATE_GATEWAY_PUBLIC_URL: `${publicUrl}/`, TOOLGATE_MCP_TOKEN_SECONDS: '0.001' };

export function describeProxy(toolgate: Toolgate, shared: { idp: IdentityProvider }): void {
  const route = (url: string) => url.replace(/^https:\/\/gateway\.test(\/tools)?/, toolgate.gateways[0].url);

  it('names only the public URL, and answers to its host', async () => {
    const { url, issuer, tenant, send, authorizeUrl } = await openSignInScene(toolgate, shared.idp, {
      publicUrl,
      route,
    });
    const proxied = { authorization: undefined, host: 'gateway.test', 'x-forwarded-host': 'other.test' };
    const { status, headers } = await postMcp(route(url), '', LIST, proxied);
    const metadataUrl = `${publicUrl}/.well-known/oauth-protected-resource/t/${tenant.name}/mcp`;
    expect([status, headers['www-authenticate']]).toEqual([401, `Bearer resource_metadata="${metadataUrl}"`]);
    expect((await send(metadataUrl)).body).toMatchObject({ resource: url, authorization_servers: [issuer] });
    const { body } = await send(`${ORIGIN}/.well-known/oauth-authorization-server/tools/t/${tenant.name}`);
    expect(body).toMatchObject({ issuer, token_endpoint: `${issuer}/oauth/token` });

    const browser = newBrowser(route);
    const page = await browser.open(authorizeUrl());
    expect(page.headers.get('set-cookie')).toMatch(/^__Host-.*; Secure$/);
    expect((await browser.press(page, 'Allow', { origin: ORIGIN })).status).toBe(303);
  });

  it('refuses a token that has expired, and refreshes it', async () => {
    const { signIn, call, refresh } = await openSignInScene(toolgate, shared.idp, { publicUrl, route });
    const tokens = await signIn();
    await eventually(async () => {
      const { status, headers, body } = await call(tokens);
      expect([status, body.error.message]).toEqual([401, 'The token has expired.']);
      expect(headers['www-authenticate']).toContain('error="invalid_token"');
    });
    expect((await refresh(tokens)).status).toBe(200);
  });
}

export function describeTwoGateways(toolgate: Toolgate, shared: { idp: IdentityProvider }): void {
  function inTurn() {
    const [first, second] = toolgate.gateways.map(({ url }) => url);
    let turn = 0;
    return (url: string) => url.replace(first!, turn++ % 2 ? first! : second!);
  }

  it('takes the callback, the code, the token and its revocation at either', async () => {
    const scene = await openSignInScene(toolgate, shared.idp);
    const { tenant, authorizeUrl, redeem, refresh, url } = scene;
    const [first, second] = toolgate.gateways.map((gateway) => gateway.url);
    const browser = newBrowser((to) => (to.includes('/auth/v1/callback') ? to.replace(first!, second!) : to));
    const code = (await browser.allow(authorizeUrl(), shared.idp)).searchParams.get('code')!;
    const tokens = (await refresh((await redeem(code)).body)).body;
    const statuses = () =>
      Promise.all([url, url.replace(first!, second!)].map(async (to) => (await scene.call(tokens, to)).status));
    expect(await statuses()).toEqual([200, 200]);
    await toolgate.admin.delete(`${tenant.path}/mcp-sign-ins?user=ann`);
    await eventually(async () => expect(await statuses()).toEqual([401, 401]));
  });

  it('spends a code or a refresh token once, however many race for it', async () => {
    const { code, signIn, clientId, url, send, issuer, redeem, endings } = await openSignInScene(toolgate, shared.idp);
    const successes = async (attempt: () => Promise<{ status: number }>) =>
      (await Promise.all(Array.from({ length: 6 }, attempt))).filter(({ status }) => status === 200).length;
    const got = await code();
    expect(await successes(() => redeem(got))).toBe(1);

    const route = inTurn();
    const { refresh_token } = await signIn();
    const body = new URLSearchParams({
      grant_type: 'refresh_token',
      refresh_token,
      client_id: clientId,
      resource: url,
    });
    expect(await successes(() => send(route(`${issuer}/oauth/token`), { method: 'POST', body }))).toBeLessThanOrEqual(
      1,
    );
    expect(await endings()).toEqual(['refresh_token_reused', 'code_reused']);
  });
}
