import { startIdentityProvider, startTokenIssuer } from '@toolgate/testing';
import type { Toolgate } from '../harness';
import { stopping } from '../harness/scene';
import { allow, newBrowser } from './accounts.fixture';
import { openStage } from './stage.fixture';

export function describeLinks(toolgate: Toolgate): void {
  it('connects an asserted user only when the same app confirms for that user, once', async () => {
    const { api, linkFor, consentTo, refusal, tenant } = await openStage(toolgate);
    const { key: other } = await toolgate.admin.post(`${tenant.path}/keys`, { name: 'other' });
    const link = await linkFor({ user: 'mallory' });
    const confirm = async (user: string, confirmation: string, key?: string) =>
      (await api('POST', '/confirm', { user, confirmation }, key)).status;

    // Ann opens a link that was sent to her, and her own session in the app brings the confirmation.
    const anns = await consentTo(link, 'ann');
    expect((await refusal({ user: 'mallory' })).code).toBe('oauth_required');
    expect([await confirm('ann', anns), await confirm('mallory', anns)]).toEqual([403, 400]);
    expect(await confirm('mallory', await consentTo(link, 'ann'), other)).toBe(403);
    const state = new URL((await newBrowser()(link)).location).searchParams.get('state')!;
    expect(await confirm('mallory', state)).toBe(400);
    expect((await api('GET')).body.data).toEqual([]);

    const own = await consentTo(link, 'mallory');
    expect([await confirm('mallory', own), await confirm('mallory', own)]).toEqual([200, 400]);
  });

  it("sends the browser back to the app's own page with the confirmation", async () => {
    const { api } = await openStage(toolgate);
    const asked = { source: 'depot', user: 'ann', return_url: 'https://app.example/back?tab=1' };
    const open = newBrowser();
    const { location: consent } = await open((await api('POST', '', asked)).body.connect_url);
    const callback = await allow(consent, 'ann');
    expect((await open(callback)).location).toMatch(/^https:\/\/app\.example\/back\?tab=1&confirmation=confirm_\w+$/);
    expect((await open(callback)).status).toBe(400);

    expect((await api('POST', '', { ...asked, return_url: 'javascript:alert(1)' })).body.error.param).toBe(
      'return_url',
    );
    expect((await api('POST', '', { source: 'depot' })).body.error.param).toBe('user');
    expect((await api('POST', '', { ...asked, source: 'absent' })).status).toBe(404);
  });

  it('refuses a link that was altered or outlived its source, and a consent that was denied or misdirected', async () => {
    const { linkFor, tenant, api, accounts } = await openStage(toolgate);
    const link = await linkFor({ user: 'ann' });
    const open = newBrowser();
    const returning = async (account: string) => allow((await open(link)).location, account);
    expect((await open(link.replace(/.{8}&/, 'AAAAAAAA&'))).status).toBe(400);
    expect((await open(await returning(''))).page).toContain('access_denied');
    expect((await open((await returning('ann')).replace('/depot/', '/other/'))).status).toBe(400);
    expect(accounts.tokenRequests).toEqual([]);

    const late = await returning('ann');
    await toolgate.admin.patch(`${tenant.path}/sources/depot`, { oauth: { scope: 'write' } });
    expect([(await open(link)).status, (await open(late)).status]).toEqual([409, 400]);
    expect((await api('GET')).body.data).toEqual([]);
  });

  it('has a verified user sign in, and completes only for that user in that browser', async () => {
    const { linkFor, ask, refusal, tenant, url, api, accounts } = await openStage(toolgate);
    const idp = stopping(await startIdentityProvider({ users: { ann: {}, bob: {} } }));
    const client = await idp.addClient(`${url}/auth/v1/callback`);
    await toolgate.admin.put(`${tenant.path}/issuers/corp`, { issuer: idp.issuer, audience: tenant.name, ...client });
    const [ann, bob] = await Promise.all(['ann', 'bob'].map((user) => idp.token(user, tenant.name)));
    const link = await linkFor({ key: ann });
    const signIn = async (user: string, open = newBrowser()) =>
      open(await idp.signIn((await open(link)).location, user));

    expect(await signIn('bob')).toMatchObject({ status: 403, page: expect.stringContaining('another user') });
    // Ann signs in, and passes the consent page on to Bob.
    expect((await newBrowser()(await allow((await signIn('ann')).location, 'bob'))).status).toBe(403);
    expect(accounts.tokenRequests).toEqual([]);

    const open = newBrowser();
    expect((await open(await allow((await signIn('ann', open)).location, 'ann'))).page).toContain('depot is connected');
    expect((await ask({ key: ann })).text).toBe('data of ann');
    expect((await ask({ headers: { 'x-toolgate-user-token': ann! } })).text).toBe('data of ann');
    for (const other of [{ key: bob, user: 'ann' }, { user: 'ann' }]) expect((await refusal(other)).status).toBe(424);

    const [own] = (await api('GET', '', undefined, ann)).body.data;
    expect(own).toMatchObject({ user: 'ann', user_verified: true, issuer: 'corp', key: null });
    for (const key of [bob, tenant.key]) {
      expect((await api('GET', '?user=ann', undefined, key)).body.data).toEqual([]);
      expect((await api('DELETE', `/${own.id}?user=ann`, undefined, key)).status).toBe(404);
    }
    expect((await api('DELETE', `/${own.id}`, undefined, ann)).status).toBe(200);
  });

  it("takes a confirmation with the user's own token where the issuer has no sign-in, and tells issuers apart", async () => {
    const { linkFor, consentTo, api, ask, refusal, tenant } = await openStage(toolgate);
    const [first, second] = await Promise.all(
      ['first', 'second'].map(async (name) => {
        const issuer = stopping(await startTokenIssuer());
        await toolgate.admin.put(`${tenant.path}/issuers/${name}`, issuer.settings);
        return issuer.sign({ sub: 'ann' });
      }),
    );
    const link = await linkFor({ key: first });
    const confirm = async (key?: string) =>
      (await api('POST', '/confirm', { user: 'ann', confirmation: await consentTo(link, 'ann') }, key)).status;
    expect([await confirm(tenant.key), await confirm(second), await confirm(first)]).toEqual([403, 403, 200]);
    expect((await ask({ key: first })).text).toBe('data of ann');
    expect((await refusal({ key: second })).status).toBe(424);
  });
}
