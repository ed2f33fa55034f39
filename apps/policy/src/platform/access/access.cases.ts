import { ModulesContainer } from '@nestjs/core';
import type { Role } from '@toolgate/contracts';
import { startTestPolicy, type AdminFetch, type TestPolicy } from '../../app/policy.fixture';
import { invalid, refusal } from '../../app/refusal.fixture';
import { ACCESS } from './access';

export default function (): void {
  let policy: TestPolicy;
  let tenant: string;
  let openApi: any;
  let routes: { method: string; path: string; operation: any }[];

  beforeAll(async () => {
    policy = await startTestPolicy({ env: { TOOLGATE_ADMIN_TOKEN: 'newer-token, older-token' } });
    tenant = await policy.tenant();
    openApi = await (await fetch(`${policy.url}/openapi.json`)).json();
    routes = Object.entries<any>(openApi.paths)
      .filter(([path]) => path.startsWith('/admin/v1/'))
      .flatMap(([path, { parameters: _shared, ...item }]) =>
        Object.entries(item).map(([method, operation]) => ({
          method: method.toUpperCase(),
          path: path.slice('/admin/v1'.length),
          operation,
        })),
      );
  });
  afterAll(() => policy.close());

  /** The routes that let this caller past the guard. No body is sent, and nothing by the name `none` exists. */
  async function admitted(caller: AdminFetch, refusedWith: number): Promise<string[]> {
    const passed: string[] = [];
    for (const { method, path } of routes) {
      const { status } = await caller(method, path.replace('{tenant}', tenant).replace(/\{\w+\}/g, 'none'));
      expect(status).toBeLessThan(500);
      if (status !== refusedWith) passed.push(`${method} ${path.replace('/tenants/{tenant}', '~')}`);
    }
    return passed;
  }

  test('every route declares who may call it', () => {
    const controllers = [...policy.app.get(ModulesContainer).values()].flatMap((module) => [
      ...module.controllers.values(),
    ]);
    const handlers = controllers.flatMap(({ instance }) => {
      const names: string[] = [];
      for (
        let owner = Object.getPrototypeOf(instance);
        owner !== Object.prototype;
        owner = Object.getPrototypeOf(owner)
      ) {
        names.push(...Object.getOwnPropertyNames(owner));
      }
      return names
        .filter((name) => Reflect.hasMetadata('method', (instance as any)[name]))
        .map((name) => ({
          name: `${instance.constructor.name}.${name}`,
          access:
            Reflect.getMetadata(ACCESS, (instance as any)[name]) ?? Reflect.getMetadata(ACCESS, instance.constructor),
        }));
    });
    expect(handlers.length).toBeGreaterThan(routes.length);
    expect(handlers.filter(({ access }) => access === undefined)).toEqual([]);
  });

  test('no admin route takes an unknown token, the internal token or a gateway key', async () => {
    const { key } = (await policy.admin('POST', `/tenants/${tenant}/keys`, { name: 'app' })).body;
    expect(routes.length).toBeGreaterThan(40);
    for (const token of ['', 'newer', policy.env.TOOLGATE_INTERNAL_TOKEN!, key]) {
      expect(await admitted(policy.withToken(token), 401)).toEqual([]);
    }
  });

  test.each<Role>(['operator', 'approver', 'auditor'])(
    'an %s of one tenant reaches nothing of another',
    async (role) => {
      const own = await policy.tenant();
      const member = await policy.member(own, role);
      expect((await admitted(member, 403)).filter((route) => !/^GET \/(me|tenants|console)$/.test(route))).toEqual([]);
      expect((await member('GET', '/tenants')).body.data.map(({ name }: any) => name)).toEqual([own]);
      expect((await member('GET', '/tenants/absent/sources')).status).toBe(403);
    },
  );

  test('each role changes only what is its own to change', async () => {
    const writes = async (role: Role) =>
      (await admitted(await policy.member(tenant, role), 403)).filter((route) => !route.startsWith('GET')).sort();
    expect(await writes('approver')).toEqual(['POST ~/approvals/{id}/decision']);
    expect(await writes('auditor')).toEqual(['POST ~/rules/replay', 'POST ~/sources/{label}/check']);
    const operator = await writes('operator');
    expect(operator).toEqual(expect.arrayContaining(['PUT ~/sources/{label}', 'POST ~/keys', 'PUT ~/rules']));
    expect(operator.filter((route) => /~$|members|decision/.test(route))).toEqual([]);
  });

  test('a member is narrowed, expired and removed with effect on the next request', async () => {
    const created = await policy.admin('POST', '/members', { name: 'Ana', grants: [{ tenant, role: 'operator' }] });
    const { id, token } = created.body;
    const read = async () => (await policy.withToken(token)('GET', `/tenants/${tenant}/sources`)).status;
    expect([created.status, await read()]).toEqual([201, 200]);
    expect((await policy.admin('GET', '/members')).text).not.toContain(token);
    expect(JSON.stringify(await policy.database.member.findMany())).not.toContain(token);

    await policy.admin('PATCH', `/members/${id}`, { grants: [{ tenant, role: 'approver' }] });
    expect(await read()).toBe(403);
    await policy.admin('PATCH', `/members/${id}`, { expires_at: '2020-01-01T00:00:00+02:00' });
    expect(await read()).toBe(401);
    await policy.admin('PATCH', `/members/${id}`, { expires_at: null });
    expect(await read()).toBe(403);
    await policy.admin('DELETE', `/members/${id}`);
    expect(await read()).toBe(401);
  });

  test("a tenant's log shows a member's grants in that tenant only", async () => {
    const [first, second] = [await policy.tenant(), await policy.tenant()];
    const grants = [first, second].map((name) => ({ tenant: name, role: 'auditor' }));
    await policy.admin('POST', '/members', { name: 'Bo', grants });
    const log = await policy.admin('GET', `/tenants/${first}/changes`);
    expect(log.body.data[0]).toMatchObject({ kind: 'member', name: 'Bo', member: 'admin' });
    expect(log.text).not.toContain(second);
    expect((await policy.admin('GET', '/tenants/*/changes')).body.data[0].after.grants).toEqual(grants);
  });

  test('an admin grant is for every tenant, and each token of the admin list works', async () => {
    const answer = await policy.admin('POST', '/members', { name: 'Cy', grants: [{ tenant, role: 'admin' }] });
    expect(refusal(answer)).toEqual(invalid('grants[0].tenant'));
    expect((await policy.withToken('older-token')('GET', '/me')).body.grants).toEqual([{ tenant: '*', role: 'admin' }]);
  });

  test('the OpenAPI document describes every route, and its page loads only from this server', async () => {
    expect(routes.filter(({ operation }) => !operation.summary || !operation.security)).toEqual([]);
    const put = openApi.paths['/admin/v1/tenants/{tenant}/sources/{label}'].put;
    expect(put.requestBody.content['application/json'].schema.properties).toHaveProperty('allowed_tools');

    expect(openApi.paths['/admin/v1/tenants/{tenant}/keys'].parameters).toMatchObject([{ name: 'tenant', in: 'path' }]);

    const page = await (await fetch(`${policy.url}/docs`)).text();
    const assets = [...page.matchAll(/(?:src|href)=["']([^"']+)/g)].map(
      ([, path]) => new URL(path!, `${policy.url}/docs`),
    );
    expect(assets.length).toBeGreaterThan(2);
    for (const asset of assets) {
      expect(asset.origin).toBe(policy.url);
      const response = await fetch(asset);
      expect([response.status, (await response.arrayBuffer()).byteLength > 0]).toEqual([200, true]);
    }
  });
}
