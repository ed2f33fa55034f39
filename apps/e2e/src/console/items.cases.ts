import { eventually } from '@toolgate/testing';
import { MENU, openItems, PAYROLL } from '../defaults/items.fixture';
import type { Rig } from './browser.fixture';

export function describeItems(rig: Rig): void {
  it("lets an operator allow some of a restricted source's resources", async () => {
    const { tenant, rpc } = await openItems(rig.toolgate, { source: { allowed_tools: ['peek'] } });
    const operator = await rig.visit(`/console/t/${tenant.name}/sources/depot`, rig.toolgate.admin.token);
    await operator.page.getByRole('tab', { name: 'Resources' }).click();
    await operator.sees('hidden until you allow them');
    await operator.press('Allow all');
    await operator.page.getByLabel(PAYROLL).uncheck();
    await operator.press('Save allowlist');
    await operator.sees('The allowlist is saved.');
    await eventually(async () => expect((await rpc('resources/list')).resources).toMatchObject([{ uri: MENU }]));
  });
}
