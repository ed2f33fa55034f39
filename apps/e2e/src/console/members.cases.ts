import { mcpTool } from '@toolgate/client';
import { eventually, startMcpServer, startModel, type ScriptedMcpServer } from '@toolgate/testing';
import type { Tenant } from '../harness';
import type { Rig } from './browser.fixture';

const MARKUP = '<img src=x onerror="window.injected=1"><b id="injected">x</b>';
const ARGUMENTS = `{"account":12345678901234567891,"rate":1.10,"note":${JSON.stringify(`${MARKUP}\u202e${'w'.repeat(200)}`)}}`;

export function describeMembers(rig: Rig): void {
  let server: ScriptedMcpServer;
  let model: Awaited<ReturnType<typeof startModel>>;
  beforeAll(async () => {
    server = await startMcpServer({
      tools: [
        { name: 'pay', description: MARKUP },
        { name: 'note', run: () => MARKUP },
      ],
    });
    const calls = (name: string) => ({ calls: [{ name: `bank__${name}`, arguments: ARGUMENTS }] });
    model = await startModel({
      script: ({ round, body }) => (body.model === 'chatty' ? { text: MARKUP } : calls(round === 0 ? 'note' : 'pay')),
    });
  });
  afterAll(() => Promise.all([server.stop(), model.stop()]));

  const createBank = () =>
    rig.toolgate.admin.createTenant({
      modelUrl: model.url,
      sources: { bank: { url: server.url } },
      rules: [{ name: 'payments', tools: ['bank/pay'], effect: 'approve', message: MARKUP }],
    });
  const askToPay = (tenant: Tenant, user: string) =>
    tenant.openai(rig.toolgate.gateways[0]!).chat.completions.create({
      model: 'any',
      user,
      messages: [{ role: 'user', content: 'Pay.' }],
      tools: [mcpTool({ server_label: 'bank' })],
    });
  const tokenOf = async (role: string, { name }: Tenant) =>
    (await rig.toolgate.admin.createMember(`${role}-${name}`, name, role)).token;

  it('lets an approver on a phone read exact arguments and reject, and moves no button under them', async () => {
    const tenant = await createBank();
    const phone = { viewport: { width: 360, height: 740 } };
    const { page, press, fill, sees, inspect } = await rig.visit('/', await tokenOf('approver', tenant), phone);
    await sees('Nothing is waiting');
    await askToPay(tenant, 'first');
    await sees('"account": 12345678901234567891');
    expect(await page.getByRole('article').innerText()).toMatch(/"rate": 1\.10.*U\+202E.*first.*bank\/note/s);
    await inspect('approvals-phone');

    await askToPay(tenant, 'second');
    await sees('Show new calls');
    expect(await page.getByRole('article').count()).toBe(1);
    await fill('Reason', 'Unknown account');
    await press('Reject');
    await sees('Rejected by');
    await press('Show new calls');
    await page.getByRole('article').filter({ hasText: 'second' }).waitFor();
    expect(await tenant.calls({ decision: 'rejected' })).toMatchObject([
      { user: 'first', approver: `approver-${tenant.name}`, approval_reason: 'Unknown account' },
    ]);

    await press('Menu');
    expect(await page.getByRole('navigation').getByRole('link').allInnerTexts()).toEqual([
      expect.stringContaining('Approvals'),
    ]);
    await page.goto(page.url().replace('approvals', 'audit'));
    await sees('No access');
  }, 120_000);

  it('names every rule that holds a call, each on a line of its own', async () => {
    const { admin } = rig.toolgate;
    const tenant = await createBank();
    const rule = { tools: ['bank/pay'], effect: 'approve' };
    const rules = [
      { ...rule, name: 'payments', message: 'A person approves each payment.' },
      { ...rule, name: 'new-accounts', message: 'Check who owns the account.' },
      { ...rule, name: 'month-end' },
    ];
    await admin.put(`${tenant.path}/rules`, { rules });
    await askToPay(tenant, 'ada');
    const { page } = await rig.visit(`/console/t/${tenant.name}/approvals`, admin.token);
    expect(await page.getByRole('article').innerText()).toMatch(
      /Rule\s+payments\s.*Also held by\s+new-accounts: Check who owns the account\.\nmonth-end: The rule 'month-end' requires an approval\.\n/s,
    );
  }, 120_000);

  it('gives an auditor nothing to change, and an operator nothing to approve', async () => {
    const tenant = await createBank();
    await askToPay(tenant, 'ada');
    const auditor = await rig.visit('/', await tokenOf('auditor', tenant));
    const menu = async ({ page }: typeof auditor) =>
      (await page.getByRole('navigation').getByRole('link').allInnerTexts()).map((text) => text.split('\n')[0]);
    const reading =
      'Overview Approvals Audit Sources Rules Providers Usage Budgets Prices Keys Issuers Clients Webhooks Slack Sinks'.split(
        ' ',
      );
    expect(await menu(auditor)).toEqual(reading);
    expect(await auditor.page.getByLabel('Tenant').getByRole('option').allInnerTexts()).toEqual([tenant.name]);
    for (const section of reading) {
      await auditor.go(section);
      await auditor.page.locator('[aria-busy=true]').first().waitFor({ state: 'detached' });
      expect(
        await auditor.page
          .getByRole('button', { name: /^(Add|Edit|Delete|Revoke|Remove|Save|Approve|Reject)\b/ })
          .count(),
      ).toBe(0);
    }

    const operator = await rig.visit(`/console/t/${tenant.name}/approvals`, await tokenOf('operator', tenant));
    await operator.sees('It waits for an approver or an admin.');
    expect(await menu(operator)).toEqual(reading.toSpliced(reading.indexOf('Audit') + 1, 0, 'Playground'));
    await operator.page.goto(`${rig.toolgate.admin.url}/console/t/default/sources`);
    await operator.sees('No access');
  }, 120_000);

  it('keeps markup from servers, models and users as text', async () => {
    const tenant = await createBank();
    await askToPay(tenant, MARKUP);
    const [, noted] = await eventually(async () => {
      const calls = await tenant.calls();
      expect(calls[1]).toMatchObject({ outcome: 'ok' });
      return calls;
    });
    const home = `/console/t/${tenant.name}`;
    const { page, press, fill, sees } = await rig.visit(`${home}/playground`, rig.toolgate.admin.token);
    const expectText = async () => {
      await sees(MARKUP);
      expect(await page.evaluate("[window.injected, document.querySelector('main img, [role=dialog] img')]")).toEqual([
        undefined,
        null,
      ]);
    };
    await fill('Key', tenant.key);
    await fill('Model', 'chatty');
    await fill('Prompt', 'Hello');
    await press('Send');
    await expectText();
    for (const path of ['sources/bank', 'approvals', `audit/runs/${noted.run_id}`, `audit?call=${noted.id}`]) {
      await page.goto(`${rig.toolgate.admin.url}${home}/${path}`);
      await expectText();
    }
    await sees('"account": 12345678901234567891');
  }, 120_000);

  it('pages through the log', async () => {
    const tenant = await createBank();
    const calls = Array.from({ length: 51 }, (_, index) => ({ name: 'bank__note', arguments: { index } }));
    const busy = await startModel({ script: [{ calls }, { text: 'Done.' }] });
    await rig.toolgate.admin.patch(`${tenant.path}/providers/model`, { base_url: busy.url });
    await askToPay(tenant, 'ada').finally(() => busy.stop());
    const { page, press } = await rig.visit(`/console/t/${tenant.name}/audit?user=ada`, rig.toolgate.admin.token);
    await press('Show older');
    await eventually(async () => expect(await page.getByRole('link', { name: 'bank/note' }).count()).toBe(51));
  }, 120_000);

  it('refuses a wrong token, works by keyboard, and signs out a member who is removed', async () => {
    const { admin } = rig.toolgate;
    const { id, token } = await admin.post('/members', {
      name: 'leaver',
      grants: [{ tenant: 'default', role: 'auditor' }],
    });
    const { page, fill, sees, refused } = await rig.visit('/console/t/default/rules', null);
    await refused(401, async () => {
      await fill('Member token', 'wrong');
      await page.keyboard.press('Enter');
      await sees("The token is not a member's token.");
    });
    await fill('Member token', ` ${token} `);
    await page.keyboard.press('Enter');
    await page.getByRole('heading', { name: 'Rules' }).waitFor();
    await page.reload();
    await page.getByRole('heading', { name: 'Rules' }).waitFor();
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await page.locator('main:focus').waitFor();

    await refused(401, async () => {
      await admin.delete(`/members/${id}`);
      await page.getByRole('heading', { name: 'Sign in' }).waitFor();
    });
    expect(await page.evaluate('JSON.stringify([sessionStorage, localStorage])')).not.toContain(token);
  }, 120_000);
}
