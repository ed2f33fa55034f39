import { CLIENT_SECRET, consent } from '@toolgate/testing';
import { sharedTestPolicy, startTestPolicy, type TestPolicy } from '../../app/policy.fixture';
import { confirmationIn, protectedSource, stopAuthorizationServers } from './oauth.fixture';

export default function (): void {
  let policy: TestPolicy;
  beforeAll(async () => void (policy = await sharedTestPolicy()));
  afterEach(stopAuthorizationServers);

  describe('connecting a source in a browser', () => {
    it.each([
      ['a dynamically registered', {}],
      ['a pre-registered', { client_id: 'app', client_secret: CLIENT_SECRET }],
    ])('works for %s client, and shows no secret anywhere', async (_, oauth) => {
      const source = await protectedSource(policy, oauth);
      const [before, where] = [await source.generation(), { tenant: source.tenant }];
      expect(await source.failure()).toMatchObject({
        code: 'oauth_required',
        message: expect.stringContaining('oauth/connect'),
      });
      expect((await source.status()).status).toBe('not_connected');

      const page = await fetch(await source.callbackUrl());
      expect([page.status, page.headers.get('content-type')]).toEqual([200, expect.stringContaining('text/plain')]);
      const held = await policy.database.oAuthAttempt.findMany({ where });
      await policy.admin('POST', `${source.path}/oauth/confirm`, { confirmation: await confirmationIn(page.clone()) });
      expect(await source.token()).toBe('CANARY-access-1');
      expect(await source.generation()).toBeGreaterThan(before);
      expect(source.server.requests.includes('/register')).toBe(!('client_id' in oauth));
      const status = await source.status();
      expect(status).toMatchObject({
        status: 'connected',
        scope: 'read',
        issuer: source.server.url,
        refreshable: true,
      });

      await source.begin();
      const changes = await policy.admin('GET', `/tenants/${source.tenant}/changes`);
      expect(changes.body.data[0]).toMatchObject({ kind: 'oauth', action: 'connect', name: 'crm' });
      const { oAuthGrant, oAuthAttempt, source: sources } = policy.database;
      const stored = [
        held,
        await oAuthGrant.findMany({ where }),
        await oAuthAttempt.findMany({ where }),
        await sources.findMany({ where }),
      ];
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

  describe('consent', () => {
    async function begun(body?: object) {
      const source = await protectedSource(policy);
      const grants = [{ tenant: source.tenant, role: 'operator' }];
      const { id, token, name } = (await policy.admin('POST', '/members', { name: `ann-${source.tenant}`, grants }))
        .body;
      const ann = policy.withToken(token);
      const callback = await consent((await ann('POST', `${source.path}/oauth/connect`, body)).body.authorization_url);
      const confirm = (confirmation: string, as = ann) => as('POST', `${source.path}/oauth/confirm`, { confirmation });
      return { ...source, id, name, callback, confirm, returned: async () => confirmationIn(await fetch(callback)) };
    }

    it('gives no grant until the member who began it confirms it, once', async () => {
      const source = await begun();
      const page = await fetch(source.callback);
      expect((await source.status()).status).toBe('not_connected');
      expect((await source.failure()).code).toBe('oauth_required');

      const code = await confirmationIn(page);
      const refused = [
        await source.confirm(code, policy.admin),
        await source.confirm(code, await policy.member(source.tenant, 'operator')),
        await source.confirm(source.callback.searchParams.get('state')!),
      ];
      expect(refused.map(({ status }) => status)).toEqual([403, 403, 400]);

      const answers = await Promise.all([source.confirm(code), source.confirm(code)]);
      expect(answers.map(({ status }) => status).sort()).toEqual([200, 400]);
      expect(await source.token()).toBe('CANARY-access-1');
      const [change] = (await policy.admin('GET', `/tenants/${source.tenant}/changes`)).body.data;
      expect(change).toMatchObject({ action: 'connect', member: source.name });
    });

    it.each<[string, (id: string, tenant: string) => Promise<unknown>, number]>([
      ['is deleted', (id) => policy.admin('DELETE', `/members/${id}`), 401],
      [
        'loses the role',
        (id, tenant) => policy.admin('PATCH', `/members/${id}`, { grants: [{ tenant, role: 'auditor' }] }),
        403,
      ],
      ['expires', (id) => policy.database.member.update({ where: { id }, data: { expires_at: new Date(1) } }), 401],
    ])('counts for nothing if the member %s', async (_, end, status) => {
      const early = await begun();
      await end(early.id, early.tenant);
      expect([(await fetch(early.callback)).status, early.server.tokenRequests]).toEqual([400, []]);

      const late = await begun();
      const code = await late.returned();
      await end(late.id, late.tenant);
      expect([(await late.confirm(code)).status, (await late.status()).status]).toEqual([status, 'not_connected']);
    });

    it.each<[string, (source: Awaited<ReturnType<typeof begun>>) => Promise<unknown>]>([
      ['a newer connection', ({ begin }) => begin()],
      ['disconnecting', ({ path }) => policy.admin('DELETE', `${path}/oauth`)],
      ['new settings', ({ put }) => put({ oauth: { scope: 'write' } })],
      ['its time', () => policy.database.oAuthAttempt.updateMany({ data: { expires_at: new Date(0) } })],
    ])('cannot be confirmed after %s', async (_, end) => {
      const source = await begun();
      const code = await source.returned();
      await end(source);
      expect((await source.confirm(code)).body.error).toMatchObject({ param: 'confirmation' });
    });

    it('sends the browser to a return_url with the confirmation', async () => {
      const source = await begun({ return_url: 'https://console.test/crm?tab=tools' });
      const { status, headers } = await fetch(source.callback, { redirect: 'manual' });
      const [address, code] = headers.get('location')!.split('#confirmation=');
      expect([status, address]).toEqual([303, 'https://console.test/crm?tab=tools']);
      expect((await source.confirm(code!)).body).toMatchObject({ status: 'connected' });

      const refused = await policy.admin('POST', `${source.path}/oauth/connect`, { return_url: 'javascript:0' });
      expect(refused.body.error).toMatchObject({ param: 'return_url' });
    });
  });

  describe('a grant', () => {
    type Source = Awaited<ReturnType<typeof protectedSource>>;

    it.each<[string, (source: Source) => Promise<unknown>, string]>([
      ['disconnecting', ({ path }) => policy.admin('DELETE', `${path}/oauth`), 'oauth_required'],
      ['a new URL', ({ put, server }) => put({ url: `${server.url}/other`, oauth: {} }), 'oauth_required'],
      ['new OAuth settings', ({ put }) => put({ oauth: { scope: 'write' } }), 'oauth_required'],
      ['deleting the source', ({ path }) => policy.admin('DELETE', path), 'not_found'],
      ['deleting the tenant', ({ tenant }) => policy.admin('DELETE', `/tenants/${tenant}`), 'not_found'],
    ])('and its open attempt are destroyed by %s', async (_, end, code) => {
      const source = await protectedSource(policy);
      await source.connect();
      const open = await source.callbackUrl();
      await end(source);
      expect(await policy.database.oAuthGrant.count({ where: { tenant: source.tenant } })).toBe(0);
      expect((await fetch(open)).status).toBe(400);
      await expect(source.ask()).rejects.toMatchObject({ code });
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
      const source = await protectedSource(
        published,
        {},
        { metadata: { client_id_metadata_document_supported: true } },
      );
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
}
