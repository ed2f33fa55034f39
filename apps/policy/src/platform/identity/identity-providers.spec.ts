import { Egress } from '@toolgate/egress';
import { startIdentityProvider, type IdentityProvider } from '@toolgate/testing';
import { IdentityProviders, type OidcClient } from './identity-providers';

const redirectUri = 'http://127.0.0.1:1/back';
const egress = new Egress({ resolve: () => Promise.reject(new Error('no name server')) });
const providers = new IdentityProviders(egress);
let idp: IdentityProvider;
let client: OidcClient;

beforeAll(async () => {
  idp = await startIdentityProvider({ users: { ann: { groups: ['staff'] } }, claimsInIdToken: false });
  const { client_id, client_secret } = await idp.addClient(redirectUri);
  const allow = { entries: ['127.0.0.1'], setting: 'egress' } as const;
  client = { issuer: idp.issuer, clientId: client_id, clientSecret: client_secret, allow };
});
afterAll(() => Promise.all([idp.stop(), egress.close()]));

async function signIn() {
  const { url, pending } = await providers.beginSignIn(client, { redirectUri });
  return { pending, query: (await idp.signIn(url, 'ann')).searchParams };
}

test('signs in, reads from userinfo what the ID token lacks, and refreshes', async () => {
  const { pending, query } = await signIn();
  const { claims, tokens } = await providers.finishSignIn(client, pending, query, ['groups']);
  expect(claims).toMatchObject({ iss: idp.issuer, sub: 'ann', groups: ['staff'], email: 'ann@example.com' });
  const refreshed = await providers.grant(client, 'refresh_token', { refresh_token: tokens.refresh_token! });
  expect(refreshed.claims?.sub).toBe('ann');
  const again = await providers.refresh(client, refreshed.tokens.refresh_token!, ['groups']);
  expect(again?.claims.groups).toEqual(['staff']);
  await expect(providers.finishSignIn(client, pending, query)).rejects.toMatchObject({ oauthCode: 'invalid_grant' });
});

test.each([
  ['state', /"state"/],
  ['nonce', /"nonce"/],
  ['codeVerifier', /invalid_grant/],
])('refuses an answer to another %s', async (field, problem) => {
  const { pending, query } = await signIn();
  await expect(providers.finishSignIn(client, { ...pending, [field]: 'x'.repeat(43) }, query)).rejects.toThrow(problem);
});

test('names a wrong secret without quoting it', async () => {
  const { pending, query } = await signIn();
  await expect(providers.finishSignIn({ ...client, clientSecret: 'wrong' }, pending, query)).rejects.toMatchObject({
    message: 'The identity provider failed: it answered with invalid_client.',
    unavailable: false,
  });
});

test('keeps to the egress list, and to https', async () => {
  const closed = { ...client, allow: { entries: ['public'], setting: 'egress' } as const };
  await expect(providers.discover(closed)).rejects.toMatchObject({ code: 'egress_denied' });
  await expect(providers.discover({ ...client, issuer: 'http://idp.invalid' })).rejects.toThrow(/must use https/);
});

test('asks once for many sign-ins, also when discovery fails', async () => {
  const missing = { ...client, issuer: `${idp.issuer}/missing` };
  const attempts = [1, 2, 3].map(() => providers.beginSignIn(missing, { redirectUri }));
  for (const attempt of attempts) await expect(attempt).rejects.toThrow(/HTTP 404/);
  expect(idp.requests.filter((path) => path.startsWith('/missing'))).toHaveLength(1);
});
