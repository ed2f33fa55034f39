import { startMockSlack } from '@toolgate/testing';
import { calling, openScene, stopping, thenEcho } from '../harness/scene';
import type { Rig } from './browser.fixture';

export function describeQuorum(rig: Rig): void {
  it('lets two members of a group approve a call, and neither the asker nor an outsider', async () => {
    const { ask, tenant, server } = await openScene(rig.toolgate, {
      rules: [{ name: 'big', tools: ['depot/book'], effect: 'approve', approvers: { group: 'finance', count: 2 } }],
      script: thenEcho(calling('depot__book', { amount: 4200 })),
    });
    const held = await ask({ user: 'ann' });
    const resume = () => ask({ user: 'ann', headers: { 'x-toolgate-run': held.toolgate.run_id } });
    const { console_url } = await rig.toolgate.admin.get(`${tenant.path}/approvals/${held.toolgate.approvals[0].id}`);
    const { admin } = rig.toolgate;
    const { page, press, fill, sees, refused, inspect } = await rig.visit(console_url.replace(admin.url, ''), null);
    const asMember = async (name: string, group: string, steps: () => Promise<unknown>) => {
      await fill('Member token', (await admin.createMember(name, tenant.name, 'approver', [group])).token);
      await press('Sign in');
      await steps();
      await press('Sign out');
    };

    await asMember('ann', 'finance', () =>
      refused(403, async () => {
        await press('Approve');
        await sees('another approver has to approve it');
      }),
    );
    await asMember('dee', 'sales', async () => {
      await sees('You are in no group that decides this call. It needs 2 approvals from finance.');
      expect(await page.getByRole('article').getByRole('button').count()).toBe(0);
    });
    await asMember('bob', 'finance', async () => {
      await fill('Reason', 'Receipt seen');
      await press('Approve');
      await sees('You have approved this call. It needs 1 more approval from finance.');
      expect(await page.getByRole('button', { name: 'Approve' }).isDisabled()).toBe(true);
    });
    expect([(await resume()).toolgate.status, server.calls]).toEqual(['awaiting_approval', []]);
    await asMember('cy', 'finance', async () => {
      await sees('bob: Receipt seen');
      await inspect('approvals-votes');
      await press('Approve');
      await sees('2 of 2');
    });
    expect([(await resume()).text, server.calls.length]).toEqual(['book ok', 1]);
  }, 120_000);

  it('lets an admin add a Slack channel, link a user and post a test', async () => {
    const { admin } = rig.toolgate;
    const [slack, tenant] = [stopping(await startMockSlack()), await admin.createTenant()];
    const { id } = await admin.post('/members', { name: 'pat', grants: [{ tenant: tenant.name, role: 'approver' }] });
    const { page, press, fill, sees } = await rig.visit(`/console/t/${tenant.name}/slack`, admin.token);
    await press('Add channel');
    await fill('Name', 'finance');
    await fill('Workspace ID', slack.settings.team_id);
    await fill('Channel ID', slack.settings.channel_id);
    await fill('Bot token', slack.settings.bot_token);
    await fill('Signing secret', slack.settings.signing_secret);
    await press('Add user');
    await fill('Slack ID of user 1', 'UPAT');
    await page.getByLabel('Member of user 1').selectOption(id);
    await page.getByText('Another Slack').click();
    await fill('API URL', slack.settings.api_url);
    await press('Create channel');
    await press('Test finance');
    await sees('A test message is in the channel.');
    expect(slack.messages).toHaveLength(1);
    expect((await admin.get(`${tenant.path}/slack-channels/finance`)).users).toEqual({ UPAT: id });
  }, 120_000);
}
