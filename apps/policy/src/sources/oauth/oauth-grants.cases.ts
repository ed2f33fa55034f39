import { generateKeyPairSync } from 'node:crypto';
import { jest } from '@jest/globals';
import { CLIENT_SECRET, describeWithServices, eventually } from '@toolgate/testing';
import { decodeProtectedHeader } from 'jose';
import { newSecretKey, sharedTestPolicy, startTestPolicy, type TestPolicy } from '../../app/policy.fixture';
import { reseal } from '../../platform/secrets/reseal';
import { SecretBox } from '../../platform/secrets/secret-box';
import { OAuthGrants } from './oauth-grants';
import { protectedSource, stopAuthorizationServers } from './oauth.fixture';

const machine = { grant_type: 'client_credentials', client_id: 'app', client_secret: CLIENT_SECRET };
const needs = (scope: string) => `Bearer error="insufficient_scope", scope="${scope}"`;

export default function (): void {
  let policy: TestPolicy;
  beforeAll(async () => void (policy = await sharedTestPolicy()));
  afterEach(() => {
    jest.restoreAllMocks();
    return stopAuthorizationServers();
  });

  function skipSeconds(seconds: number) {
    const later = Date.now() + seconds * 1000;
    jest.spyOn(Date, 'now').mockReturnValue(later);
  }

  /** Holds the token endpoint's answers until the returned function is called. */
  function holdTokens({ server }: Awaited<ReturnType<typeof protectedSource>>): () => void {
    let release!: () => void;
    const held = new Promise<void>((resolve) => (release = resolve));
    server.script.onToken = () => held;
    return release;
  }

  describe('client credentials', () => {
    it('fetch one token for many askers, and the next shortly before it expires', async () => {
      const source = await protectedSource(policy, machine);
      expect(new Set(await Promise.all(Array.from({ length: 20 }, () => source.token())))).toEqual(
        new Set(['CANARY-access-1']),
      );
      expect(Date.parse((await source.ask()).expires_at!)).toBeLessThan(Date.parse((await source.status()).expires_at));
      skipSeconds(3590);
      expect(await source.token()).toBe('CANARY-access-2');
      expect(source.server.tokenRequests).toMatchObject(
        Array(2).fill({ grant_type: 'client_credentials', scope: 'read' }),
      );
    });

    it.each([
      ['PKCS #8', 'ES256', generateKeyPairSync('ec', { namedCurve: 'P-256' }), 'pkcs8', '\n'],
      ['SEC 1 with CRLF', 'ES384', generateKeyPairSync('ec', { namedCurve: 'P-384' }), 'sec1', '\r\n'],
      [
        'PKCS #1 with escaped line breaks',
        'RS256',
        generateKeyPairSync('rsa', { modulusLength: 2048 }),
        'pkcs1',
        '\\n',
      ],
    ] as const)('sign with a key in %s', async (_, alg, { privateKey, publicKey }, type, lineBreak) => {
      const private_key = String(privateKey.export({ type, format: 'pem' })).replaceAll('\n', lineBreak);
      const source = await protectedSource(
        policy,
        { ...machine, client_secret: undefined, private_key, key_id: 'k1' },
        { publicKey },
      );
      expect(await source.token()).toBe('CANARY-access-1');
      expect(decodeProtectedHeader(source.server.tokenRequests[0]!.client_assertion!)).toMatchObject({
        alg,
        kid: 'k1',
      });
    });

    it("go straight to a given token endpoint, without the URL's secrets", async () => {
      const source = await protectedSource(policy);
      const { url } = source.server;
      await source.put({ url: `${url}/mcp?key=secret`, oauth: { ...machine, token_endpoint: `${url}/token` } });
      expect(await source.token()).toBe('CANARY-access-1');
      expect(source.server.requests).toEqual(['/token']);
    });

    it("widen their scope once, and never past the operator's", async () => {
      const [free, fixed] = [
        await protectedSource(policy, machine),
        await protectedSource(policy, { ...machine, scope: 'read' }),
      ];
      const wider = await free.token(await free.token(), needs('write'));
      expect((await free.failure(wider, needs('write'))).code).toBe('oauth_required');
      expect(free.server.tokenRequests.map(({ scope }) => scope)).toEqual(['read', 'read write']);
      expect((await fixed.failure(await fixed.token(), needs('write'))).code).toBe('oauth_required');
      expect(fixed.server.tokenRequests).toHaveLength(1);
    });

    it('are not sent to a second authorization server that the source names', async () => {
      const [source, second] = [await protectedSource(policy, machine), await protectedSource(policy)];
      const token = await source.token();
      source.server.script.resource = { authorization_servers: [second.server.url] };
      expect((await source.failure(token)).message).toMatch(/set oauth.issuer/);
      await source.put({ oauth: { ...machine, issuer: source.server.url } });
      expect((await source.failure()).message).toMatch(/does not name oauth.issuer/);
      expect(second.server.tokenRequests).toEqual([]);
    });

    it('send token parameters, which are kept as secrets are', async () => {
      const source = await protectedSource(policy, { ...machine, token_params: { account: 'CANARY-account' } });
      const patch = (oauth: object) => policy.admin('PATCH', source.path, { oauth });
      const config = `/tenants/${source.tenant}/config`;
      const document = await policy.admin('GET', config);
      expect(document.body.sources.crm.oauth.token_params).toEqual({ account: '***' });
      expect((await policy.admin('PUT', config, document.body)).body.changes).toEqual([]);

      const patched = await patch({ resource: `${source.server.url}/mcp`, token_params: { region: 'CANARY-eu' } });
      await source.token();
      expect(source.server.tokenRequests).toMatchObject([{ account: 'CANARY-account', region: 'CANARY-eu' }]);
      const changes = await policy.admin('GET', `/tenants/${source.tenant}/changes`);
      expect(changes.text).toContain('"region":"***"');
      expect(changes.text + patched.text + document.text).not.toContain('CANARY');

      const moved = await patch({ issuer: source.server.url, client_secret: CLIENT_SECRET });
      expect(moved.body.error.param).toBe('oauth.token_params.account');
      const cleared = (await patch({ token_params: null, resource: null })).body.oauth;
      expect(cleared).toEqual({ grant_type: 'client_credentials', client_id: 'app' });
    });

    it('give no token for a URL that the source no longer has', async () => {
      const { tenant, server } = await protectedSource(policy, machine);
      const ask = (url: string) =>
        policy.app.get(OAuthGrants).accessToken({ tenant, label: 'crm', url, rejected: null });
      await expect(ask(`${server.url}/old`)).rejects.toThrow(/another URL/);
      await expect(ask(`${server.url}/mcp`)).resolves.toMatchObject({ token: 'CANARY-access-1' });
    });

    it.each<[number, object, RegExp]>([
      [401, { error: 'invalid_client', error_description: CLIENT_SECRET }, /invalid_client/],
      [400, { error: CLIENT_SECRET }, /unregistered error code/],
      [500, { echo: CLIENT_SECRET }, /server_error/],
      [200, { token: CLIENT_SECRET }, /malformed/],
      [200, { access_token: 'CANARY\r\nx: y', token_type: 'Bearer' }, /cannot go in a header/],
      [200, { access_token: 'CANARY'.repeat(50_000), token_type: 'Bearer' }, /more than the limit/],
    ])('explain answer %# without quoting it, and recover', async (status, body, reason) => {
      const source = await protectedSource(policy, machine, { onToken: () => [status, body] });
      const failure = await source.failure();
      expect(failure).toMatchObject({ code: 'oauth_failed', message: expect.stringMatching(reason), cause: undefined });
      expect(failure.message).not.toContain('CANARY');
      source.server.script.onToken = undefined;
      expect(await source.token()).toBe('CANARY-access-1');
    });

    it.each([
      [{ grant_type: 'client_credentials', client_id: 'other' }, 'oauth.client_secret'],
      [{ ...machine, client_id: undefined }, 'oauth.client_id'],
      [{ ...machine, client_secret: undefined, token_endpoint: 'https://other.test/token' }, 'oauth.client_secret'],
      [{ ...machine, client_secret: '***', issuer: 'https://other.test' }, 'oauth.client_secret'],
      [{ ...machine, private_key: 'ssh-rsa AAAA' }, 'oauth.private_key'],
      [{ ...machine, scopes: ['read'] }, 'oauth.scopes'],
      [{ ...machine, resource: true }, 'oauth.resource'],
      [{ ...machine, resource: 'https://ann:pw@crm.test' }, 'oauth.resource'],
      [{ ...machine, token_params: { grant_type: 'password' } }, 'oauth.token_params.grant_type'],
      [{ ...machine, token_params: { audience: '***' } }, 'oauth.token_params.audience'],
      [{ ...machine, authorization_params: { audience: 'crm' } }, 'oauth.authorization_params'],
      [{ authorization_params: { Redirect_URI: 'https://other.test' } }, 'oauth.authorization_params.Redirect_URI'],
      [{ client_id: 'other', token_endpoint: 'https://other.test/token' }, 'oauth.token_endpoint'],
    ])('cannot be changed to %j', async (oauth, param) => {
      const source = await protectedSource(policy, machine);
      expect((await source.put({ oauth })).body.error).toMatchObject({ code: 'invalid_request', param });
    });
  });

  describe('the issuer of a secret', () => {
    const app = { client_id: 'app', client_secret: CLIENT_SECRET };
    const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const signing = {
      ...machine,
      client_secret: undefined,
      private_key: privateKey.export({ type: 'pkcs8', format: 'pem' }),
    };

    /** A source that has used its secret, and then names a second authorization server. */
    async function turned(oauth: object) {
      const source = await protectedSource(policy, oauth, 'private_key' in oauth ? { publicKey } : {});
      const second = (await protectedSource(policy)).server;
      const use = () => ('grant_type' in oauth ? source.token() : source.connect());
      await use();
      source.server.script.resource = { authorization_servers: [second.url] };
      second.script.resource = { resource: `${source.server.url}/mcp` };
      const patch = (changes: object) => policy.admin('PATCH', source.path, { oauth: changes });
      return { ...source, second, use, patch };
    }
    type Turned = Awaited<ReturnType<typeof turned>>;

    async function expectRefused(source: Turned) {
      await expect(source.use()).rejects.toThrow(/another authorization server.*set oauth.issuer/);
      expect(source.second.requests).toEqual([]);
      expect(await source.status()).toMatchObject({ status: 'not_connected', bound_issuer: source.server.url });
    }

    it.each([
      ['client credentials', machine],
      ['a private key', signing],
      ['consent', app],
    ])('outlives an edit of the scope, with %s', async (_, oauth) => {
      const source = await turned(oauth);
      expect((await source.patch({ scope: 'write' })).status).toBe(200);
      await expectRefused(source);
    });

    it.each<[string, (source: Turned) => Promise<unknown>]>([
      ['disconnecting', ({ path }) => policy.admin('DELETE', `${path}/oauth`)],
      ['a file that repeats the secret', ({ put }) => put({ oauth: { ...machine, scope: 'write' } })],
    ])('outlives %s', async (_, edit) => {
      const source = await turned(machine);
      await edit(source);
      await expectRefused(source);
    });

    it.each<[string, (source: Turned) => Promise<unknown>]>([
      ['an edit', ({ patch }) => patch({ scope: 'write' })],
      ['disconnecting', ({ path }) => policy.admin('DELETE', `${path}/oauth`)],
    ])('is that of a grant which was stored without one, after %s', async (_, edit) => {
      const source = await turned(machine);
      await policy.database.oAuthIssuer.deleteMany({ where: { tenant: source.tenant } });
      expect((await source.status()).bound_issuer).toBe(source.server.url);
      await edit(source);
      await expectRefused(source);
    });

    it('is bound and logged before the secret is sent, even if that fails', async () => {
      const source = await protectedSource(policy, machine, { onToken: () => [503] });
      expect((await source.status()).bound_issuer).toBeNull();
      await source.failure();
      await source.failure();
      expect((await source.status()).bound_issuer).toBe(source.server.url);
      const { data } = (await policy.admin('GET', `/tenants/${source.tenant}/changes`)).body;
      expect(data.filter(({ kind }: any) => kind === 'oauth')).toMatchObject([
        { action: 'bind', name: 'crm', after: { issuer: source.server.url } },
      ]);
    });

    it('is chosen among several, and is where a refresh token goes', async () => {
      const source = await turned(app);
      expect(await source.token('CANARY-access-1')).toBe('CANARY-access-2');
      source.server.script.resource = { authorization_servers: [source.second.url, source.server.url] };
      await source.patch({ scope: 'write' });
      await source.connect();
      expect([await source.token(), source.second.requests]).toEqual(['CANARY-access-3', []]);
    });

    it('changes with the secret given again beside another issuer, or with another secret', async () => {
      const named = await turned(machine);
      expect((await named.patch({ issuer: named.second.url })).status).toBe(400);
      await named.patch({ issuer: named.second.url, client_secret: CLIENT_SECRET });
      await named.token();
      expect((await named.status()).bound_issuer).toBe(named.second.url);

      const replaced = await turned(machine);
      await replaced.patch({ client_secret: 'for-the-second' });
      await replaced.failure();
      expect(replaced.second.tokenRequests.at(-1)).toMatchObject({ client_secret: 'for-the-second' });
    });

    it.each(['source', 'tenant'])('is deleted with its %s', async (what) => {
      const { path, tenant } = await turned(machine);
      await policy.admin('DELETE', what === 'source' ? path : `/tenants/${tenant}`);
      expect(await policy.database.oAuthIssuer.count({ where: { tenant } })).toBe(0);
    });
  });

  describe('a refresh', () => {
    async function connected() {
      const source = await protectedSource(policy);
      await source.connect();
      return source;
    }

    it('follows rotation, and is not repeated for a token that was already replaced', async () => {
      const source = await connected();
      expect(await source.token('CANARY-access-1')).toBe('CANARY-access-2');
      expect(await source.token('CANARY-access-1')).toBe('CANARY-access-2');
      skipSeconds(3600);
      expect(await source.token()).toBe('CANARY-access-3');
    });

    it('that is refused ends the grant with a clear error, until the source is connected again', async () => {
      const source = await connected();
      source.server.refreshTokens.clear();
      for (const rejected of ['CANARY-access-1', undefined]) {
        expect(await source.failure(rejected)).toMatchObject({
          code: 'oauth_required',
          message: expect.stringContaining('expired'),
        });
      }
      expect(source.server.tokenRequests).toHaveLength(2);
      expect((await source.status()).status).toBe('expired');
      expect((await policy.admin('GET', `${source.path}/tools`)).status).toBe(424);
      await source.connect();
      expect(await source.token()).toBe('CANARY-access-2');
    });

    it('that meets an outage keeps the grant, and the token while it lasts', async () => {
      const source = await connected();
      source.server.script.onToken = () => [503];
      skipSeconds(3545);
      expect(await source.token()).toBe('CANARY-access-1');
      skipSeconds(60);
      expect((await source.failure()).code).toBe('oauth_failed');
      source.server.script.onToken = undefined;
      expect(await source.token()).toBe('CANARY-access-2');
    });

    it('blocks no other work, and cannot bring back a grant that was destroyed meanwhile', async () => {
      const source = await connected();
      const release = holdTokens(source);
      const asking = source.failure('CANARY-access-1');
      await eventually(() => expect(source.server.tokenRequests).toHaveLength(2));
      expect((await policy.admin('DELETE', `${source.path}/oauth`)).status).toBe(204);
      release();
      expect((await asking).code).toBe('oauth_required');
      expect((await source.status()).status).toBe('not_connected');
    });

    it('takes over from a replica that died holding the lease', async () => {
      const source = await connected();
      await policy.database.oAuthGrant.updateMany({
        where: { tenant: source.tenant },
        data: { lease: 'dead', lease_until: new Date(0) },
      });
      expect(await source.token('CANARY-access-1')).toBe('CANARY-access-2');
    });
  });

  describeWithServices('several replicas', () => {
    const replicas: TestPolicy[] = [];
    beforeAll(async () => {
      replicas.push(await startTestPolicy({ services: true }));
      replicas.push(await startTestPolicy({ env: replicas[0]!.env }));
    });
    afterAll(async () => {
      for (const replica of replicas.toReversed()) await replica.close();
    });

    it('finish what another began, and spend a refresh token once', async () => {
      const [one, two] = replicas as [TestPolicy, TestPolicy];
      const source = await protectedSource(one);
      expect((await source.finish((await source.callbackUrl()).href.replace(one.url, two.url))).status).toBe(200);
      for (let serial = 1; serial <= 3; serial++) {
        const askers = Array.from({ length: 12 }, (_, index) =>
          source.token(`CANARY-access-${serial}`, `Bearer realm="${index}"`, replicas[index % 2]),
        );
        expect(new Set(await Promise.all(askers))).toEqual(new Set([`CANARY-access-${serial + 1}`]));
      }
      expect(source.server.tokenRequests).toHaveLength(4);
    });

    it('keep grants and attempts across a rotation of the secret key', async () => {
      const [one] = replicas as [TestPolicy];
      const source = await protectedSource(one);
      await source.connect();
      const open = await source.callbackUrl();
      const key = newSecretKey();
      const both = await startTestPolicy({
        env: { ...one.env, TOOLGATE_SECRET_KEY: `${key},${one.env.TOOLGATE_SECRET_KEY}` },
      });
      replicas.push(both);
      await reseal(both.database, both.app.get(SecretBox));
      const rotated = await startTestPolicy({ env: { ...one.env, TOOLGATE_SECRET_KEY: key } });
      replicas.push(rotated);
      expect(await source.token(undefined, null, rotated)).toBe('CANARY-access-1');
      expect((await source.finish(open.href.replace(one.url, rotated.url), rotated)).status).toBe(200);
    });
  });
}
