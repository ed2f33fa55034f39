import { text } from 'node:stream/consumers';
import { eventually } from '@toolgate/testing';
import { openScene } from '../harness/scene';
import type { Rig } from './browser.fixture';

export function describeSpending(rig: Rig): void {
  it('sets a price, a budget and a fallback, and shows what a run cost', async () => {
    const { admin } = rig.toolgate;
    const { tenant, ask, model } = await openScene(rig.toolgate, {});
    await admin.put(`${tenant.path}/providers/spare`, { kind: 'openai', base_url: model.url, models: [] });
    const home = `/console/t/${tenant.name}`;
    const { page, go, press, fill, sees } = await rig.visit(`${home}/prices`, admin.token);
    await press('Add price');
    for (const [label, value] of Object.entries({ Name: 'own', Models: 'scripted', Input: '1000', Output: '5000' }))
      await fill(label, value);
    await press('Create price');
    await sees('$5,000.00');

    const { toolgate } = await ask({ user: 'ann' });
    await eventually(async () =>
      expect((await admin.get(`${tenant.path}/usage`)).data).toMatchObject([{ requests: 2 }]),
    );
    await go('Budgets');
    await press('Add budget');
    await fill('Name', 'monthly');
    await fill('Most US dollars', '0.05');
    await press('Create budget');
    await sees('80%: $0.040');

    await go('Usage');
    await sees('Of that, cached');
    const [download] = await Promise.all([page.waitForEvent('download'), press('Export CSV')]);
    expect(await text(await download.createReadStream())).toContain('"app","ann","model","scripted",2,20,4,');

    await go('Providers');
    await press('Edit model');
    await press('Add fallback');
    await fill('Model of fallback 1', 'other');
    await press('Save');
    await sees('Saved.');
    expect((await admin.get(`${tenant.path}/providers/model`)).fallbacks).toEqual([
      { provider: 'spare', model: 'other' },
    ]);

    await page.goto(`${admin.url}${home}/audit/runs/${toolgate.run_id}`);
    await sees('20 tokens in, 4 out, $0.040');
  }, 120_000);
}
