import { readFileSync } from 'node:fs';
import { eventually, startMcpServer, type ScriptedMcpServer } from '@toolgate/testing';
import { runCommand } from '../harness';
import type { Rig } from './browser.fixture';

export function describeFirstCall(rig: Rig): void {
  it('adds a source, narrows it, replays a rule, approves a held refund and finds it in the log', async () => {
    const inputSchema = { type: 'object', properties: { amount: { type: 'number' } } };
    const desk = await startMcpServer({
      tools: [
        { name: 'lookup_customer_by_email', description: 'Finds a customer and their payments.' },
        {
          name: 'issue_refund',
          description: 'Refunds all or part of a payment.',
          inputSchema,
          run: () => 'Refund sent.',
        },
        { name: 'delete_customer', description: 'Erases a customer for good.' },
      ],
    });
    try {
      await governRefunds(desk);
    } finally {
      await desk.stop();
    }
  }, 240_000);

  async function governRefunds(desk: ScriptedMcpServer) {
    const { admin } = rig.toolgate;
    const refunds = () => desk.calls.filter(({ name }) => name === 'issue_refund').map(({ args }) => args.amount);
    const { page, go, press, fill, sees, refused, inspect } = await rig.visit('/', admin.token);
    await sees('Get started');

    await go('Sources');
    await press('Add source');
    await fill('URL', desk.url);
    await fill('Label', 'demo_desk');
    await press('Add and list tools');
    await sees('This label is taken.');
    await fill('Label', 'billing');
    await press('Add and list tools');
    await page.getByRole('checkbox', { name: 'delete_customer' }).uncheck();
    await press('Save allowlist');
    await sees('hidden: not allowed');
    expect((await admin.get('/tenants/default/sources/billing')).allowed_tools.sort()).toEqual([
      'issue_refund',
      'lookup_customer_by_email',
    ]);

    await go('Playground');
    await press('Create a key for one hour');
    await eventually(async () => expect(await page.getByLabel('Key').inputValue()).not.toBe(''));
    await page.getByRole('checkbox', { name: 'billing' }).check();
    await page.getByRole('checkbox', { name: 'demo_desk' }).uncheck();
    await fill('Acting user', 'agent-7');
    await fill('Prompt', 'refund 4200 on pay_1001');
    await press('Send');
    await sees('The tools answered: Refund sent.');

    await go('Rules');
    await page.getByText('How to write a condition').click();
    const examples = (await page.getByRole('definition').allInnerTexts()).map((when) => ({
      name: when,
      tools: ['*/*'],
      when,
      effect: 'deny',
    }));
    expect(examples.length).toBeGreaterThan(0);
    await admin.post('/tenants/default/rules/replay', { rules: examples });
    await press('Add rule');
    await fill('Name', 'large-refunds');
    await fill('Tools', 'billing/issue_refund');
    await fill('Condition', 'args.amount >> 1000');
    const condition = page.getByRole('group', { name: 'Rule 4' }).getByLabel('Condition');
    await refused(400, async () => {
      await press('Replay draft');
      await condition.and(page.locator('[aria-invalid=true]:focus')).waitFor();
    });
    await inspect('rules-error');
    await fill('Condition', 'args.amount > 1000');
    await press('Replay draft');
    await sees('would have decided 1 of 1 call differently');
    expect(await page.getByRole('row').last().innerText()).toMatch(/4200.*allow.*hold large-refunds/s);
    expect((await admin.get('/tenants/default/rules')).rules).toHaveLength(3);
    await inspect('rules-replay');
    await page.getByRole('link', { name: 'Playground' }).click();
    await press('Stay');
    await press('Save rules');
    await page.getByText('not saved').waitFor({ state: 'detached' });

    await fill('Condition', 'has(args.amuont) || args.amount > 1000');
    await refused(400, async () => {
      await press('Save rules');
      await sees("Did you mean 'args.amount'?");
    });
    await press('Save anyway');
    await sees('Saved with warnings');
    await page.getByRole('main').getByText("In the rule 'large-refunds', 'args.amuont'").waitFor();
    await inspect('rules-warning');
    await press('Close the warnings');

    await go('Playground');
    await fill('Prompt', 'Look up ada@example.com and refund 9900 on pay_1001');
    await press('Send');
    await sees('The run waits for an approval.');
    await page.getByRole('link', { name: 'billing/lookup_customer_by_email' }).waitFor();
    await inspect('playground');
    expect(refunds()).toEqual([4200]);

    await go('Approvals');
    await sees('"amount": 9900');
    expect(await page.getByRole('article').innerText()).toMatch(
      /agent-7.*large-refunds.*billing\/lookup_customer_by_email/s,
    );
    await fill('Reason', 'Charged twice');
    await press('Approve');
    await sees('Nothing is waiting');
    await go('Playground');
    await press('Resume run');
    await sees(/The tools answered: .*Refund sent\./);
    expect(refunds()).toEqual([4200, 9900]);

    await go('Audit');
    await eventually(async () => expect(await page.getByRole('row').count()).toBe(4));
    await fill('Argument', '9900');
    await page.getByLabel('Decision').selectOption('approved');
    await press('Search');
    await page.waitForURL(/argument=9900&decision=approved/);
    await page.reload();
    await page.getByRole('link', { name: 'billing/issue_refund' }).click();
    await sees('Charged twice');
    expect(await page.getByRole('dialog').innerText()).toMatch(/approved\s+ok.*large-refunds\s+Approver\s+admin/s);
    await page.getByRole('link', { name: 'See the whole run' }).click();
    await sees('2 calls');
    expect(await page.getByRole('main').getByRole('link').allInnerTexts()).toEqual([
      'billing/lookup_customer_by_email',
      'billing/issue_refund',
    ]);

    await go('Audit');
    const files: string[] = [];
    for (const name of ['JSON lines', 'Signed checkpoint', 'Public key']) {
      await press('Export');
      const [download] = await Promise.all([
        page.waitForEvent('download'),
        page.getByRole('menuitem', { name }).click(),
      ]);
      files.push(await download.path());
    }
    expect(readFileSync(files[0]!, 'utf8')).toContain('Charged twice');
    const verified = await runCommand([
      'audit',
      'verify',
      files[0]!,
      '--checkpoint',
      files[1]!,
      '--public-key',
      files[2]!,
    ]);
    expect(verified).toMatchObject({ code: 0 });
    // With the environment of `toolgate start`, the command finds the token that the first start stored.
    expect((await runCommand(['calls'], rig.toolgate.policies[0].env)).stdout).toContain('billing/issue_refund');

    await page.getByRole('tab', { name: 'Configuration changes' }).click();
    await page.getByRole('listitem').getByText('force', { exact: true }).waitFor();
    await page.getByText('What changed').nth(2).click();
    await sees(/\+ +"when": "args.amount > 1000"/);

    await go('Overview');
    await page.getByRole('link', { name: 'approved 1' }).waitFor();
  }
}
