import { CLIENT_SECRET, consent } from '@toolgate/testing';
import { startTestPolicy, type TestPolicy } from '../policy.fixture';
import { protectedSource, stopAuthorizationServers } from './oauth.fixture';

let policy: TestPolicy;
beforeAll(async () => void (policy = await startTestPolicy()));
afterAll(() => policy.close());
afterEach(stopAuthorizationServers);

describe('connecting a source in a browser', () => {
  it.each([
    ['a dynamically registered', {}],
    ['a pre-registered', { client_id: 'app', client_secret: CLIENT_SECRET }],
  ])('works for %s client, and shows no secret anywhere', async (_, oauth) => {
    const source = await protectedSource(policy, oauth);
    const before = await source.generation();
    expect(await source.failure()).toMatchObject({
      code: 'oauth_required',
      message: expect.stringContaining('oauth/connect'),
    });
    expect((await source.status()).status).toBe('not_connected');

    const page = await source.connect();
    expect([page.status, page.headers.get('content-type')]).toEqual([200, expect.stringContaining('text/plain')]);
    expect(await source.token()).toBe('CANARY-access-1');
    expect(await source.generation()).toBeGreaterThan(before);
    expect(source.server.requests.includes('/register')).toBe(!('client_id' in oauth));
    const status = await source.status();
    expect(status).toMatchObject({ status: 'connected', scope: 'read', issuer: source.server.url, refreshable: true });

    await source.begin();
    const changes = await policy.admin('GET', `/tenants/${source.tenant}/changes`);
    expect(changes.body.data[0]).toMatchObject({ kind: 'oauth', action: 'connect', name: 'crm' });
    const { oAuthGrant, oAuthAttempt, source: sources } = policy.database;
    const stored = [await oAuthGrant.findMany(), await oAuthAttempt.findMany(), await sources.findMany()];
    const shown = [status, changes.text, await page.text(), (await policy.admin('GET', source.path)).text];
    expect(JSON.stringify([stored, shown])).not.toContain('CANARY');
  });

  it('takes a state once, and only the latest, unexpired, at its own redirect URI', async () => {
    const source = await protectedSource(policy);
    const other = await protectedSource(policy);
    const refused = async (url: URL | string) =>
      expect((await (await fetch(url)).json()) as object).toMatchObject({ error: { param: 'state' } });

    const [replaced, misdirected] = [await source.callbackUrl(), await source.callbackUrl()];
    await refused(replaced);
    await refused(misdirected.href.replace(source.tenant, other.tenant));
    const expired = await source.callbackUrl();
    await policy.database.oAuthAttempt.updateMany({ data: { expires_at: new Date(0) } });
    await refused(expired);
    await refused(`${expired.origin}/oauth/v1/%00/crm/callback?state=%00`);
    expect([source.server.tokenRequests, other.server.tokenRequests]).toEqual([[], []]);

    const good = await source.callbackUrl();
    const answers = await Promise.all([fetch(good), fetch(good), fetch(good)]);
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 400, 400]);
  });

  it.each<[string, (query: URLSearchParams) => void, RegExp]>([
    ['another issuer', (query) => query.set('iss', 'https://other.test'), /'iss'/],
    ['no issuer', (query) => query.delete('iss'), /'iss'/],
    ['a refusal', (query) => query.set('error', 'access_denied'), /access_denied/],
    ['markup for an error', (query) => query.set('error', '<b>'), /unregistered error code/],
  ])('redeems no code that comes with %s', async (_, alter, reason) => {
    const source = await protectedSource(policy);
    const url = await source.callbackUrl();
    alter(url.searchParams);
    expect(await (await fetch(url)).text()).toMatch(reason);
    expect(source.server.tokenRequests).toEqual([]);
  });

  it.each([
    [{ metadata: { code_challenge_methods_supported: undefined } }, /PKCE/],
    [{ metadata: { authorization_endpoint: 'http://login.test/authorize' } }, /must use https/],
    [{ metadata: { registration_endpoint: undefined } }, /set oauth.client_id/],
    [{ metadata: { issuer: 'https://other.test' } }, /'issuer'/],
    [{ resource: { resource: 'https://other.test/mcp' } }, /another resource/],
  ])('does not begin with %j', async (script, reason) => {
    const { status, body } = await (await protectedSource(policy, {}, script)).begin();
    expect([status, body.error.message]).toEqual([424, expect.stringMatching(reason)]);
  });

  it('finds OpenID metadata on a server that redirects unknown paths', async () => {
    const metadata = {
      jwks_uri: 'https://keys.test',
      subject_types_supported: ['public'],
      id_token_signing_alg_values_supported: ['RS256'],
    };
    const source = await protectedSource(policy, {}, { wellKnown: 'openid-configuration', metadata });
    expect((await source.connect()).status).toBe(200);
  });

  it("reaches no authorization server outside the tenant's egress", async () => {
    const outside = await protectedSource(policy);
    const source = await protectedSource(policy, {}, { resource: { authorization_servers: [outside.server.url] } });
    await policy.admin('PATCH', `/tenants/${source.tenant}`, { egress: [new URL(source.server.url).host] });
    expect((await source.begin()).body.error).toMatchObject({
      code: 'egress_denied',
      message: expect.stringContaining("'egress'"),
    });
    expect(outside.server.requests).toEqual([]);
  });

  it('keeps the token when the source wants more scope, and asks for both next time', async () => {
    const source = await protectedSource(policy);
    await source.connect();
    const failure = await source.failure('CANARY-access-1', 'Bearer error="insufficient_scope", scope="write"');
    expect(failure).toMatchObject({ code: 'oauth_required', message: expect.stringContaining('wider OAuth scope') });
    expect(await source.token()).toBe('CANARY-access-1');
    expect(await source.status()).toMatchObject({ status: 'connected', missing_scope: 'write' });
    await source.connect();
    expect(await source.status()).toMatchObject({ scope: 'read write', missing_scope: null });
  });

  it('is for operators of the tenant', async () => {
    const { tenant, path } = await protectedSource(policy);
    const [auditor, stranger] = [
      await policy.member(tenant, 'auditor'),
      await policy.member(await policy.tenant(), 'operator'),
    ];
    const answers = [
      await auditor('GET', `${path}/oauth`),
      await auditor('POST', `${path}/oauth/connect`),
      await auditor('DELETE', `${path}/oauth`),
      await stranger('POST', `${path}/oauth/connect`),
      await (await policy.member(tenant, 'operator'))('POST', `${path}/oauth/connect`),
      await policy.admin('GET', `${path}2/oauth`),
    ];
    expect(answers.map(({ status }) => status)).toEqual([200, 403, 403, 403, 200, 404]);
  });
});

describe('a grant', () => {
  type Source = Awaited<ReturnType<typeof protectedSource>>;

  it.each<[string, (source: Source) => Promise<unknown>]>([
    ['disconnecting', ({ path }) => policy.admin('DELETE', `${path}/oauth`)],
    ['a new URL', ({ put, server }) => put({ url: `${server.url}/other`, oauth: {} })],
    ['new OAuth settings', ({ put }) => put({ oauth: { scope: 'write' } })],
    ['deleting the source', ({ path }) => policy.admin('DELETE', path)],
    ['deleting the tenant', ({ tenant }) => policy.admin('DELETE', `/tenants/${tenant}`)],
  ])('and its open attempt are destroyed by %s', async (_, end) => {
    const source = await protectedSource(policy);
    await source.connect();
    const open = await source.callbackUrl();
    await end(source);
    expect(await policy.database.oAuthGrant.count({ where: { tenant: source.tenant } })).toBe(0);
    expect((await fetch(open)).status).toBe(400);
    await expect(source.ask()).rejects.toThrow();
  });

  it('outlives an edit of other fields', async () => {
    const source = await protectedSource(policy, { client_id: 'app', client_secret: CLIENT_SECRET });
    await source.connect();
    expect((await policy.admin('PATCH', source.path, { description: 'Customers' })).status).toBe(200);
    expect(await source.token('CANARY-access-1')).toBe('CANARY-access-2');
  });
});

it('introduces itself by a metadata document when its public URL is https', async () => {
  const published = await startTestPolicy({ env: { TOOLGATE_POLICY_PUBLIC_URL: 'https://toolgate.test/policy/' } });
  try {
    const source = await protectedSource(published, {}, { metadata: { client_id_metadata_document_supported: true } });
    const local = (url: string) => url.replace('https://toolgate.test/policy', published.url);
    const { authorization_url } = (await source.begin()).body;
    const { client_id, redirect_uri } = Object.fromEntries(new URL(authorization_url).searchParams);
    expect(await (await fetch(local(client_id!))).json()).toMatchObject({ client_id, redirect_uris: [redirect_uri] });
    expect((await fetch(local((await consent(authorization_url)).href))).status).toBe(200);
    expect(source.server.requests).not.toContain('/register');
  } finally {
    await published.close();
  }
});
