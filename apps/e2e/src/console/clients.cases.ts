import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { startIdentityProvider } from '@toolgate/testing';
import { stopping } from '../harness/scene';
import { openSignInScene } from '../mcp/sign-in/sign-in.fixture';
import type { Rig } from './browser.fixture';

export function describeClients(rig: Rig): void {
  it('takes a user through consent with no scripts, and lets an operator revoke the sign-in', async () => {
    const idp = stopping(await startIdentityProvider({ users: { ann: {} } }));
    const { authorizeUrl, redeem, call, tenant } = await openSignInScene(rig.toolgate, idp);
    const app = createServer((_request, response) => response.end('Back in the app'));
    await once(app.listen(0, '127.0.0.1'), 'listening');
    stopping({ stop: async () => app.close().closeAllConnections() });
    const redirect_uri = `http://127.0.0.1:${(app.address() as AddressInfo).port}/callback`;

    const user = await rig.visit('/healthz', null, { javaScriptEnabled: false });
    await user.page.goto(authorizeUrl({ redirect_uri }));
    await user.sees('A program on this computer');
    await user.press('Allow');
    await user.fill('User', 'ann');
    await user.press('Sign in');
    await user.sees('Back in the app');
    const { body: tokens } = await redeem(new URL(user.page.url()).searchParams.get('code')!, { redirect_uri });
    expect((await call(tokens)).status).toBe(200);

    const { page, press, sees, inspect } = await rig.visit(
      `/console/t/${tenant.name}/clients`,
      rig.toolgate.admin.token,
    );
    await sees(`/t/${tenant.name}/mcp`);
    await sees(redirect_uri);
    await inspect('clients');
    await press('Revoke Editor of ann');
    await page.getByRole('dialog').getByRole('button', { name: 'Revoke', exact: true }).click();
    await sees('Nobody is signed in');
    expect((await call(tokens)).status).toBe(401);
  }, 120_000);
}
