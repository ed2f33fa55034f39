import { startSinkReceiver } from '@toolgate/testing';
import { Webhook } from 'standardwebhooks';
import { runCommand } from '../harness';
import { calling, openScene, stopping } from '../harness/scene';
import type { Rig } from './browser.fixture';

export function describeDeliveries(rig: Rig): void {
  it('refuses a webhook that cannot work, gives its secret to copy, shows why it fails, and tests it', async () => {
    const { admin, policies } = rig.toolgate;
    const receiver = stopping(await startSinkReceiver());
    receiver.answer = () => ({ status: 500 });
    const rules = [{ name: 'hold', tools: ['depot/book'], effect: 'approve' }];
    const { tenant, ask } = await openScene(rig.toolgate, { rules, script: [calling('depot__book')] });
    const permissions = ['clipboard-read', 'clipboard-write'];
    const visit = await rig.visit(`/console/t/${tenant.name}/webhooks`, admin.token, { permissions });
    const { page, press, fill, sees, refused } = visit;
    const command = (...args: string[]) => runCommand(['webhooks', ...args, '--tenant', tenant.name], policies[0].env);

    await press('Add webhook');
    await fill('Name', 'on-call');
    await fill('URL', receiver.url);
    await press('Copy');
    const secret = await page.evaluate<string>('navigator.clipboard.readText()');
    for (const box of await page.getByRole('group', { name: 'Events' }).getByRole('checkbox').all())
      await box.uncheck();
    await refused(400, async () => {
      await press('Create webhook');
      await sees(/at least one event/);
    });
    await page.getByRole('checkbox', { name: 'approval.requested' }).check();
    await fill('Signing secret', 'x');
    await refused(400, async () => {
      await press('Create webhook');
      await page.getByLabel('Signing secret').and(page.locator('[aria-invalid=true]')).waitFor();
    });
    await fill('Signing secret', secret);
    await press('Create webhook');
    await sees('nothing sent yet');

    await ask();
    const row = page.getByRole('row', { name: /on-call/ });
    await row.getByText(/It answered 500/).waitFor();
    expect(await row.innerText()).toMatch(/failing\s+1 waiting/);
    expect(await command('test', 'on-call')).toMatchObject({ code: 1, stdout: 'FAILED: It answered 500.\n' });

    receiver.answer = () => ({ status: 204 });
    await press('Test on-call');
    await sees('The receiver has the test event.');
    const { body, headers } = receiver.kept.find(({ body }) => body.includes('webhook.test'))!;
    expect(new Webhook(secret).verify(body, headers as Record<string, string>)).toMatchObject({ tenant: tenant.name });
    await row.getByText('Last delivery').waitFor();
    expect((await command()).stdout).toMatch(/on-call.*It answered 500/);
  }, 120_000);
}
