import { eventually, startMcpServer } from '@toolgate/testing';
import { stopping } from '../harness/scene';
import type { Rig, Visit } from './browser.fixture';

const TOOLS = ['lookup', 'list_orders', 'refund', 'wipe'].map((name) => ({ name }));
const NOWHERE = 'http://127.0.0.1:9';

export function describeForms(rig: Rig): void {
  /** A tenant with the source `shop`, and a page of it. */
  async function open(page: string, source: object = {}, options?: Parameters<Rig['visit']>[2]) {
    const { admin } = rig.toolgate;
    const server = stopping(await startMcpServer({ tools: TOOLS }));
    const { name, path } = await admin.createTenant({ sources: { shop: { url: server.url, ...source } } });
    const visit = await rig.visit(`/console/t/${name}/${page}`, admin.token, options);
    const stored = (what: string, expected: object) =>
      eventually(async () => expect(await admin.get(`${path}/${what}`)).toMatchObject(expected));
    return { ...visit, admin, server, name, path, stored };
  }

  /** Answers the question that must have been asked. */
  async function answer({ page }: Pick<Visit, 'page'>, button: 'Stay' | 'Leave') {
    const question = page.getByRole('dialog', { name: 'Leave without saving?' });
    await question.getByRole('button', { name: button }).click();
    await question.waitFor({ state: 'detached' });
  }

  it('takes a typed list as its entries, and finds no change in a field that was cleared again', async () => {
    const { page, press, fill, sees, stored } = await open('rules');
    await press('Add rule');
    await fill('Name', 'hold');
    await fill('Tools', 'shop/lookup, shop/refund');
    await press('Save rules');
    await sees('The rules are in force.');
    await stored('rules', { rules: [{ tools: ['shop/lookup', 'shop/refund'] }] });

    await fill('Condition', 'true');
    await sees('not saved');
    await fill('Condition', '');
    await page.getByText('not saved').waitFor({ state: 'detached' });
    // Text that has not left its field is part of the draft too.
    await page.getByRole('button', { name: 'Remove shop/lookup' }).press('Enter');
    await fill('Tools', 'shop/wipe');
    await press('Save rules');
    await stored('rules', { rules: [{ tools: ['shop/refund', 'shop/wipe'] }] });
  });

  it("gives a second provider only the models that were typed, and says so if it claims another's", async () => {
    const { press, fill, sees, stored } = await open('providers');
    for (const [name, models] of [
      ['first', ''],
      ['second', 'claude-x, llama3'],
      ['third', '*'],
    ] as const) {
      await press('Add provider');
      await fill('Name', name);
      await fill('Base URL', NOWHERE);
      await fill('Models', models);
      await press('Create provider');
      await stored(`providers/${name}`, { models: (models || '*').split(', ') });
    }
    await sees("'first' and 'third' both claim '*'");
  });

  it("offers a new member the tenant just made, and keeps a role's tenant through admin", async () => {
    const { page, go, press, fill, name } = await open('keys');
    await go('Tenants');
    await press('Add tenant');
    await fill('Name', `${name}-next`);
    await press('Create tenant');
    await page.getByRole('button', { name: `Edit ${name}-next` }).waitFor();
    await go('Members');
    await press('Add member');
    const [role, tenant] = [page.getByLabel('Role 1', { exact: true }), page.getByLabel('Tenant of role 1')];
    const offered = await tenant.inputValue();
    await tenant.selectOption(name);
    await role.selectOption('admin');
    await role.selectOption('auditor');
    expect({ offered, kept: await tenant.inputValue() }).toEqual({ offered: `${name}-next`, kept: name });
  });

  it('replaces a secret with what is typed, keeps one that is left empty, and explains a refusal', async () => {
    const headers = { Authorization: 'Bearer old', 'X-Team': 'kept' };
    const { page, press, fill, sees, refused, server } = await open('sources/shop?view=settings', { headers });
    server.set({ status: 401 });
    await press('Check connection');
    await sees('The auth step failed.');
    server.set({ status: undefined });

    await page.getByLabel('Value of header 1').click();
    await page.keyboard.type('Bearer new');
    await fill('Value of header 2', 'second thoughts');
    await fill('Value of header 2', '');
    await press('Save');
    await sees('Saved.');
    await page.getByText('The auth step failed.').waitFor({ state: 'detached' });
    await press('Check connection');
    await sees('Connected in');
    expect(server.requests.at(-1)!.headers).toMatchObject({ authorization: 'Bearer new', 'x-team': 'kept' });

    await fill('Seconds that one call may take', '0');
    await refused(400, async () => {
      await press('Save');
      await sees('Must be more than 0');
    });
  });

  it("shows another's rules after a late save, keeps the draft, and saves both", async () => {
    const { page, press, fill, refused, admin, path, stored } = await open('rules');
    await press('Add rule');
    await fill('Name', 'mine');
    await fill('Tools', 'shop/refund');
    await admin.put(`${path}/rules`, { rules: [{ name: 'theirs', tools: ['shop/wipe'], effect: 'deny' }] });
    await refused(412, async () => {
      await press('Save rules');
      await page.getByRole('group', { name: 'Conflict' }).getByText('"name": "theirs"').waitFor();
    });
    await press('Save rules');
    await stored('rules', { rules: [{ name: 'theirs' }, { name: 'mine', tools: ['shop/refund'] }] });
  });

  it('keeps a draft through a tab, a link, a sign-out, a refetch and the end of the session', async () => {
    const { admin } = rig.toolgate;
    const server = stopping(await startMcpServer({ tools: TOOLS }));
    const { name, path } = await admin.createTenant({ sources: { shop: { url: server.url } } });
    const member = await admin.post('/members', { name, grants: [{ tenant: name, role: 'operator' }] });
    const visit = await rig.visit(`/console/t/${name}/sources/shop?view=settings`, member.token);
    const { page, press, fill, sees, refused } = visit;
    await fill('Description', 'Half written');
    const tab = page.getByRole('tab', { name: 'Tools' });
    for (const exit of [
      tab,
      page.getByRole('link', { name: 'Rules' }),
      page.getByRole('button', { name: 'Sign out' }),
    ]) {
      await exit.click();
      await answer(visit, 'Stay');
    }
    await admin.patch(`${path}/sources/shop`, { untrusted: true });
    await press('Refresh tools');
    await sees('Someone else changed this');

    await refused(401, async () => {
      await admin.delete(`/members/${member.id}`);
      await fill('Member token', admin.token);
      await press('Sign in');
      await page.getByRole('dialog').waitFor({ state: 'detached' });
      await press('Save');
      await sees('Saved.');
    });
    expect(await admin.get(`${path}/sources/shop`)).toMatchObject({ description: 'Half written', untrusted: true });

    await fill('Description', 'Unwanted');
    await tab.click();
    await answer(visit, 'Leave');
    await sees('list_orders');
  });

  it('unticks only what a search lists, and brings the ticks back after "Allow every tool"', async () => {
    const { page, press, fill, stored } = await open('sources/shop', { allowed_tools: ['l*', 'refund'] });
    const all = page.getByRole('switch', { name: 'Allow every tool' });
    await all.check();
    await all.uncheck();
    expect(await page.getByRole('checkbox', { name: 'wipe' }).isChecked()).toBe(false);
    await fill('Find a tool', 'look');
    await press('Untick all');
    await press('Save allowlist');
    await stored('sources/shop', { allowed_tools: ['list_orders', 'refund'] });
  });

  it('makes one live key of a double click, does not lose it, and shows its buttons on a phone', async () => {
    const visit = await open('keys', {}, { viewport: { width: 375, height: 700 } });
    const { page, press, fill, sees, stored } = visit;
    await press('Add key');
    await fill('Name', 'bot');
    await page.keyboard.press('Escape');
    await answer(visit, 'Stay');
    await fill('Expires', '2001-01-01T00:00');
    await press('Create key');
    await sees('in the past');
    await fill('Expires', '');
    await page.getByRole('button', { name: 'Create key' }).dblclick();
    await sees('Copy the key now');
    await page.keyboard.press('Escape');
    await page.keyboard.press('Enter');
    await press('Done');
    await stored('keys', { data: [{ expires_at: null }, { expires_at: null }] });

    const { x, width } = (await page.getByRole('button', { name: 'Revoke bot' }).boundingBox())!;
    expect(x + width).toBeLessThanOrEqual(375);
  });
}
