import { generateKeyPairSync, hash } from 'node:crypto';
import { decodeJwt } from 'jose';
import {
  APP,
  playHosts,
  REGISTER,
  type Reply,
  RESOURCE_METADATA,
  resourceMetadata,
  type Routes,
  type Seen,
  SERVER_METADATA,
  serverMetadata,
  SOURCE,
  TOKEN,
  TOKENS,
} from './hosts.fixture';
import { vendorProfile } from './vendor-profile';

const sourceWith = playHosts();
const MACHINE = { ...APP, grant_type: 'client_credentials' };
const OPENID = 'https://login.test/.well-known/openid-configuration';
const TENANT = 'https://login.test/acme';

const describing = (fields: object): Routes => ({ [RESOURCE_METADATA]: resourceMetadata(fields) });
const declaring = (fields: object): Routes => ({ [SERVER_METADATA]: serverMetadata(fields) });
const challenging = (value: string, header = 'www-authenticate'): Routes => ({
  [SOURCE]: [401, {}, { [header]: value }],
  [RESOURCE_METADATA]: [404],
  'https://crm.test/about': resourceMetadata(),
});
const tenantAt = (url: string, fields: object): Routes => ({
  ...describing({ authorization_servers: [TENANT] }),
  [SERVER_METADATA]: [404],
  [url]: serverMetadata(fields),
});
const refusal = (error: string, error_description = '', status = 400): Reply => [status, { error, error_description }];

describe('discovery', () => {
  it.each<[string, Routes]>([
    ['a final slash on the issuer alone', declaring({ issuer: 'https://login.test/' })],
    ["a final slash in the source's list alone", describing({ authorization_servers: ['https://login.test/'] })],
    ['a default port and capitals', describing({ authorization_servers: ['https://LOGIN.test:443'] })],
    ['one issuer in place of a list', describing({ authorization_servers: 'https://login.test' })],
    ['the URL of the metadata as the issuer', describing({ authorization_servers: [SERVER_METADATA] })],
    ['a list of resources', describing({ resource: ['https://crm.test/other', SOURCE] })],
    ['no resource, and empty fields', describing({ resource: null, jwks_uri: '', resource_documentation: null })],
    ['nulls', declaring({ scopes_supported: null, revocation_endpoint: '', response_types_supported: undefined })],
    ['relative endpoints', declaring({ authorization_endpoint: '/authorize', token_endpoint: '/token' })],
    ['undeclared PKCE', declaring({ code_challenge_methods_supported: undefined })],
    ['an empty list of PKCE methods', declaring({ code_challenge_methods_supported: [] })],
    ['a web page for an unknown path', { [SERVER_METADATA]: [200, '<html>'], [OPENID]: serverMetadata() }],
    ['an error for an unknown path', { [SERVER_METADATA]: [500], [OPENID]: serverMetadata() }],
    ['JSON for an unknown path', { [SERVER_METADATA]: [200, { ok: false }], [OPENID]: serverMetadata() }],
    [
      'a redirect',
      { [SERVER_METADATA]: [301, '', { location: '/moved' }], 'https://login.test/moved': serverMetadata() },
    ],
    ['a byte order mark', { [SERVER_METADATA]: [200, `\ufeff${JSON.stringify(serverMetadata()[1])}`] }],
    ['metadata after the path', tenantAt(`${TENANT}/.well-known/oauth-authorization-server`, { issuer: TENANT })],
    ["a tenant's metadata at the root", tenantAt(OPENID, { issuer: TENANT })],
    ["the bare host as a tenant's issuer", tenantAt(`${SERVER_METADATA}/acme`, {})],
    ['a relative, unquoted pointer', challenging('bearer Resource_Metadata=/about')],
    ['two pointers', challenging('Bearer resource_metadata="/about", resource_metadata="/gone"')],
    ['another scheme first', challenging('Basic realm="a", Bearer realm="no scope=x", resource_metadata = "/about"')],
    ['a renamed challenge', challenging('Bearer resource_metadata="/about"', 'x-amzn-remapped-www-authenticate')],
    ['a dead pointer', { ...challenging('Bearer resource_metadata="/gone"'), ...describing({}) }],
    ['a login page in place of a challenge', { [SOURCE]: [302, '', { location: 'https://login.test/' }] }],
  ])('connects despite %s', async (_, routes) => {
    const source = sourceWith(routes);
    const { asked, grant } = await source.connect();
    expect(asked).toMatchObject({ resource: SOURCE, scope: 'read', code_challenge_method: 'S256' });
    expect(hash('sha256', source.sentTo(TOKEN)[0]!.body.code_verifier, 'base64url')).toBe(asked.code_challenge);
    expect(grant.tokens?.access).toBe('access');
  });

  it('names the resource as the source does, final slash and all', async () => {
    expect((await sourceWith(describing({ resource: `${SOURCE}/` })).connect()).asked.resource).toBe(`${SOURCE}/`);
  });

  it("takes only the issuer from a source's copy of another server's metadata", async () => {
    const source = sourceWith({
      [RESOURCE_METADATA]: [404],
      'https://crm.test/.well-known/oauth-authorization-server': serverMetadata({ token_endpoint: SOURCE }),
    });
    expect((await source.connect()).grant.server).toMatchObject({
      issuer: 'https://login.test',
      token_endpoint: TOKEN,
    });
  });

  it('assumes the endpoints of a source with no metadata, if it registers a client there', async () => {
    const source = sourceWith({ [RESOURCE_METADATA]: [404], 'https://crm.test/token': [200, TOKENS] }, {});
    await expect(source.connect()).rejects.toThrow(/no authorization server metadata/);
    source.routes['https://crm.test/register'] = [201, APP];
    expect((await source.connect()).grant.tokens?.access).toBe('access');
  });

  it('needs no authorization endpoint for client credentials', async () => {
    const source = sourceWith(
      { [SERVER_METADATA]: [200, { issuer: 'https://login.test', token_endpoint: TOKEN }] },
      MACHINE,
    );
    expect((await source.renew(null)).tokens?.access).toBe('access');
  });

  it.each<[string, Routes, RegExp, object?]>([
    ['another host as the issuer', declaring({ issuer: 'https://crm.test' }), /'issuer'/],
    ['another tenant as the issuer', tenantAt(`${SERVER_METADATA}/acme`, { issuer: `${TENANT}2` }), /'issuer'/],
    [
      'the bare host, with tokens elsewhere',
      tenantAt(`${SERVER_METADATA}/acme`, { token_endpoint: SOURCE }),
      /'issuer'/,
    ],
    ["the host's own metadata for a tenant", tenantAt(OPENID, {}), /no authorization server metadata/],
    ['only plain PKCE', declaring({ code_challenge_methods_supported: ['plain'] }), /PKCE/],
    ['undeclared PKCE to a stranger', declaring({ code_challenge_methods_supported: null }), /oauth.client_id/, {}],
    ["another API's id", describing({ resource: 'api://payroll' }), /another resource/],
    ['a sibling resource', describing({ resource: 'https://crm.test/mc' }), /another resource/],
    ["another's URL", describing({ resource: 'https://hr.test' }), /another resource/, { ...APP, resource: false }],
    ['a token endpoint without TLS', declaring({ token_endpoint: 'http://login.test/token' }), /must use https/],
    ['a script as the page', declaring({ authorization_endpoint: 'javascript:0' }), /must use https/],
    ['an outage', { [RESOURCE_METADATA]: [503] }, /HTTP 503/],
  ])('refuses %s', async (_, routes, reason, oauth = APP) => {
    const source = sourceWith(routes, oauth);
    await expect(source.connect()).rejects.toThrow(reason);
    expect(source.sentTo(TOKEN)).toEqual([]);
  });

  it("holds `iss` to the letter of the server's own name", async () => {
    const source = sourceWith(declaring({ issuer: 'https://login.test/' }));
    await expect(source.connect('https://login.test')).rejects.toThrow(/'iss'/);
    expect((await source.connect('https://login.test/')).grant.tokens?.access).toBe('access');
  });
});

describe('registration', () => {
  it.each<[object, Partial<Seen>]>([
    [{ client_id: 7, client_secret: '', client_secret_expires_at: null, logo_uri: '' }, { body: { client_id: '7' } }],
    [
      { client_id: 'a', client_secret: null, token_endpoint_auth_method: 'client_secret_basic' },
      { body: { client_id: 'a' } },
    ],
    [{ ...APP, token_endpoint_auth_method: 'none' }, { body: { client_id: 'app' } }],
    [{ ...APP, token_endpoint_auth_method: 'client_secret_post', scope: ['read'] }, { body: APP }],
  ])('takes the answer %j', async (answer, sent) => {
    const source = sourceWith({ [REGISTER]: [200, answer] }, {});
    await source.connect();
    expect(source.sentTo(TOKEN)).toMatchObject([{ ...sent, authorization: undefined }]);
  });

  it('asks for a method that the server has, and for less if it is refused', async () => {
    const source = sourceWith(
      {
        ...declaring({ token_endpoint_auth_methods_supported: ['client_secret_post'] }),
        [REGISTER]: ({ body }) => (body.scope ? refusal('insufficient_scope', '', 403) : [201, APP]),
      },
      {},
    );
    expect((await source.connect()).asked.scope).toBe('read');
    expect(source.sentTo(REGISTER).map(({ body }) => body.token_endpoint_auth_method)).toEqual(
      Array(2).fill('client_secret_post'),
    );
    expect(source.sentTo(TOKEN)).toMatchObject([{ body: APP }]);
  });
});

describe('a token answer', () => {
  it.each<[Reply, object, number | null]>([
    [[200, 'access_token=access&scope=a+b&expires_in=600&token_type=bearer\n'], { scope: 'a b' }, 600],
    [[201, { access_token: 'access', expires_in: '600' }], {}, 600],
    [
      [200, { ...TOKENS, refresh_token: null, scope: null, id_token: null, expires_in: null, error: null }],
      { refresh: undefined },
      null,
    ],
    [[200, { ...TOKENS, scope: ['a', 'b'], expires_in: -1 }], { scope: 'a b', refresh: 'refresh' }, null],
    [[200, { access_token: 'Bearer access', expires_in: 0 }], {}, null],
    [[200, { access_token: 'access', expires_on: String(Math.round(Date.now() / 1000) + 360_000) }], {}, 360_000],
    [[200, { ok: true, authed_user: { ...TOKENS, token_type: 'user' } }], { refresh: 'refresh' }, 3600],
  ])('is read from reply %#', async (reply, fields, lifetime) => {
    const { tokens } = (await sourceWith({ [TOKEN]: reply }).connect()).grant;
    expect(tokens).toMatchObject({ access: 'access', ...fields });
    const share = tokens!.expiresAt && (tokens!.expiresAt - Date.now()) / 1000 / lifetime!;
    expect(share).toEqual(lifetime && expect.closeTo(1, 1));
  });

  it.each<[Reply, RegExp]>([
    [[200, 'error=bad_verification_code'], /invalid_grant/],
    [[400, { error: { code: 'invalid_scope', message: 'secret' } }], /invalid_scope; check oauth.scope$/],
    [refusal('invalid_target', 'AADSTS9010010: secret'), /invalid_target \(AADSTS9010010\); check oauth.resource/],
    [[400, TOKENS], /server_error/],
    [[200, { ...TOKENS, token_type: 'DPoP' }], /not a bearer token/],
    [[200, '<html>'], /malformed/],
  ])('is a failure in %j', async (reply, reason) => {
    const source = sourceWith({ [TOKEN]: reply });
    await expect(source.connect()).rejects.toThrow(reason);
    expect(source.sentTo(TOKEN)).toHaveLength(1);
  });
});

describe('a client secret', () => {
  const basic = (pair: string) => `Basic ${btoa(pair)}`;
  it.each<[string, (request: Seen) => boolean, Reply]>([
    ['as it is', ({ authorization }) => authorization === basic('app:a+b%'), refusal('invalid_client')],
    ['form-encoded', ({ authorization }) => authorization === basic('app:a%2Bb%25'), refusal('unauthorized_client')],
    ['in the form', ({ body }) => body.client_secret === 'a+b%', refusal('incorrect_client_credentials', '', 200)],
    [
      'with the id in the form too',
      ({ authorization, body }) => Boolean(authorization) && body.client_id === 'app',
      refusal('invalid_client', 'Missing client_id', 401),
    ],
  ])('reaches a server that wants it %s, at once from then on', async (_, accepts, refused) => {
    const source = sourceWith(
      { [TOKEN]: (request) => (accepts(request) ? [200, TOKENS] : refused) },
      { ...APP, client_secret: 'a+b%' },
    );
    const { grant } = await source.connect();
    const before = source.sentTo(TOKEN).length;
    expect((await source.renew(grant)).tokens?.access).toBe('access');
    expect(source.sentTo(TOKEN)).toHaveLength(before + 1);
  });
});

describe('a refresh', () => {
  async function refreshed(answer: (form: Seen['body']) => Reply, first: object = TOKENS) {
    const source = sourceWith({ [TOKEN]: [200, first] }, { ...APP, scope: 'read offline_access' });
    const { grant } = await source.connect();
    source.routes[TOKEN] = ({ body }) => answer(body);
    const forms = () =>
      source
        .sentTo(TOKEN)
        .slice(1)
        .map(({ body }) => body);
    return { renew: (from = grant) => source.renew(from), forms };
  }
  const NEXT: Reply = [200, { access_token: 'next', refresh_token: '' }];

  it.each<[string, (form: Seen['body']) => Reply, number]>([
    [
      'wants a scope',
      ({ scope }) => (scope === 'read offline_access' ? NEXT : refusal('invalid_request', 'AADSTS90009: …')),
      3,
    ],
    ['refuses a scope', ({ scope }) => (scope ? refusal('invalid_request', 'scope parameter not supported') : NEXT), 2],
    ['refuses a resource', ({ resource }) => (resource ? refusal('invalid_target') : NEXT), 3],
  ])('works twice at a server that %s', async (_, answer, requests) => {
    const { renew, forms } = await refreshed(answer);
    expect((await renew(await renew())).tokens).toMatchObject({ access: 'next', refresh: 'refresh' });
    expect(forms()).toHaveLength(requests);
  });

  it('names the granted scope at once where the tokens came from Entra', async () => {
    const { renew, forms } = await refreshed(() => NEXT, { ...TOKENS, scope: 'read', ext_expires_in: 3600 });
    await renew();
    expect(forms()).toMatchObject([{ scope: 'read offline_access' }]);
  });

  it.each<[Reply]>([[refusal('bad_refresh_token', '', 200)], [[200, { ok: false, error: 'invalid_refresh_token' }]]])(
    'ends the grant on %j',
    async (reply) => {
      const { renew, forms } = await refreshed(() => reply);
      expect([(await renew()).tokens, forms().length]).toEqual([null, 1]);
    },
  );

  it.each<[Reply]>([[[0]], [refusal('invalid_grant', 'scope', 503)]])(
    'is sent once, and keeps the grant, on %j',
    async (reply) => {
      const { renew, forms } = await refreshed(() => reply);
      await expect(renew()).rejects.toMatchObject({ code: 'oauth_failed' });
      expect(forms()).toHaveLength(1);
    },
  );
});

describe("a source's settings", () => {
  it.each([
    ['api://crm', 'api://crm'],
    [false, undefined],
  ])('make the resource %s in every request', async (resource, sent) => {
    const source = sourceWith(describing({ resource: 'api://crm' }), { ...APP, resource });
    const { asked, grant } = await source.connect();
    await source.renew(grant);
    expect([asked, ...source.sentTo(TOKEN).map(({ body }) => body)].map((it) => it.resource)).toEqual([
      sent,
      sent,
      sent,
    ]);
  });

  it('add parameters, each to its own requests', async () => {
    const params = { authorization_params: { audience: 'crm', prompt: '' }, token_params: { account: 'a1' } };
    const source = sourceWith({}, { ...APP, ...params, scope: 'offline_access' });
    const { asked, grant } = await source.connect();
    await source.renew(grant);
    expect([asked.audience, asked.prompt, asked.account]).toEqual(['crm', undefined, undefined]);
    expect(source.sentTo(TOKEN).map(({ body }) => [body.account, body.audience])).toEqual(
      Array(2).fill(['a1', undefined]),
    );
  });

  it('stand in for metadata', async () => {
    const endpoints = { authorization_endpoint: 'https://login.test/authorize', token_endpoint: TOKEN };
    const source = sourceWith({ [SERVER_METADATA]: [404] }, { ...APP, ...endpoints });
    expect((await source.connect('https://login.test')).grant.tokens?.access).toBe('access');
  });

  it('never lose the resource because a server refuses it', async () => {
    const source = sourceWith(
      { [TOKEN]: ({ body }) => (body.resource ? refusal('invalid_target') : [200, TOKENS]) },
      MACHINE,
    );
    await expect(source.renew(null)).rejects.toThrow(/invalid_target/);
  });
});

describe('Entra', () => {
  const [host, id] = ['https://login.microsoftonline.com', '11111111-2222-3333-4444-555555555555'];
  const token_endpoint = `${host}/t/oauth2/v2.0/token`;
  const entra = (tenant: string, stated: string, oauth: object = APP) =>
    sourceWith(
      {
        ...describing({
          resource: 'api://crm',
          authorization_servers: [`${host}/${tenant}/v2.0`],
          scopes_supported: ['api://crm/read'],
        }),
        [`${host}/${tenant}/v2.0/.well-known/openid-configuration`]: serverMetadata({
          issuer: `${host}/${stated}/v2.0`,
          authorization_endpoint: `${host}/t/oauth2/v2.0/authorize`,
          token_endpoint,
          scopes_supported: ['openid', 'offline_access'],
          code_challenge_methods_supported: undefined,
        }),
        [token_endpoint]: ({ body }) => (body.resource ? refusal('invalid_target', 'AADSTS9010010: …') : [200, TOKENS]),
      },
      oauth,
    );

  it.each([
    [id, id],
    ['organizations', '{tenantid}'],
    ['acme.onmicrosoft.com', id],
  ])('connects and renews under the tenant %s', async (tenant, stated) => {
    const source = entra(tenant, stated);
    const { asked, grant } = await source.connect(`${host}/${id}/v2.0`);
    expect([asked.resource, asked.prompt, grant.server.issuer]).toEqual([
      undefined,
      undefined,
      `${host}/${tenant}/v2.0`,
    ]);
    await source.renew(grant);
    expect(source.sentTo(token_endpoint).map(({ body }) => body.scope)).toEqual([
      undefined,
      'api://crm/read offline_access',
    ]);
  });

  it("refuses another tenant's metadata", async () => {
    await expect(entra(id, id.replace('1', '9')).connect()).rejects.toThrow(/'issuer'/);
  });

  it("gives client credentials a token for the operator's scope, and not for one that the source chose", async () => {
    await expect(entra(id, id, MACHINE).renew(null)).rejects.toThrow(/oauth.scope/);
    const private_key = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({
      type: 'pkcs8',
      format: 'pem',
    });
    const source = entra(id, id, { ...MACHINE, client_secret: undefined, private_key, scope: 'api://crm/.default' });
    expect((await source.renew(null)).tokens?.access).toBe('access');
    expect(decodeJwt(source.sentTo(token_endpoint)[0]!.body.client_assertion).aud).toBe(token_endpoint);
  });
});

describe('other vendors', () => {
  it('Google is asked for a refresh token', async () => {
    const issuer = 'https://accounts.google.com';
    const source = sourceWith({
      ...describing({ authorization_servers: [`${issuer}/`] }),
      [`${issuer}/.well-known/openid-configuration`]: serverMetadata({
        issuer,
        authorization_endpoint: `${issuer}/auth`,
      }),
    });
    expect((await source.connect(issuer)).asked).toMatchObject({ access_type: 'offline', prompt: 'consent' });
  });

  it('Slack may call itself by its main host', async () => {
    const source = sourceWith({
      ...describing({ authorization_servers: ['https://mcp.slack.com'] }),
      'https://mcp.slack.com/.well-known/oauth-authorization-server': serverMetadata({ issuer: 'https://slack.com' }),
    });
    expect((await source.connect('https://slack.com')).grant.server.issuer).toBe('https://mcp.slack.com');
  });

  it.each([
    ['https://acme.ciamlogin.com/t/oauth2/v2.0/token', 'scopeNamesResource', true],
    ['https://login.microsoftonline.us/t/oauth2/v2.0/token', 'scopeNamesResource', true],
    ['https://login.microsoftonline.com/t/oauth2/token', 'scopeNamesResource', undefined],
    ['https://login.microsoftonline.com.crm.test/t/oauth2/v2.0/token', 'scopeNamesResource', undefined],
    ['https://acme.okta.com/oauth2/v1/token', 'assertionForEndpoint', true],
    ['https://www.dropbox.com/oauth2/authorize', 'authorizationParams', { token_access_type: 'offline' }],
  ] as const)('at %s, %s is %j', (url, field, value) => {
    expect(vendorProfile(url)[field]).toEqual(value);
  });
});
