import { calling, openScene, thenEcho } from '../harness/scene';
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
    const openAs = async (name: string, group: string) => {
      const { token } = await rig.toolgate.admin.createMember(name, tenant.name, 'approver', [group]);
      return rig.visit(console_url.replace(rig.toolgate.admin.url, ''), token);
    };

    const asker = await openAs('ann', 'finance');
    await asker.refused(403, async () => {
      await asker.press('Approve');
      await asker.sees('another approver has to approve it');
    });
    const outsider = await openAs('dee', 'sales');
    await outsider.sees('You are in no group that decides this call. It needs 2 approvals from finance.');
    expect(await outsider.page.getByRole('article').getByRole('button').count()).toBe(0);

    const first = await openAs('bob', 'finance');
    await first.fill('Reason', 'Receipt seen');
    await first.press('Approve');
    await first.sees('You have approved this call. It needs 1 more approval from finance.');
    expect(await first.page.getByRole('button', { name: 'Approve' }).isDisabled()).toBe(true);
    expect([(await resume()).toolgate.status, server.calls]).toEqual(['awaiting_approval', []]);

    const second = await openAs('cy', 'finance');
    await second.sees('bob: Receipt seen');
    await second.inspect('approvals-votes');
    await second.press('Approve');
    await second.sees('2 of 2');
    expect([(await resume()).text, server.calls.length]).toEqual(['book ok', 1]);
  }, 120_000);
}
