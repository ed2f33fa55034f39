import { hash } from 'node:crypto';
import { jest } from '@jest/globals';
import { issuerLookup, type Notice, type Snapshot } from '@toolgate/contracts';
import { Egress } from '@toolgate/egress';
import { eventually, startTokenIssuer, type TokenIssuer } from '@toolgate/testing';
import { Snapshots } from '../policy-link/snapshots/snapshots';
import { Authenticator } from './authenticator';
import { IssuerKeys } from './issuer-keys/issuer-keys';
import { UserTokens } from './user-tokens';

const MINUTE = 60_000;
const KEY = { id: 'key_1', name: 'app', hash: hash('sha256', 'tgk_1'), context: {}, expires_at: null };

let issuer: TokenIssuer;
let egress: Egress;
let snapshots: Snapshots;
let authenticator: Authenticator;
let tenants: Map<string, Snapshot>;
let notify: (notice: Notice) => void;
let revision: number;
let skippedMs: number;
let warnings: unknown[];

function save(tenant: string, fields: object | null, egress = ['127.0.0.0/8']): void {
  const defaults = { jwks_url: null, user_claim: 'sub', groups_claim: 'groups', tools: null, attach: [] };
  const issuers = fields ? [{ name: 'company', ...issuer.settings, ...defaults, ...fields }] : [];
  const keys = tenant === 'acme' ? [KEY] : [];
  tenants.set(tenant, { tenant, revision: ++revision, egress, keys, issuers } as Snapshot);
  notify({ type: 'policy_changed', tenant, revision });
}

const present = (token: string, beside = false) => {
  const headers: any = beside ? { 'x-api-key': 'tgk_1', 'x-toolgate-user-token': token } : { 'x-api-key': token };
  return authenticator.authenticate({ header: (name) => headers[name] });
};
const status = (token: string, beside = false) =>
  present(token, beside).then(
    () => 200,
    (error) => error.status,
  );
const fetches = () => issuer.requests.filter((path) => path === '/jwks').length;

beforeEach(async () => {
  [skippedMs, revision, warnings, tenants] = [0, 0, [], new Map()];
  const [monotonic, wall] = [performance.now.bind(performance), Date.now];
  jest.spyOn(performance, 'now').mockImplementation(() => monotonic() + skippedMs);
  jest.spyOn(Date, 'now').mockImplementation(() => wall() + skippedMs);
  const logger: any = { info() {}, warn: (fields: unknown) => warnings.push(fields) };
  const owns = (lookup: string) => (each: Snapshot) =>
    [...each.keys.map((key) => key.hash), ...each.issuers.map(issuerLookup)].includes(lookup);
  snapshots = new Snapshots({
    feed: {
      changes: async () => ({ revision, tenants: [] }),
      snapshot: async ({ key_hash }) => [...tenants.values()].find(owns(key_hash)) ?? null,
    },
    notices: { subscribe: (listener) => ((notify = listener), () => {}) },
    maxAgeSeconds: 60,
    logger,
  });
  await snapshots.start();
  [issuer, egress] = [await startTokenIssuer(), new Egress()];
  const userTokens = new UserTokens(snapshots, new IssuerKeys(egress, logger));
  authenticator = new Authenticator(snapshots, userTokens, { note() {} } as any);
  save('acme', {});
});

afterEach(async () => {
  jest.restoreAllMocks();
  snapshots.close();
  await Promise.all([issuer.stop(), egress.close()]);
});

describe("an issuer's keys", () => {
  it('are fetched once for many first requests, and outlast edits of the tenant', async () => {
    const tokens = await Promise.all(Array.from({ length: 20 }, () => issuer.sign()));
    expect(new Set(await Promise.all(tokens.map((token) => status(token))))).toEqual(new Set([200]));
    save('acme', { tools: [] });
    expect((await present(tokens[0]!)).key.tools).toEqual([]);
    expect(issuer.requests).toEqual(['/.well-known/openid-configuration', '/jwks']);
  });

  it.each(['RS256', 'PS384', 'ES512', 'EdDSA'])('follow a rotation to %s at once', async (alg) => {
    const old = await issuer.sign();
    expect(await status(old)).toBe(200);
    await issuer.rotate({ alg, withdraw: true });
    expect([await status(await issuer.sign()), await status(old)]).toEqual([200, 401]);
  });

  it('are all tried for a token that names none', async () => {
    await issuer.rotate();
    expect(await status(await issuer.sign({}, { kid: undefined }))).toBe(200);
  });

  it('are fetched once in five seconds for unknown key ids', async () => {
    await present(await issuer.sign());
    for (let kid = 0; kid < 30; kid++) expect(await status(await issuer.sign({}, { kid: `k${kid}` }))).toBe(401);
    expect(fetches()).toBe(2);
    await issuer.rotate();
    skippedMs += 5000;
    expect([await status(await issuer.sign()), fetches()]).toEqual([200, 3]);
  });

  it.each([5, 30])('stop working %i minutes after they are withdrawn, though no new one is met', async (minutes) => {
    const token = await issuer.sign();
    await present(token);
    await issuer.rotate({ withdraw: true });
    skippedMs += minutes * MINUTE;
    await eventually(async () => expect(await status(token)).toBe(401));
  });

  it('keep working while the issuer is down, and no other does', async () => {
    const [seen, unseen] = [await issuer.sign(), await issuer.sign({ sub: 'bob' })];
    await present(seen);
    await issuer.rotate();
    const ofNewKey = await issuer.sign();
    issuer.down = true;
    skippedMs += 30 * MINUTE;
    for (let times = 0; times < 5; times++) {
      expect([await status(seen), await status(unseen, true), await status(ofNewKey)]).toEqual([200, 200, 401]);
    }
    expect([issuer.requests.length, warnings.length]).toEqual([3, 1]);
    issuer.down = false;
    skippedMs += 5000;
    expect(await status(ofNewKey)).toBe(200);
  });

  it.each<[string, () => unknown]>([
    ['the issuer has never answered', () => (issuer.down = true)],
    ['discovery names another issuer', () => (issuer.metadata.issuer = `${issuer.url}/other`)],
    ['discovery names no key set', () => (issuer.metadata.jwks_uri = null)],
    [
      'the key set is something else',
      () => (issuer.metadata.jwks_uri = `${issuer.url}/.well-known/openid-configuration`),
    ],
    ["the tenant's egress does not allow them", () => save('acme', {}, [])],
  ])('are unknown if %s', async (_, arrange) => {
    arrange();
    await expect(present(await issuer.sign())).rejects.toThrow(/cannot be fetched/);
    expect([fetches(), warnings.length]).toEqual([0, 1]);
  });

  it('need no discovery with jwks_url', async () => {
    save('acme', { issuer: 'https://login.example.com/', jwks_url: `${issuer.url}/jwks` });
    expect(await status(await issuer.sign({ iss: 'https://login.example.com/' }))).toBe(200);
    expect(issuer.requests).toEqual(['/jwks']);
  });
});

describe.each([false, true])('a token, beside a key: %s', (beside) => {
  it('is refused once it expires, though a request that is under way has five minutes more', async () => {
    const token = await issuer.sign();
    const principal = authenticator.principal(await present(token, beside), 'alice');
    skippedMs += 60 * MINUTE;
    expect(await status(token, beside)).toBe(401);
    expect((await principal.policy()).identity?.user).toBe('alice');
    skippedMs += 5 * MINUTE;
    await expect(principal.policy()).rejects.toMatchObject({ status: 401 });
  });

  it.each<[string, () => void]>([
    ['is deleted', () => save('acme', null)],
    ['takes another audience', () => save('acme', { audience: 'other' })],
    ['reads another claim', () => save('acme', { user_claim: 'oid' })],
  ])('stops, also under way, when its issuer %s', async (_, edit) => {
    const token = await issuer.sign();
    const principal = authenticator.principal(await present(token, beside), 'alice');
    edit();
    await expect(principal.policy()).rejects.toMatchObject({ status: 401 });
    expect(await status(token, beside)).toBe(401);
  });
});

it('does not carry a request into the tenant that its issuer has moved to', async () => {
  const token = await issuer.sign();
  const principal = authenticator.principal(await present(token), 'alice');
  save('acme', null);
  save('other', {});
  await expect(principal.policy()).rejects.toMatchObject({ status: 401 });
  expect((await present(token)).snapshot.tenant).toBe('other');
});

it('takes one of several audiences, but not those of two tenants unless a key chooses', async () => {
  const claims = { aud: ['account', issuer.settings.audience] };
  expect(await status(await issuer.sign(claims))).toBe(200);
  save('other', { audience: 'account' });
  const token = await issuer.sign(claims);
  expect([await status(token), await status(token, true)]).toEqual([401, 200]);
});

it("does not take an issuer's lookup for a key", async () => {
  await present(await issuer.sign());
  expect(await status(issuerLookup(issuer.settings))).toBe(401);
});

it.each<[object, Record<string, unknown>, object | 401]>([
  [{}, {}, { user: 'alice', groups: [] }],
  [{}, { groups: 'one team' }, { groups: ['one team'] }],
  [{}, { groups: ['a', 7] }, { groups: ['a'] }],
  [{}, { groups: { a: true } }, { groups: null }],
  [{}, { _claim_names: { groups: 'src1' } }, { groups: null }],
  [{ groups_claim: 'realm_access.roles' }, { realm_access: { roles: ['a'] } }, { groups: ['a'] }],
  [{ groups_claim: 'https://example.com/groups' }, { 'https://example.com/groups': ['a'] }, { groups: ['a'] }],
  [{ user_claim: 'id' }, { id: 42 }, { user: '42' }],
  [{ user_claim: 'email' }, { email: 'a@example.com' }, { user: 'a@example.com' }],
  [{ user_claim: 'email' }, { email: 'a@example.com', email_verified: false }, 401],
  [{ user_claim: 'constructor.name' }, {}, 401],
])('with %j reads %j', async (fields, claims, expected) => {
  save('acme', fields);
  const token = await issuer.sign(claims);
  if (expected === 401) expect(await status(token)).toBe(401);
  else expect((await present(token)).identity).toMatchObject(expected);
});
