import { TOOLS, findAndCall } from '../defaults/tool-search.fixture';
import { openScene } from '../harness/scene';
import type { Rig } from './browser.fixture';

export function describeToolSearch(rig: Rig): void {
  it("searches the visible tools, and shows a model's search in its run", async () => {
    const source = { defer_loading: true, denied_tools: ['purge'] };
    const { ask, tenant, logged } = await openScene(rig.toolgate, {
      server: { tools: TOOLS },
      source,
      script: findAndCall('shelf'),
    });
    const { page, fill, sees, inspect } = await rig.visit(
      `/console/t/${tenant.name}/sources`,
      rig.toolgate.admin.token,
    );
    await fill('Search tools', 'count or destroy the crates on a shelf');
    await sees('Counts the crates in stock.');
    expect(
      await page.getByRole('region', { name: 'Search tools', exact: true }).getByRole('link').allTextContents(),
    ).toEqual(['depot/peek', 'depot/book']);
    await inspect('tool-search');
    await fill('Search tools', 'weather');
    await sees('No visible tool matches.');

    const { run_id } = (await ask()).toolgate;
    await logged([{ outcome: 'ok' }, { outcome: 'ok' }]);
    await page.goto(`${rig.toolgate.admin.url}/console/t/${tenant.name}/audit/runs/${run_id}`);
    await sees('toolgate__search_tools');
    await sees('depot__book');
  }, 120_000);
}
