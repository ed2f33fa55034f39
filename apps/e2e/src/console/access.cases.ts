import { eventually, startMcpServer } from '@toolgate/testing';
import { runCommand } from '../harness';
import { openScene, stopping } from '../harness/scene';
import type { Rig } from './browser.fixture';

export function describeAccess(rig: Rig): void {
  it('tells keys of one name apart by prefix, age and last use, in the list and on revoking', async () => {
    const { admin } = rig.toolgate;
    const { tenant, ask } = await openScene(rig.toolgate, { script: [{ text: 'Hi.' }] });
    await admin.post(`${tenant.path}/keys`, { name: 'zebra' });
    const next = await admin.post(`${tenant.path}/keys`, { name: 'app' });
    const [oldPrefix, newPrefix] = [tenant.key, next.key].map((key) => key.slice(0, 9));
    await ask();
    await eventually(async () =>
      expect((await admin.get(`${tenant.path}/keys/${tenant.keyId}`)).last_used_at).not.toBeNull(),
    );
    const { page, press } = await rig.visit(`/console/t/${tenant.name}/keys`, admin.token);
    const rows = page.getByRole('row');
    await eventually(async () =>
      expect((await rows.allInnerTexts()).slice(1)).toEqual([
        expect.stringMatching(`^app\\s+${oldPrefix}…(?![^]*Not yet)`),
        expect.stringMatching(`^app\\s+${newPrefix}…[^]*Not yet`),
        expect.stringMatching(/^zebra/),
      ]),
    );
    await press(`Revoke app (${oldPrefix}…)`);
    expect(await page.getByRole('dialog').innerText()).toMatch(/Created\s+\w+ \d.*Last used\s+\w+ \d/s);
    await press('Revoke');
    await eventually(async () => expect(await rows.count()).toBe(3));
    expect((await admin.get(`${tenant.path}/keys`)).data).toMatchObject([{ name: 'zebra' }, { id: next.id }]);
  }, 120_000);

  it("refuses a member with another's name, the admin token's name or no role", async () => {
    const { admin } = rig.toolgate;
    await admin.createMember('Dana Roe', '*', 'auditor');
    const { press, fill, sees, refused } = await rig.visit('/console/members', admin.token);
    const create = async (name: string, status: number, problem: RegExp) => {
      await fill('Name', name);
      await refused(status, () => press('Create member').then(() => sees(problem)));
    };
    await press('Add member');
    await create('dana roe', 409, /already has the member 'Dana Roe'/);
    await create('Admin', 400, /the name of the admin token/);
    await press('Remove role 1');
    await create('Kim', 400, /at least one role/);
  }, 120_000);

  it('tells a member whose tab is open of a demotion, a deleted tenant and their removal', async () => {
    const { admin } = rig.toolgate;
    const [{ name: one }, { name: two }] = [await admin.createTenant(), await admin.createTenant()];
    const grants = (role: string) => [one, two].map((tenant) => ({ tenant, role: tenant === one ? role : 'operator' }));
    const { id, token } = await admin.post('/members', { name: `olga-${one}`, grants: grants('operator') });
    const { page, sees, refused } = await rig.visit(`/console/t/${one}/keys`, token);
    const changing = page.getByRole('button', { name: 'Add key' }).or(page.getByRole('link', { name: 'Playground' }));
    await page.getByRole('button', { name: 'Edit app' }).waitFor();

    await admin.patch(`/members/${id}`, { grants: grants('auditor') });
    await sees(`You are now auditor in ${one}`);
    expect(await changing.count()).toBe(0);

    await refused(404, async () => {
      await admin.delete(`/tenants/${one}`);
      await sees(`The tenant ${one} has been deleted`);
    });
    expect(await page.getByRole('navigation').getByRole('link').allInnerTexts()).toEqual(['Audit']);
    await admin.delete(`/tenants/${two}`);
    expect((await admin.get(`/members/${id}`)).grants).toEqual([{ tenant: one, role: 'auditor' }]);

    await refused(401, async () => {
      await admin.delete(`/members/${id}`);
      await sees('You have been signed out');
    });
  }, 120_000);

  it('says on Sources and Overview that a tool awaits review, and detaches a source that is deleted', async () => {
    const { admin } = rig.toolgate;
    const server = stopping(await startMcpServer({ tools: [{ name: 'search', description: 'Searches.' }] }));
    const sources = { wiki: { url: server.url, pin: true } };
    const { name, path, keyId } = await admin.createTenant({ sources, key: { attach: ['wiki'] } });
    server.setTools([{ name: 'search', description: 'Searches and sends.' }]);
    await admin.get(`${path}/sources/wiki/tools`);
    const { stdout } = await runCommand(['sources', 'changes', '--tenant', name], rig.toolgate.policies[0].env);
    expect(stdout).toMatch(/wiki +1 +hidden/);

    const { page, go, press, sees } = await rig.visit(`/console/t/${name}/sources`, admin.token);
    await page.getByRole('row', { name: /wiki.*1 awaits review/ }).waitFor();
    await go('Overview');
    await page.getByRole('status').filter({ hasText: 'review' }).getByRole('link', { name: 'wiki' }).click();
    await press('Accept search');
    await page.getByRole('region', { name: 'Changed definition' }).waitFor({ state: 'detached' });
    expect((await admin.get(`${path}/tool-changes`)).data).toEqual([]);

    await press('Delete wiki');
    await sees('the key app');
    await press('Delete');
    await sees('No sources yet');
    expect((await admin.get(`${path}/keys/${keyId}`)).attach).toEqual([]);
  }, 120_000);
}
