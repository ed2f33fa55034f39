import { describeWithServices, startIdentityProvider, type IdentityProvider } from '@toolgate/testing';
import { sharedTestPolicy, startTestPolicy, type TestPolicy } from '../../app/policy.fixture';
import { invalid, refusal } from '../../app/refusal.fixture';
import { dumpTables } from '../../platform/database/dump-tables.fixture';
import { TestApp } from '../../runs/runs.fixture';
import { confirmationIn, protectedSource, stopAuthorizationServers } from '../../sources/oauth/oauth.fixture';
import { TestBrowser } from './sign-in.fixture';

const USERS = {
  ann: { groups: ['finance', 'staff'], preferred_username: 'a.lee', oid: 'object-1', roles: 'badge-7' },
  bob: { groups: ['ops'] },
  cy: { groups: ['ops'] },
  eve: { groups: ['<b>visitors</b>'] },
  nobody: {},
  busy: { _claim_names: { groups: 'src1' }, hasgroups: true },
  nested: { realm_access: { roles: ['finance'] } },
  unverified: { email: 'ann@example.com', email_verified: false, groups: ['finance'], name: 'A\u202en\0n' },
};

export default function (): void {
  let policy: TestPolicy;
  let idp: IdentityProvider;
  let client: { client_id: string; client_secret: string };
  let app: TestApp;
  let tenant: string;

  const grants = () => [
    { group: 'finance', tenant, role: 'approver' },
    { group: 'ops', tenant, role: 'operator' },
  ];
  const put = (fields: object = {}) =>
    policy.admin('PUT', '/sign-in', { issuer: idp.issuer, ...client, grants: grants(), ...fields });
  const patch = (fields: object) => policy.admin('PATCH', '/sign-in', fields);
  const browser = () => new TestBrowser(policy.url, idp);
  const sessions = async (query = '') => (await policy.admin('GET', `/sign-in/sessions${query}`)).body.data;
  const changes = async (name = '*') => (await policy.admin('GET', `/tenants/${name}/changes`)).body.data;
  async function signedIn(user: string) {
    const own = browser();
    expect((await own.signIn(user)).status).toBe(303);
    return own;
  }
  const statuses = (...browsers: TestBrowser[]) => Promise.all(browsers.map(async ({ me }) => (await me()).status));

  beforeAll(async () => {
    policy = await sharedTestPolicy();
    idp = await startIdentityProvider({ claimsInIdToken: false });
    client = await idp.addClient(`${policy.url}/auth/v1/callback`);
  }, 180_000);
  beforeEach(async () => {
    Object.assign(idp.users, structuredClone(USERS));
    idp.down = false;
    app = await TestApp.on(policy);
    tenant = app.scope.tenant;
    expect((await put()).body).not.toHaveProperty('warnings');
  });
  afterEach(() => policy.admin('DELETE', '/sign-in'));
  afterAll(() => Promise.all([idp.stop(), stopAuthorizationServers()]));

  describe('the settings', () => {
    test('keep their secret, can be sent back, and are logged', async () => {
      const { body, headers } = await policy.admin('GET', '/sign-in');
      expect(body).toMatchObject({ client_secret: '***', redirect_uri: `${policy.url}/auth/v1/callback` });
      expect((await policy.admin('PUT', '/sign-in', body)).headers.get('etag')).toBe(headers.get('etag'));
      expect((await policy.admin('PUT', '/sign-in', body, { 'if-match': '"0"' })).status).toBe(412);
      await signedIn('ann');
      expect(await dumpTables(policy.database)).not.toContain(client.client_secret);

      await patch({
        client_secret: 'another',
        grants: [...grants(), { group: 'x', tenant: 'other', role: 'auditor' }],
      });
      expect((await changes())[0]).toMatchObject({ member_id: 'admin', after: { replaced: ['client_secret'] } });
      const own = (await changes(tenant)).filter(({ kind }: any) => kind === 'sign-in');
      expect(own).toMatchObject([{ action: 'create', after: { grants: grants() } }]);
    });

    test.each([
      ['issuer', { issuer: 'http://idp.invalid' }],
      ['issuer', { issuer: 'https://idp.invalid/.well-known/openid-configuration' }],
      ['client_secret', { issuer: 'https://idp.invalid' }],
      ['grants[0].tenant', { grants: [{ group: 'g', tenant: 'one', role: 'admin' }] }],
      ['grants[0].group', { grants: [{ tenant: 'one', role: 'auditor' }] }],
      ['scope', { scope: 'profile' }],
      ['egress[0]', { egress: ['https://idp.invalid'] }],
      ['group_claim', { group_claim: 'roles' }],
    ])('refuse a bad %s', async (field, fields) => expect(refusal(await patch(fields))).toEqual(invalid(field)));

    test('warn of what keeps people out', async () => {
      const warnings = async (fields: object) => (await put(fields)).body.warnings;
      expect(await warnings({ grants: [] })).toEqual([expect.stringContaining('No group')]);
      expect(await warnings({ grants: [{ ...grants()[0], tenant: 'absent' }] })).toEqual([
        expect.stringContaining("'absent'"),
      ]);
      expect(await warnings({ issuer: `${idp.issuer}/wrong` })).toEqual([expect.stringContaining('HTTP 404')]);
    });

    test("permit the issuer's own address, and others only by their egress list", async () => {
      const other = await startIdentityProvider();
      const split = await startIdentityProvider({
        users: USERS,
        configuration: {
          features: { devInteractions: { enabled: false }, userinfo: { enabled: false } },
          discovery: { userinfo_endpoint: `${other.issuer}/me` },
        },
        claimsInIdToken: true,
      });
      try {
        const saved = await put({ issuer: split.issuer, ...(await split.addClient(`${policy.url}/auth/v1/callback`)) });
        expect(saved.body.warnings).toEqual([expect.stringMatching(/userinfo_endpoint.*the sign-in's 'egress'/)]);
        expect((await new TestBrowser(policy.url, split).signIn('ann')).status).toBe(303);
        expect((await new TestBrowser(policy.url, split).signIn('nobody')).body.error.code).toBe('egress_denied');
        expect(other.requests).toEqual([]);
        expect((await patch({ egress: [new URL(other.issuer).host] })).body).not.toHaveProperty('warnings');
        await new TestBrowser(policy.url, split).signIn('nobody');
        expect(other.requests).toEqual(['/me']);
      } finally {
        await Promise.all([other.stop(), split.stop()]);
      }
    });
  });

  describe('signing in', () => {
    test('gives the roles of the groups, under an id that outlasts a new name', async () => {
      const first = browser();
      const { setCookies, headers } = await first.open(await first.callbackFor('ann', '?return_to=/console/t/a?b=c'));
      expect(headers.get('location')).toBe('/console/t/a?b=c');
      expect(setCookies.at(-1)).toMatch(
        /^toolgate_session=\w+; Path=\/admin\/v1; Max-Age=28800; HttpOnly; SameSite=Strict$/,
      );
      const { body: member } = await first.me();
      expect(member).toMatchObject({ name: 'ann@example.com', grants: [{ tenant, role: 'approver' }] });
      expect((await first.open(`/admin/v1${app.path}/sources`)).status).toBe(403);
      expect(await dumpTables(policy.database)).not.toContain(first.cookies.get('toolgate_session'));
      expect((await changes())[0]).toMatchObject({ kind: 'session', member_id: member.id, after: { subject: 'ann' } });

      idp.users.ann!.email = 'renamed@example.com';
      idp.users.bob!.email = 'ann@example.com';
      expect((await (await signedIn('ann')).me()).body).toMatchObject({ id: member.id, name: 'renamed@example.com' });
      expect((await (await signedIn('bob')).me()).body.id).not.toBe(member.id);
    });

    test.each([
      ['eve', /sent the groups &#60;b&#62;visitors/],
      ['nobody', /sent no groups/],
      ['busy', /more than 200/],
      ['', /refused the sign-in/],
    ])('gives "%s" nothing, and says why', async (user, reason) => {
      const own = browser();
      expect(await own.signIn(user, { accept: 'text/html' })).toMatchObject({
        status: 403,
        text: expect.stringMatching(reason),
      });
      expect([own.cookies.size, await statuses(own), await sessions()]).toEqual([0, [401], []]);
    });

    test('reads a dotted path, and an address only if it is verified', async () => {
      expect((await (await signedIn('unverified')).me()).body.name).toBe('Ann');
      await patch({ groups_claim: 'realm_access.roles' });
      await signedIn('nested');
      await patch({ groups_claim: 'email', grants: [{ group: 'ann@example.com', tenant, role: 'auditor' }] });
      await signedIn('ann');
      expect((await browser().signIn('unverified')).status).toBe(403);
    });

    test('finishes once, in the browser that began it, under the settings that it began with', async () => {
      const [own, other] = [browser(), browser()];
      const [callback, secondTab, late] = [
        await own.callbackFor('ann'),
        await own.callbackFor('ann'),
        await own.callbackFor('ann'),
      ];
      await other.callbackFor('bob');
      expect((await other.open(callback)).status).toBe(400);
      const copy = browser();
      for (const [name, value] of own.cookies) copy.cookies.set(name, value);
      expect([(await own.open(callback)).status, (await own.open(secondTab)).status]).toEqual([303, 303]);
      expect((await copy.open(callback)).body.error.message).toContain('invalid_grant');
      await patch({ groups_claim: 'roles' });
      expect((await own.open(late)).status).toBe(409);
      expect(await statuses(other, copy)).toEqual([401, 401]);
    });

    test('keeps few attempts in a browser, and returns only to the console', async () => {
      const own = browser();
      for (let count = 0; count < 6; count++) await own.open('/auth/v1/login');
      expect(own.cookies.size).toBe(3);
      for (const target of ['//idp.invalid', 'https://idp.invalid/console', '/consoles', '/console/%0d%0a']) {
        expect((await own.open(`/auth/v1/login?return_to=${target}`)).body.error.param).toBe('return_to');
      }
    });

    test('fails while the provider is down, when sessions and tokens go on working', async () => {
      const [earlier, own] = [await signedIn('ann'), browser()];
      const callback = await own.callbackFor('bob');
      idp.down = true;
      expect((await own.open(callback)).status).toBe(424);
      expect(await statuses(earlier, own)).toEqual([200, 401]);
      expect((await patch({ session_seconds: 600 })).status).toBe(200);
    });
  });

  describe('a cookie', () => {
    test.each([
      [403, { origin: 'https://elsewhere.invalid' }],
      [403, { origin: 'http://127.0.0.1:1' }],
      [403, { origin: 'null' }],
      [403, { referer: 'http://127.0.0.1:1/page' }],
      [403, { 'sec-fetch-site': 'same-site' }],
      [403, { 'sec-fetch-site': 'cross-site' }],
      [401, { authorization: 'Bearer wrong' }],
    ])('gets %d with %j', async (status, headers) => {
      const own = await signedIn('bob');
      const keys = `/admin/v1${app.path}/keys`;
      expect((await own.open(keys, { method: 'POST', body: { name: 'k' }, headers })).status).toBe(status);
      expect((await own.open(keys, { headers })).status).toBe(status);
      if (status === 403) expect((await own.open('/auth/v1/logout', { method: 'POST', headers })).status).toBe(403);
      const fromConsole = { origin: policy.url, 'sec-fetch-site': 'same-origin' };
      expect((await own.open(keys, { headers: fromConsole })).body.data).toEqual([]);
    });

    test('is no token, and a token is no cookie', async () => {
      const own = await signedIn('ann');
      expect((await policy.withToken(own.cookies.get('toolgate_session')!)('GET', '/me')).status).toBe(401);
      own.cookies.set('toolgate_session', policy.env.TOOLGATE_ADMIN_TOKEN!);
      expect(await statuses(own)).toEqual([401]);
    });

    test('ends at sign-out, on revocation and at its expiry', async () => {
      const all = [await signedIn('ann'), await signedIn('bob'), await signedIn('bob'), await signedIn('cy')] as const;
      const [ann, bob, , cy] = all;
      const cookie = ann.cookies.get('toolgate_session')!;
      await ann.open('/auth/v1/logout', { method: 'POST' });
      expect(ann.cookies.size).toBe(0);
      ann.cookies.set('toolgate_session', cookie);
      expect((await ann.open('/auth/v1/status')).body.signed_in).toBe(false);

      const { id } = (await bob.me()).body;
      const [oldest] = (await sessions(`?member_id=${id}`)).sort((a: any, b: any) =>
        a.created_at.localeCompare(b.created_at),
      );
      expect(oldest).toMatchObject({ name: 'bob@example.com', groups: ['ops'] });
      await policy.admin('DELETE', `/sign-in/sessions/${oldest.id}`);
      expect(await statuses(...all)).toEqual([401, 401, 200, 200]);
      await policy.admin('DELETE', `/sign-in/sessions/${id}`);
      expect(await statuses(...all)).toEqual([401, 401, 401, 200]);
      expect((await changes())[0]).toMatchObject({ action: 'delete', member: 'admin', before: { member_id: id } });

      await policy.database.memberSession.updateMany({ data: { created_at: new Date(Date.now() - 61_000) } });
      await patch({ session_seconds: 60 });
      expect([await statuses(cy), await sessions()]).toEqual([[401], []]);
    });

    test('follows the grants at once, and is not revived by them', async () => {
      const [ann, bob] = [await signedIn('ann'), await signedIn('bob')];
      await patch({ grants: [{ group: 'staff', tenant, role: 'auditor' }] });
      expect((await ann.me()).body.grants).toEqual([{ tenant, role: 'auditor' }]);
      await put();
      expect(await statuses(ann, bob)).toEqual([200, 401]);
    });

    test.each([
      ['another issuer', () => put({ issuer: `${idp.issuer}/other` })],
      ['another client', () => put({ client_id: 'other' })],
      ['turning it off', () => policy.admin('DELETE', '/sign-in')],
      ['a restore', () => policy.admin('POST', '/restores')],
    ])('ends for good with %s', async (_cause, change) => {
      const ann = await signedIn('ann');
      await change();
      await put();
      expect(await statuses(ann)).toEqual([401]);
    });
  });

  describe('a member who signed in', () => {
    const decide = (own: TestBrowser, id: string) =>
      own.open(`/admin/v1${app.path}/approvals/${id}/decision`, { method: 'POST', body: { approve: true } });

    test('is named by id in approvals and in both logs', async () => {
      const [ann, bob] = [await signedIn('ann'), await signedIn('bob')];
      const approver = { approver: 'ann@example.com', approver_id: (await ann.me()).body.id };
      const { id, call_id } = await app.hold({}, { user: 'bob' });
      expect((await decide(ann, id)).body).toMatchObject(approver);
      expect((await app.call(call_id)).events).toContainEqual(expect.objectContaining(approver));
      const found = await policy.admin('GET', `${app.path}/calls?approver_id=${approver.approver_id}`);
      expect(found.body.data).toMatchObject([{ id: call_id, ...approver }]);

      await bob.open(`/admin/v1${app.path}/keys`, { method: 'POST', body: { name: 'k' } });
      expect((await changes(tenant))[0]).toMatchObject({
        member: 'bob@example.com',
        member_id: (await bob.me()).body.id,
      });
    });

    test('cannot approve a call that was made for them, by any of their names', async () => {
      const ann = await signedIn('ann');
      const issuer = { issuer: idp.issuer, audience: tenant, user_claim: 'roles' };
      expect((await policy.admin('PUT', `${app.path}/issuers/staff`, issuer)).status).toBe(200);
      for (const user of ['ann', ' ANN@example.com', 'a.lee', 'object-1', 'badge-7', (await ann.me()).body.id]) {
        const { id } = await app.hold({}, { user });
        expect([user, (await decide(ann, id)).body.error?.message]).toEqual([
          user,
          expect.stringContaining('made for you'),
        ]);
      }
    });

    test("votes with the provider's groups, and once, in any browser or with a token in one of their names", async () => {
      const rules = (group: string) => [{ name: 'big', message: null, approvers: { group, count: 2 } }];
      const [ann, outside] = [await signedIn('ann'), await app.hold({ rules: rules('legal') }, { user: null })];
      expect((await decide(ann, outside.id)).status).toBe(403);
      const { id } = await app.hold({ rules: rules('finance') }, { user: null });
      expect((await decide(ann, id)).body).toMatchObject({ status: 'pending', votes: [{ groups: ['finance'] }] });
      expect((await decide(await signedIn('ann'), id)).status).toBe(409);
      const token = await policy.member(tenant, 'approver', 'a.lee', ['finance']);
      expect((await token('POST', `${app.path}/approvals/${id}/decision`, { approve: true })).status).toBe(409);
    });

    test('confirms the OAuth connection that they began, in any of their browsers, and no other', async () => {
      const source = await protectedSource(policy);
      await patch({ grants: [{ group: 'ops', tenant: source.tenant, role: 'operator' }] });
      idp.users.cy!.email = 'bob@example.com';
      const [bob, namesake] = [await signedIn('bob'), await signedIn('cy')];
      const post = (own: TestBrowser, step: string, body: object) =>
        own.open(`/admin/v1${source.path}/oauth/${step}`, { method: 'POST', body });
      const confirmation = await confirmationIn(await fetch((await post(bob, 'connect', {})).body.authorization_url));
      expect((await post(namesake, 'confirm', { confirmation })).status).toBe(403);
      expect((await post(await signedIn('bob'), 'confirm', { confirmation })).body.status).toBe('connected');
      expect((await changes(source.tenant))[0]).toMatchObject({
        action: 'connect',
        member_id: (await bob.me()).body.id,
      });
    });
  });

  describeWithServices('behind https, on two replicas', () => {
    test('one finishes what the other began, with cookies for that host alone', async () => {
      const publicUrl = 'https://toolgate.invalid';
      const first = await sharedTestPolicy(true);
      const env = { ...first.env, TOOLGATE_POLICY_PUBLIC_URL: publicUrl };
      const replicas = await Promise.all([startTestPolicy({ env }), startTestPolicy({ env })]);
      try {
        const own = await idp.addClient(`${publicUrl}/auth/v1/callback`);
        await first.admin('PUT', '/sign-in', { issuer: idp.issuer, ...own, grants: grants() });
        const [here, there] = replicas.map(({ url }) => new TestBrowser(url, idp)) as [TestBrowser, TestBrowser];
        const callback = await here.callbackFor('ann');
        for (const [name, value] of here.cookies) there.cookies.set(name, value);
        expect((await there.open(callback)).setCookies.at(-1)).toMatch(
          /^__Host-toolgate_session=\w+; Path=\/; .*; Secure$/,
        );
        expect((await there.open('/admin/v1/me', { headers: { origin: publicUrl } })).status).toBe(200);
        expect((await there.open('/admin/v1/me', { headers: { origin: 'http://toolgate.invalid' } })).status).toBe(403);
        await first.admin('DELETE', '/sign-in');
        expect(await statuses(there)).toEqual([401]);
      } finally {
        await Promise.all(replicas.map((replica) => replica.close()));
      }
    }, 180_000);
  });
}
