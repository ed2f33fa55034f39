import { text } from 'node:stream/consumers';
import { eventually, startIdentityProvider, startSinkReceiver } from '@toolgate/testing';
import { runProgram } from '../harness';
import { calling, openScene, stopping } from '../harness/scene';
import type { Rig } from './browser.fixture';
import { startReverseProxy } from './reverse-proxy.fixture';

/** It restarts Toolgate with public URLs. */
export function describePathPrefix(rig: Rig): void {
  it('works under a path prefix, whether or not the proxy strips it', async () => {
    const { admin, policies, gateways } = rig.toolgate;
    const proxy = stopping(await startReverseProxy({ '/ops/toolgate': admin.url, '/llm': gateways[0].url }));
    const base = `${proxy.url}/ops/toolgate`;
    const publicUrls = { TOOLGATE_POLICY_PUBLIC_URL: `${base}/`, TOOLGATE_GATEWAY_PUBLIC_URL: `${proxy.url}/llm/` };
    Object.assign(policies[0].env, publicUrls);
    await policies[0].process.restart();

    const rules = [{ name: 'hold', tools: ['depot/book'], effect: 'approve' }];
    const { tenant, ask } = await openScene(rig.toolgate, { rules, script: [calling('depot__book')] });
    const receiver = stopping(await startSinkReceiver());
    await admin.put(`${tenant.path}/webhooks/hook`, { url: receiver.url, secret: `whsec_${'a'.repeat(44)}` });
    const idp = stopping(await startIdentityProvider({ users: { ann: { groups: ['it'] } } }));
    const grants = [{ group: 'it', tenant: '*', role: 'admin' }];
    await admin.put('/sign-in', { issuer: idp.issuer, ...(await idp.addClient(`${base}/auth/v1/callback`)), grants });
    await ask();
    const link = await eventually(() => JSON.parse(receiver.kept[0]!.body).data.console_url);
    expect(link).toMatch(`${base}/console/t/${tenant.name}/approvals/`);

    const { page, go, press, fill, sees, refused } = await rig.visit(link, null);
    await page.getByRole('link', { name: 'Continue with single sign-on' }).click();
    await fill('User', 'ann');
    await press('Sign in');
    await page.getByRole('button', { name: 'Approve' }).waitFor();
    expect(page.url()).toBe(link);

    for (const strips of [true, false]) {
      proxy.strips = strips;
      await page.goto(base);
      await go('Slack');
      await page.reload();
      await sees(`${base}/slack/v1/actions`);
      await go('Audit');
      await press('Export');
      const saving = page.waitForEvent('download');
      await page.getByRole('menuitem', { name: 'JSON lines' }).click();
      expect(await text(await (await saving).createReadStream())).toContain('"book"');
      await go('Keys');
      await press('Add key');
      await fill('Name', `strips-${strips}`);
      await press('Create key');
      const snippet = await page.getByRole('group', { name: 'A first request' }).locator('pre').innerText();
      expect(snippet).toContain(`${proxy.url}/llm/v1/`);
      expect((await runProgram(['sh', '-c', snippet])).stdout).toContain('awaiting_approval');
      await press('Done');
    }

    await refused(401, async () => {
      await press('Sign out');
      await page.getByRole('heading', { name: 'Sign in' }).waitFor();
    });
    expect((await admin.get('/sign-in/sessions')).data).toEqual([]);
    expect(proxy.strays).toEqual([]);
  }, 240_000);
}
