import { startModel } from '@toolgate/testing';
import { sharedTestPolicy, type TestPolicy } from '../app/policy.fixture';
import { invalid, refusal } from '../app/refusal.fixture';

const NOWHERE = 'http://127.0.0.1:1';

export default function (): void {
  let policy: TestPolicy;
  let tenant: string;
  beforeAll(async () => void (policy = await sharedTestPolicy()));
  beforeEach(async () => void (tenant = await policy.tenant()));
  const api = (method: string, path: string, body?: object) => policy.admin(method, `/tenants/${tenant}${path}`, body);
  const addMember = (name: string, role = 'approver', where = tenant) =>
    policy.admin('POST', '/members', { name, grants: [{ tenant: where, role }] });

  it('lists keys oldest first across pages, and counts a use as no change', async () => {
    const made = [];
    for (const name of 'dcba') made.push((await api('POST', '/keys', { name })).body);
    const ids = made.map(({ id }) => id);
    const times = [1000, 2000, 2000, 3000];
    for (const [index, id] of ids.entries()) {
      await policy.database.key.update({ where: { id }, data: { created_at: new Date(times[index]!) } });
    }
    const { headers } = await api('GET', `/keys/${ids[0]}`);
    await policy.plane.feed.keysUsed({ ids: [ids[0], 'key_revoked'] });

    const first = (await api('GET', '/keys?limit=2')).body;
    const keys = [...first.data, ...(await api('GET', `/keys?cursor=${first.next_cursor}`)).body.data];
    expect(keys.map(({ id }) => id).sort()).toEqual(ids.toSorted());
    expect(keys.map(({ created_at }) => Date.parse(created_at))).toEqual(times);
    expect(keys[0]).toMatchObject({ prefix: made[0].key.slice(0, 9), last_used_at: expect.any(String) });
    expect(keys[1].last_used_at).toBeNull();
    expect((await api('GET', `/keys/${ids[0]}`)).headers.get('etag')).toBe(headers.get('etag'));
  });

  it('gives no two members of a tenant one name, however it is written or reached', async () => {
    const name = `Zoë ${tenant}`;
    await addMember(name);
    const conflict = [409, 'conflict', 'name'];
    for (const twin of [name.toUpperCase(), name.normalize('NFD'), name.replace(' ', ' \u200b ')]) {
      expect(refusal(await addMember(twin, 'auditor'))).toEqual(conflict);
    }
    expect(refusal(await addMember(name, 'auditor', '*'))).toEqual(conflict);
    for (const own of ['ADMIN', '(discovery)']) expect(refusal(await addMember(own))).toEqual(invalid('name'));

    const elsewhere = `/members/${(await addMember(name, 'approver', await policy.tenant())).body.id}`;
    const grants = [{ tenant, role: 'operator' }];
    expect(refusal(await policy.admin('PATCH', elsewhere, { grants }))).toEqual(conflict);
    expect(refusal(await policy.admin('PATCH', elsewhere, { grants: [] }))).toEqual(invalid('grants'));
  });

  it('keeps editable the members to whom an earlier release gave one name', async () => {
    const ids = [(await addMember('one')).body.id, (await addMember('two')).body.id];
    await policy.database.member.updateMany({ where: { id: { in: ids } }, data: { name: 'admin' } });
    expect((await policy.admin('PATCH', `/members/${ids[0]}`, { groups: ['it'] })).status).toBe(200);
  });

  it("ends a deleted tenant's roles, but for its auditors', and logs that", async () => {
    const [operator, auditor] = [await policy.member(tenant, 'operator'), await policy.member(tenant, 'auditor')];
    await api('DELETE', '');
    expect((await operator('GET', '/me')).body.grants).toEqual([]);
    const changes = (await auditor('GET', `/tenants/${tenant}/changes?limit=2`)).body.data;
    expect(changes).toMatchObject([{ kind: 'tenant' }, { kind: 'member', action: 'update', after: { grants: [] } }]);
    expect(refusal(await addMember('late'))).toEqual(invalid('grants'));
  });

  it('detaches a source that a document deletes, from keys and issuers', async () => {
    const sources = { desk: { url: NOWHERE }, shop: { url: `${NOWHERE}/shop` } };
    const attach = ['desk', 'shop'];
    await api('PUT', '/config', { sources, issuers: { corp: { issuer: NOWHERE, audience: tenant, attach } } });
    const { id } = (await api('POST', '/keys', { name: 'app', attach })).body;

    const { changes } = (await api('PUT', '/config', { sources: { shop: sources.shop } })).body;
    expect(changes.map(({ action, kind }: any) => `${action} ${kind}`)).toEqual([
      'update key',
      'update issuer',
      'delete source',
    ]);
    for (const path of [`/keys/${id}`, '/issuers/corp']) expect((await api('GET', path)).body.attach).toEqual(['shop']);
  });

  it('lists the models that providers have and are routed, chat models first', async () => {
    const models = ['text-embedding-3', 'gemini-large', 'gpt-4o-mini-tts', 'gpt-4o-mini', 'claude-x'];
    const model = await startModel({ models, apiKey: 'sk-own', script: [] });
    await api('PUT', '/providers/own', { kind: 'openai', base_url: model.url, api_key: 'sk-own' });
    await api('PUT', '/providers/down', { kind: 'anthropic', base_url: NOWHERE, models: ['claude-*'] });
    const { body } = await api('GET', '/models').finally(() => model.stop());
    expect(body).toEqual({
      data: ['gpt-4o-mini', 'gemini-large', 'text-embedding-3', 'gpt-4o-mini-tts'].map((id) => ({
        id,
        provider: 'own',
      })),
      warnings: [expect.stringContaining("The provider 'down' did not list its models.")],
    });
  });
}
