import { eventually, freePort, startMcpServer, startModel } from '@toolgate/testing';
import { runProgram } from '../harness';
import { calling, stopping, thenEcho } from '../harness/scene';
import type { Rig, Visit } from './browser.fixture';

const snippetOn = ({ page }: Visit) => page.getByRole('group', { name: 'A first request' }).locator('pre').innerText();

async function createKey(visit: Visit, name: string): Promise<string> {
  await visit.fill('Name', name);
  await visit.press('Create key');
  return snippetOn(visit);
}

/** It restarts Toolgate, and leaves the tenant `default` without the stand-in model. */
export function describeFirstVisit(rig: Rig): void {
  it("leads to one's own provider, source and rule, and to a snippet that uses them, also after a restart", async () => {
    const { admin, policies } = rig.toolgate;
    const { rules } = await admin.get('/tenants/default/rules');
    await admin.put('/tenants/default/rules', { rules: rules.filter(({ tools }: any) => /^demo_/.test(tools[0])) });
    await admin.request('DELETE', '/tenants/default/sources/billing');
    const models = ['text-embedding-3', 'whisper-1', "ada's-model"];
    const model = stopping(await startModel({ models, apiKey: 'sk-own', script: thenEcho(calling('shop__stock')) }));
    const shop = stopping(await startMcpServer({ tools: [{ name: 'stock', run: () => '7 left' }, { name: 'sell' }] }));

    const visit = await rig.visit('/', admin.token);
    const { page, press, fill, sees } = visit;
    const follow = (name: string) => page.getByRole('link', { name }).click();
    await sees('0 of 4 done');
    await follow('Add your provider');
    await press('Add provider');
    await fill('Name', 'vendor');
    await fill('Base URL', model.url);
    await fill('API key', 'sk-own');
    await press('Create provider');

    await follow('Add your source');
    await press('Add source');
    await fill('URL', shop.url);
    await fill('Label', 'shop');
    await press('Add and list tools');
    await admin.put('/tenants/default/sources/archive', { url: `http://127.0.0.1:${await freePort()}/mcp` });

    await follow('Write a rule');
    await press('Add rule');
    await fill('Name', 'sales');
    await fill('Tools', 'shop/sell');
    await press('Save rules');

    await follow('Send a first request');
    await press('Add key');
    const snippet = await createKey(visit, 'shop-bot');
    const run = async () => (await runProgram(['sh', '-c', snippet])).stdout;
    expect(await run()).toContain('7 left');
    expect(model.requests.at(-1)!.body.model).toBe("ada's-model");
    await visit.inspect('key-shown');
    await eventually(async () =>
      expect((await admin.get('/tenants/default/keys')).data.at(-1).last_used_at).not.toBeNull(),
    );
    await press('Done');
    await visit.go('Overview');
    await sees('Source health');
    await page.getByRole('region', { name: 'Get started' }).waitFor({ state: 'detached' });

    await page.close();
    await policies[0].process.restart();
    expect(await run()).toContain('7 left');
    expect(shop.calls).toHaveLength(2);
  }, 240_000);
}

export function describeSnippets(rig: Rig): void {
  it('names no source that is down and no model that the provider lacks, and keeps to what the key may use', async () => {
    const { admin } = rig.toolgate;
    const model = stopping(await startModel({ models: ['big', 'small'], script: thenEcho(calling('shop__stock')) }));
    const shop = stopping(await startMcpServer({ tools: [{ name: 'stock', run: () => '7 left' }] }));
    const down = `http://127.0.0.1:${await freePort()}`;
    const sources = { archive: { url: down }, shop: { url: shop.url } };
    const { name, path } = await admin.createTenant({ modelUrl: model.url, sources });
    const visit = await rig.visit(`/console/t/${name}/keys`, admin.token);
    const { page, press, fill, sees } = visit;

    await press('Add key');
    await page.getByRole('switch', { name: 'May use every model' }).uncheck();
    await fill('Models', 'sm*');
    await page.keyboard.press('Enter');
    expect((await runProgram(['sh', '-c', await createKey(visit, 'bot')])).stdout).toContain('7 left');
    expect(model.requests.at(-1)!.body.model).toBe('small');

    await admin.patch(`${path}/providers/model`, { base_url: down });
    await admin.delete(`${path}/sources/shop`);
    await press('Done');
    await press('Add key');
    await page.getByRole('switch', { name: 'Needs a verified user' }).check();
    expect(await createKey(visit, 'bot-2')).toMatch(/^(?!.*server_label).*x-toolgate-user-token.*MODEL_NAME/s);
    await sees("The request to provider 'model' failed");
    await sees('No source answers');
    await fill('Model', 'typed');
    expect(await snippetOn(visit)).toContain('"model":"typed"');
  }, 120_000);
}
