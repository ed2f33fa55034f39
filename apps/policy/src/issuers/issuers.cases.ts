import { randomUUID } from 'node:crypto';
import { issuerLookup } from '@toolgate/contracts';
import { sharedTestPolicy, type TestPolicy } from '../app/policy.fixture';
import { dumpTables } from '../platform/database/dump-tables.fixture';

export default function (): void {
  let policy: TestPolicy;
  let tenant: string;
  let settings: { issuer: string; audience: string };
  const api = (method: string, path: string, body?: unknown, at = tenant) =>
    policy.admin(method, `/tenants/${at}${path}`, body);
  const found = () => policy.plane.feed.snapshot({ key_hash: issuerLookup(settings) });

  beforeAll(async () => void (policy = await sharedTestPolicy()));
  beforeEach(async () => {
    tenant = await policy.tenant();
    settings = { issuer: 'http://127.0.0.1:9/realm', audience: randomUUID() };
  });

  test('has defaults, is logged, and keeps its secret from answers, tables and gateways', async () => {
    const client = { client_id: 'toolgate', client_secret: 'CANARY-issuer' };
    const saved = await api('PUT', '/issuers/company', { ...settings, ...client });
    const defaults = { jwks_url: null, user_claim: 'sub', groups_claim: 'groups', tools: null, attach: [] };
    expect(saved.body).toEqual({
      name: 'company',
      ...settings,
      ...defaults,
      models: null,
      ...client,
      client_secret: '***',
    });
    expect((await api('PUT', '/issuers/company', saved.body)).body).toEqual(saved.body);
    const patched = await api('PATCH', '/issuers/company', { user_claim: 'oid' });
    expect(patched.body).toEqual({ ...saved.body, user_claim: 'oid' });
    const moved = await api('PATCH', '/issuers/company', { issuer: 'http://127.0.0.1:9/other' });
    expect([moved.status, moved.body.error.param]).toEqual([400, 'client_secret']);

    const [document, changes, snapshot] = [await api('GET', '/config'), await api('GET', '/changes'), await found()];
    expect((await api('PUT', '/config', document.body)).body.changes).toEqual([]);
    const logged = changes.body.data.filter(({ kind }: any) => kind === 'issuer');
    expect(logged.map(({ action }: any) => action)).toEqual(['update', 'create']);
    expect(snapshot).toMatchObject({ tenant, issuers: [{ name: 'company', user_claim: 'oid' }] });
    const all = document.text + changes.text + JSON.stringify(snapshot) + (await dumpTables(policy.database));
    expect(all).not.toContain('CANARY-issuer');

    expect((await api('PATCH', '/issuers/company', { client_id: null })).body.client_secret).toBeNull();
    await api('DELETE', '/issuers/company');
    expect([(await api('GET', '/issuers')).body.data, await found()]).toEqual([[], null]);
  });

  test.each([
    [{ audience: undefined }, 400, 'audience'],
    [{ audience: ' ' }, 400, 'audience'],
    [{ issuer: 'company' }, 400, 'issuer'],
    [{ issuer: 'http://me:pw@127.0.0.1:9' }, 400, 'issuer'],
    [{ issuer: 'http://127.0.0.1:9/?realm=a' }, 400, 'issuer'],
    [{ client_secret: 'alone' }, 400, 'client_secret'],
    [{ algorithms: ['none'] }, 400, 'algorithms'],
    [{ jwks_url: 'http://keys.test/jwks' }, 400, 'jwks_url'],
    [{ jwks_url: 'http://127.0.0.2:9/jwks' }, 403, 'jwks_url'],
  ])('refuses %j', async (fields, status, param) => {
    // The fixture resolves no name, so nothing is contacted.
    const at = await policy.tenant({ egress: ['127.0.0.1', 'keys.test'] });
    const answer = await api('PUT', '/issuers/company', { ...settings, ...fields }, at);
    expect([answer.status, answer.body.error.param]).toEqual([status, param]);
  });

  test('gives an issuer and audience to one name in one tenant, until that lets go', async () => {
    const other = await policy.tenant();
    const both = await Promise.all([tenant, other].map((at) => api('PUT', '/issuers/company', settings, at)));
    expect(both.map(({ status }) => status).sort()).toEqual([200, 409]);
    const [owner, loser] = both[0]!.status === 200 ? [tenant, other] : [other, tenant];
    expect(both.find(({ status }) => status === 409)!.text).not.toContain(owner);
    expect((await api('PUT', '/issuers/twin', settings, owner)).status).toBe(409);
    expect((await api('PUT', '/config', { issuers: { a: settings, b: settings } }, owner)).status).toBe(409);
    const refused = await api('PUT', '/config', { issuers: { a: settings } }, loser);
    expect([refused.status, refused.body.error.param]).toEqual([409, 'issuers.a.audience']);

    expect((await api('PUT', '/config', { issuers: { renamed: settings } }, owner)).body.changes).toMatchObject([
      { action: 'create', kind: 'issuer', name: 'renamed' },
      { action: 'delete', kind: 'issuer', name: 'company' },
    ]);
    await api('DELETE', '', undefined, owner);
    expect((await api('PUT', '/issuers/company', settings, loser)).status).toBe(200);
    expect((await found())?.tenant).toBe(loser);
  });

  test("checks the labels that it names as a key's are checked", async () => {
    await api('PUT', '/sources/depot', { url: 'http://127.0.0.1:9/mcp' });
    const misspelt = { ...settings, attach: ['deopt'] };
    expect((await api('PUT', '/issuers/company', misspelt)).body.error.message).toContain('depot');
    expect((await api('PUT', '/config', { issuers: { company: misspelt } })).body.error.param).toMatch(
      /^issuers\.company\.attach/,
    );
    expect((await api('PUT', '/issuers/company?force=true', misspelt)).body.warnings).toHaveLength(1);
  });
}
