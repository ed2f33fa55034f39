import type { IdentityProvider } from '@toolgate/testing';
import { runCommand, type Toolgate } from '../../harness';
import { BACK, openSignInScene } from './sign-in.fixture';

export function describeOperators(toolgate: Toolgate, shared: { idp: IdentityProvider }): void {
  it('lists sign-ins, revokes one or all of a user, and logs who did', async () => {
    const { admin } = toolgate;
    const { signIn, code, call, tenant } = await openSignInScene(toolgate, shared.idp);
    const all = [await signIn(), await signIn(), await signIn(), await signIn({}, 'bob')];
    await code({}, 'bob');
    const statuses = () => Promise.all(all.map(async (tokens) => (await call(tokens)).status));
    const path = `${tenant.path}/mcp-sign-ins`;
    const [auditor, operator] = await Promise.all(
      ['auditor', 'operator'].map((role) => admin.createMember(`${role}-${tenant.name}`, tenant.name, role)),
    );

    const page = await auditor!.get(`${path}?limit=3`);
    const [oldest, ...more] = (await auditor!.get(`${path}?cursor=${page.next_cursor}`)).data;
    expect([page.data.map(({ user }: any) => user), more]).toEqual([['bob', 'ann', 'ann'], []]);
    expect(oldest).toMatchObject({
      issuer: 'corp',
      client_name: 'Editor',
      redirect_uri: BACK,
      resource: `/t/${tenant.name}/mcp`,
    });
    expect(await auditor!.get(`${path}/${oldest.id}`)).toEqual(oldest);
    expect((await auditor!.request('DELETE', `${path}/${oldest.id}`)).status).toBe(403);
    expect((await operator!.request('DELETE', path)).status).toBe(400);
    const elsewhere = `${(await admin.createTenant()).path}/mcp-sign-ins/${oldest.id}`;
    for (const method of ['GET', 'DELETE']) expect((await admin.request(method, elsewhere)).status).toBe(404);
    expect(await statuses()).toEqual([200, 200, 200, 200]);

    await operator!.delete(`${path}/${oldest.id}`);
    expect(await statuses()).toEqual([401, 200, 200, 200]);
    expect(await operator!.delete(`${path}?user=ann`)).toEqual({ revoked: 2 });
    expect(await statuses()).toEqual([401, 401, 401, 200]);
    expect(
      (await admin.get(`${tenant.path}/changes`)).data.filter(({ name }: any) => name === oldest.id),
    ).toMatchObject([
      { action: 'delete', member: `operator-${tenant.name}`, before: { user: 'ann' }, after: { reason: 'operator' } },
      { action: 'create', kind: 'mcp_sign_in', after: { user: 'ann', client_name: 'Editor' } },
    ]);
  });

  it('does the same on the command line', async () => {
    const { signIn, call, tenant } = await openSignInScene(toolgate, shared.idp);
    const [ann, bob] = [await signIn(), await signIn({}, 'bob')];
    const { url, token } = toolgate.admin;
    const run = async (...args: string[]) =>
      (await runCommand(['clients', ...args, '--url', url, '--token', token, '--tenant', tenant.name])).stdout;
    const [id] = /sin_\w+(?= +ann +corp +Editor)/.exec(await run('list'))!;
    const said = await Promise.all([run('revoke', id), run('sign-out', 'bob')]);
    expect(said).toEqual(['Revoked 1 sign-in.\n', 'Revoked 1 sign-in.\n']);
    expect([(await call(ann)).status, (await call(bob)).status]).toEqual([401, 401]);
  });
}
