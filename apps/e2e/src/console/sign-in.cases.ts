import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { startIdentityProvider, type IdentityProvider } from '@toolgate/testing';
import { calling, openScene, stopping, thenEcho } from '../harness/scene';
import type { Rig, Visit } from './browser.fixture';

const USERS = { ann: { groups: ['finance'] }, eve: { groups: [] }, root: { groups: ['it'] } };
const HOLD = [{ name: 'hold', tools: ['depot/book'], effect: 'approve' }];

export function describeSignIn(rig: Rig): void {
  let idp: IdentityProvider;
  let client: { client_id: string; client_secret: string };
  beforeAll(async () => {
    idp = await startIdentityProvider({ users: USERS });
    client = await idp.addClient(`${rig.toolgate.admin.url}/auth/v1/callback`);
  });
  afterEach(() => rig.leave().finally(() => rig.toolgate.admin.request('DELETE', '/sign-in')));
  afterAll(() => idp.stop());

  async function heldCall() {
    const scene = await openScene(rig.toolgate, { rules: HOLD, script: thenEcho(calling('depot__book')) });
    const grants = [{ group: 'finance', tenant: scene.tenant.name, role: 'approver' }];
    await rig.toolgate.admin.put('/sign-in', { issuer: idp.issuer, ...client, grants });
    const { run_id, approvals } = (await scene.ask({ user: 'customer' })).toolgate;
    const { id } = approvals[0];
    return {
      ...scene,
      run_id,
      api: `${scene.tenant.path}/approvals/${id}`,
      link: `/console/t/${scene.tenant.name}/approvals/${id}`,
    };
  }
  async function signIn({ page, fill, press }: Visit, user: string) {
    await page.getByRole('link', { name: 'Continue with single sign-on' }).click();
    await fill('User', user);
    await press('Sign in');
  }

  it('lets an approver sign in by group from a link, decide the call, and sign out', async () => {
    const { link, run_id, ask, server, logged } = await heldCall();
    const visit = await rig.visit(link, null);
    const { page, press, sees, inspect } = visit;
    await sees('or with a token');
    await inspect('sign-in-single-sign-on');
    await signIn(visit, 'ann');
    await press('Approve');
    await sees('Approved by');
    expect(new URL(page.url()).pathname).toBe(link);
    await ask({ user: 'customer', headers: { 'x-toolgate-run': run_id } });
    expect(server.calls).toHaveLength(1);
    await logged([{ approver: 'ann@example.com', approver_id: expect.stringMatching(/^sso_/), outcome: 'ok' }]);
    expect(await page.evaluate('document.cookie + JSON.stringify([sessionStorage, localStorage])')).not.toMatch(/tgs_/);

    await page.reload();
    await visit.refused(401, async () => {
      await press('Sign out');
      await page.getByRole('heading', { name: 'Sign in' }).waitFor();
    });
    expect((await rig.toolgate.admin.get('/sign-in/sessions')).data).toEqual([]);
  }, 120_000);

  it('gives a person in no group nothing, and lets them try another account', async () => {
    const { link, api } = await heldCall();
    const visit = await rig.visit(link, null);
    const { page, fill, press, sees, refused } = visit;
    await refused(403, async () => {
      await signIn(visit, 'eve');
      await sees(/eve@example\.com has no role here/);
    });
    expect((await page.context().cookies()).filter(({ name }) => name.startsWith('toolgate'))).toEqual([]);
    expect((await page.request.get(`${rig.toolgate.admin.url}/admin/v1${api}`)).status()).toBe(401);

    await page.getByRole('link', { name: 'Sign in again' }).click();
    await fill('User', 'ann');
    await press('Sign in');
    await page.getByRole('heading', { name: 'Approvals' }).waitFor();
  }, 120_000);

  it("does not let a page on another port decide with the approver's cookie", async () => {
    const { link, api } = await heldCall();
    const visit = await rig.visit(link, null);
    await signIn(visit, 'ann');
    await visit.page.getByRole('button', { name: 'Approve' }).waitFor();

    const action = `${rig.toolgate.admin.url}/admin/v1${api}/decision`;
    const form = `<link rel="icon" href="data:,"><form method="post" enctype="text/plain" action="${action}">
      <input type="hidden" name='{"approve":true,"reason":"' value='"}'><button>Go</button></form>`;
    const received: string[] = [];
    const server = createServer((request, response) => {
      received.push(request.headers.cookie ?? '');
      response.writeHead(200, { 'content-type': 'text/html' }).end(form);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    stopping({ stop: async () => server.close().closeAllConnections() });

    // A page of its own, since the browser counts the refusal as an error.
    const other = await visit.page.context().newPage();
    await other.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
    const [response] = await Promise.all([other.waitForResponse(action), other.getByRole('button').click()]);
    expect(await response.request().headerValue('cookie')).toContain('toolgate_session');
    expect(response.status()).toBe(403);
    expect(received.join()).not.toContain('toolgate_session');
    expect((await rig.toolgate.admin.get(api)).status).toBe('pending');
  }, 120_000);

  it('is set up on its page, where an admin also signs a member out', async () => {
    const { page, press, fill, sees, inspect } = await rig.visit('/console/sign-in', rig.toolgate.admin.token);
    await sees(`${rig.toolgate.admin.url}/auth/v1/callback`);
    await fill('Issuer URL', idp.issuer);
    await fill('Client ID', client.client_id);
    await fill('Client secret', client.client_secret);
    await press('Add role');
    await fill('Group of role 1', 'it');
    await page.getByLabel('Role 1', { exact: true }).selectOption('admin');
    await press('Save');
    await sees('Nobody is signed in.');

    const member = await rig.visit('/console/tenants', null);
    await signIn(member, 'root');
    await member.go('Sign-in');
    await page.reload();
    await sees('admin in all tenants');
    await inspect('single-sign-on');
    await member.refused(401, async () => {
      await press('Sign out root@example.com');
      await page.getByRole('dialog').getByRole('button', { name: 'Sign out' }).click();
      await member.page.getByRole('heading', { name: 'Sign in', exact: true }).waitFor();
    });

    await press('Turn off single sign-on');
    await page.getByRole('dialog').getByRole('button', { name: 'Turn off' }).click();
    await page.getByRole('heading', { name: 'Sessions' }).waitFor({ state: 'detached' });
    expect(await page.getByLabel('Issuer').inputValue()).toBe('');
  }, 120_000);
}
