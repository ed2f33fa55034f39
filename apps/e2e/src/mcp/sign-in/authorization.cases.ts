import type { IdentityProvider } from '@toolgate/testing';
import type { Toolgate } from '../../harness';
import { BACK, newBrowser, openSignInScene } from './sign-in.fixture';

const queryOf = (url: string | null) => Object.fromEntries(new URL(url!).searchParams);

export function describeAuthorization(toolgate: Toolgate, shared: { idp: IdentityProvider }): void {
  it("shows the client's text as text, and who gets the access, on a page that cannot be framed", async () => {
    const { register, authorizeUrl } = await openSignInScene(toolgate, shared.idp);
    const redirect_uri = 'https://app.example/"><b>';
    const { client_id } = (await register({ client_name: '<b>Claude</b>\u202e\0', redirect_uris: [redirect_uri] }))
      .body;
    const { html, headers } = await newBrowser().open(authorizeUrl({ client_id, redirect_uri, state: '"><b>' }));
    expect(html).toContain('<dd>&lt;b&gt;Claude&lt;/b&gt;</dd>');
    expect(html).toContain('<dd>app.example</dd>');
    expect(html).not.toMatch(/<b>|<script|\u202e/);
    expect(headers.get('content-security-policy')).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
    expect(headers.get('set-cookie')).toContain('HttpOnly; SameSite=Lax');
  });

  it('takes consent only from its own page in the same browser, and asks again each time', async () => {
    const { authorizeUrl } = await openSignInScene(toolgate, shared.idp);
    const [browser, another] = [newBrowser(), newBrowser()];
    const page = await browser.open(authorizeUrl());
    const refusals = [
      await another.press(page, 'Allow'),
      await another.press(page, 'Allow'),
      await browser.press(page, 'Allow', { origin: 'http://127.0.0.1:1' }),
      await browser.press(page, 'Allow', { 'sec-fetch-site': 'same-site' }),
    ];
    expect(refusals.map(({ status }) => status)).toEqual([403, 403, 403, 403]);
    await browser.allow(authorizeUrl(), shared.idp);
    expect((await browser.open(authorizeUrl({ decision: 'allow', issuer: 'corp', prompt: 'none' }))).status).toBe(200);
  });

  it('finishes a sign-in once, and only in the browser that consented', async () => {
    const { authorizeUrl, issuer } = await openSignInScene(toolgate, shared.idp);
    const browser = newBrowser();
    const { location } = await browser.press(await browser.open(authorizeUrl()), 'Allow');
    const callback = await shared.idp.signIn(location!, 'ann');
    expect(await newBrowser().open(callback)).toMatchObject({ status: 400, location: null });
    const done = await browser.open(callback);
    expect(queryOf(done.location)).toEqual({ code: expect.any(String), state: 'a "state" & more', iss: issuer });
    expect(await browser.open(callback)).toMatchObject({ status: 400, location: null });
  });

  it('keeps the cookies of abandoned sign-ins small, and the latest ones usable', async () => {
    const { authorizeUrl } = await openSignInScene(toolgate, shared.idp);
    const browser = newBrowser();
    const page = await browser.open(authorizeUrl());
    const begun = [];
    for (let count = 0; count < 10; count++) begun.push((await browser.press(page, 'Allow')).location!);
    expect([...browser.cookies.values()].join('; ').length).toBeLessThan(5500);
    expect((await browser.open(await shared.idp.signIn(begun.at(-2)!, 'ann'))).status).toBe(303);
  });

  it('tells the client when the user or the issuer says no', async () => {
    const { authorizeUrl, issuer } = await openSignInScene(toolgate, shared.idp);
    const browser = newBrowser();
    const denied = { error: 'access_denied', state: 'a "state" & more', iss: issuer };
    expect(queryOf((await browser.press(await browser.open(authorizeUrl()), 'Deny')).location)).toMatchObject(denied);
    expect(queryOf((await browser.allow(authorizeUrl(), shared.idp, '')).href)).toMatchObject(denied);
  });

  it("sends a browser nowhere for an unknown client, another tenant's, or a URI that is not registered", async () => {
    const { authorizeUrl, clientId } = await openSignInScene(toolgate, shared.idp);
    const other = await openSignInScene(toolgate, shared.idp);
    const urls = [
      authorizeUrl({ client_id: clientId.replace('tgc1_W', 'tgc1_X') }),
      authorizeUrl({ client_id: other.clientId }),
      authorizeUrl({ client_id: null }),
      authorizeUrl({ redirect_uri: `${BACK}/more` }),
      authorizeUrl({ redirect_uri: 'https://app.example/callback' }),
      `${authorizeUrl()}&redirect_uri=${BACK}`,
    ];
    for (const url of urls) expect(await newBrowser().open(url)).toMatchObject({ status: 400, location: null });
  });

  it('refuses a request without S256, or for another resource, and sends no browser to a site unasked', async () => {
    const { authorizeUrl, register, url, base, tenant } = await openSignInScene(toolgate, shared.idp);
    for (const [fields, error] of [
      [{ code_challenge: null }, 'invalid_request'],
      [{ code_challenge_method: 'plain' }, 'invalid_request'],
      [{ code_challenge_method: null }, 'invalid_request'],
      [{ response_type: 'token' }, 'unsupported_response_type'],
      [{ resource: `https://app.example/t/${tenant.name}/mcp` }, 'invalid_target'],
      [{ resource: `${base}/t/other/mcp` }, 'invalid_target'],
      [{ resource: `${url}x` }, 'invalid_target'],
    ] as const) {
      expect(queryOf((await newBrowser().open(authorizeUrl(fields))).location).error).toBe(error);
    }
    const redirect_uri = 'https://app.example/back';
    const { client_id } = (await register({ redirect_uris: [redirect_uri] })).body;
    const page = await newBrowser().open(authorizeUrl({ client_id, redirect_uri, code_challenge: null }));
    expect(page).toMatchObject({ status: 400, location: null, html: expect.stringContaining('PKCE') });
  });

  it('lets the user choose among issuers', async () => {
    const { idp } = shared;
    const { authorizeUrl, base, tenant, redeem, call, logged } = await openSignInScene(toolgate, idp);
    const second = { issuer: idp.issuer, audience: `${tenant.name}-2`, user_claim: 'email' };
    const client = await idp.addClient(`${base}/auth/v1/callback`);
    await toolgate.admin.put(`${tenant.path}/issuers/partners`, { ...second, ...client });
    const browser = newBrowser();
    const { location } = await browser.press(await browser.open(authorizeUrl()), 'Allow, and sign in at partners');
    const back = await browser.open(await idp.signIn(location!, 'bob'));
    await call((await redeem(queryOf(back.location).code!)).body);
    await logged([{ key: 'partners', user: 'bob@example.com', user_verified: true }]);
  });
}
