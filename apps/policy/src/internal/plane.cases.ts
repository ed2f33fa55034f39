import { createHash } from 'node:crypto';
import { internalOperations, snapshotSchema, type Notice } from '@toolgate/contracts';
import { describeWithServices, eventually } from '@toolgate/testing';
import { judgingEgress } from '../app/judging-egress.fixture';
import { startTestPolicy, type TestPolicy } from '../app/policy.fixture';
import { refusal } from '../app/refusal.fixture';
import { ConfigChanges } from '../changes/config-changes';

const SOURCE = { url: 'http://127.0.0.1:9/mcp', headers: { 'X-Key': 'secret' } };

function planeSuite(services: boolean) {
  let policy: TestPolicy;
  /** A second replica, when there can be one. */
  let other: TestPolicy;
  beforeAll(async () => {
    policy = await startTestPolicy({ services, egress: judgingEgress() });
    other = services ? await startTestPolicy({ env: policy.env, egress: judgingEgress() }) : policy;
  });
  afterAll(async () => {
    await other.close();
    await policy.close();
  });

  async function internal(path: string, input: unknown, token = policy.env.TOOLGATE_INTERNAL_TOKEN) {
    const request = { method: 'POST', headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(input) };
    const response = await fetch(`${other.url}/internal/v1/${path}`, request);
    return { status: response.status, ...((await response.json()) as any) };
  }
  async function newKey(tenant: string) {
    const { id, key } = (await policy.admin('POST', `/tenants/${tenant}/keys`, { name: 'app' })).body;
    return { id, key_hash: createHash('sha256').update(key).digest('hex') };
  }
  const revision = async () => (await policy.plane.feed.changes({ since: null })).revision;

  test('every internal operation is served, and only to the internal token', async () => {
    for (const [port, operations] of Object.entries(internalOperations)) {
      for (const name of Object.keys(operations)) {
        expect((await internal(`${port}/${name}`, {}, policy.env.TOOLGATE_ADMIN_TOKEN)).status).toBe(401);
        expect((await internal(`${port}/${name}`, [])).error.code).toBe('invalid_request');
      }
    }
    expect((await internal('runs/dropTenant', {})).status).toBe(404);
    expect((await internal('credentials/contextKeys', {})).result.public_keys).toHaveLength(1);
  });

  test('a list of inputs gets an answer or an error for each', async () => {
    const tenant = await policy.tenant();
    const inputs = [{ key_hash: (await newKey(tenant)).key_hash }, {}, { key_hash: 'a'.repeat(64) }];
    expect((await internal('feed/snapshot/each', inputs)).result).toMatchObject([
      { result: { tenant } },
      { error: { code: 'invalid_request' } },
      { result: null },
    ]);
    expect((await internal('feed/snapshot/each', inputs, policy.env.TOOLGATE_ADMIN_TOKEN)).status).toBe(401);
    expect((await internal('feed/snapshot/each', {})).status).toBe(400);
  });

  test("a key opens its own tenant's snapshot until it is revoked", async () => {
    const [tenant, stranger] = [await policy.tenant(), await policy.tenant()];
    await policy.admin('PUT', `/tenants/${tenant}/sources/crm`, SOURCE);
    await policy.admin('PUT', `/tenants/${stranger}/sources/theirs`, SOURCE);
    await policy.admin('PUT', `/tenants/${tenant}/providers/main`, { kind: 'openai', base_url: SOURCE.url });
    await policy.admin('PUT', `/tenants/${tenant}/rules`, { rules: [{ name: 'r', tools: ['*/*'], effect: 'deny' }] });
    const { id, key_hash } = await newKey(tenant);

    const { result } = await internal('feed/snapshot', { key_hash });
    expect(snapshotSchema.parse(result)).toEqual(result);
    expect(result).toEqual(await policy.plane.feed.snapshot({ key_hash }));
    expect(result).toMatchObject({ tenant, revision: await revision(), sources: [{ label: 'crm', ...SOURCE }] });

    expect((await policy.admin('DELETE', `/tenants/${stranger}/keys/${id}`)).status).toBe(404);
    await policy.admin('PATCH', `/tenants/${tenant}/keys/${id}`, { tools: ['crm/find'] });
    expect((await internal('feed/snapshot', { key_hash })).result.keys[0].tools).toEqual(['crm/find']);
    await policy.admin('DELETE', `/tenants/${tenant}/keys/${id}`);
    expect(await internal('feed/snapshot', { key_hash })).toEqual({ status: 200, result: null });
  });

  test('a change is announced on every replica, and one that changes nothing is not a change', async () => {
    const tenant = await policy.tenant();
    const heard: Notice[] = [];
    const unsubscribe = other.plane.notices.subscribe((notice) => heard.push(notice));
    const since = await revision();
    await policy.admin('PUT', `/tenants/${tenant}/sources/crm`, SOURCE);
    await policy.admin('PUT', `/tenants/${tenant}/sources/crm`, SOURCE);
    await eventually(() => expect(heard).toContainEqual({ type: 'policy_changed', tenant, revision: since + 1 }));
    unsubscribe();
    const change = { tenant, revision: since + 1 };
    expect(await other.plane.feed.changes({ since })).toEqual({ revision: since + 1, tenants: [change] });
    expect((await other.plane.feed.changes({ since: since + 1 })).tenants).toEqual([]);
    expect((await other.plane.feed.changes({ since: since + 100 })).tenants).toContainEqual(change);
  });

  test('a poller misses none of many concurrent changes, slow or quick', async () => {
    const tenants = await Promise.all(Array.from({ length: 8 }, () => policy.tenant()));
    const start = await revision();
    const writing = Promise.all(
      tenants.map((tenant, index) =>
        (index % 2 ? policy : other).app.get(ConfigChanges).apply({ tenant, member: 'test' }, async (change) => {
          await change.tx.$executeRaw`SELECT pg_sleep(${index % 3 ? 0 : 0.05}::float8)`;
          change.record({ action: 'update', kind: 'tenant', name: tenant });
        }),
      ),
    );
    const seen: string[] = [];
    for (let since = start; since < start + tenants.length;) {
      const changes = await other.plane.feed.changes({ since });
      seen.push(...changes.tenants.map(({ tenant }) => tenant));
      since = changes.revision;
    }
    await writing;
    expect(seen.sort()).toEqual(tenants.sort());
  });

  test('deleting a tenant revokes its keys, destroys its secrets and keeps its log and its name', async () => {
    const tenant = await policy.tenant();
    const auditor = await policy.member(tenant, 'auditor');
    const { key_hash } = await newKey(tenant);
    const hook = { url: SOURCE.url, secret: `whsec_${'a'.repeat(32)}`, events: ['tool.changed'] };
    const document = { sources: { crm: SOURCE }, providers: { main: { kind: 'openai', base_url: SOURCE.url } } };
    const applied = await policy.admin('PUT', `/tenants/${tenant}/config`, { ...document, webhooks: { hook } });
    expect(applied.body.changes).toHaveLength(3);
    const since = await revision();

    expect((await policy.admin('DELETE', `/tenants/${tenant}`)).status).toBe(204);
    expect((await other.plane.feed.changes({ since })).tenants).toMatchObject([{ tenant }]);
    expect(await other.plane.feed.snapshot({ key_hash })).toBeNull();
    const { source, provider, webhook } = policy.database;
    const where = { tenant };
    expect(await Promise.all([source.count({ where }), provider.count({ where }), webhook.count({ where })])).toEqual([
      0, 0, 0,
    ]);
    expect((await auditor('GET', `/tenants/${tenant}/changes`)).body.data[0]).toMatchObject({ action: 'delete' });
    expect((await auditor('GET', '/tenants?deleted=true')).body.data).toMatchObject([{ name: tenant }]);
    expect((await policy.admin('PUT', `/tenants/${tenant}/sources/crm`, SOURCE)).status).toBe(404);
    expect(refusal(await policy.admin('PUT', `/tenants/${tenant}`, {}))).toEqual([409, 'conflict', null]);
  });
}

export default function (): void {
  describe('embedded', () => planeSuite(false));
  describeWithServices('two replicas on Postgres and Redis', () => planeSuite(true));
}
