import { startIdentityProvider } from '@toolgate/testing';
import { stopping } from '../harness/scene';
import { openStage } from '../user-credentials/stage.fixture';
import type { Rig, Visit } from './browser.fixture';

export function describeConnections(rig: Rig): void {
  it('connects a source for the user of a link and nobody else, and lets an operator see and revoke that', async () => {
    const { admin } = rig.toolgate;
    const { tenant, url, linkFor, ask, refusal, accounts } = await openStage(rig.toolgate);
    const idp = stopping(await startIdentityProvider({ users: { ann: {}, bob: {} } }));
    const client = await idp.addClient(`${url}/auth/v1/callback`);
    await admin.put(`${tenant.path}/issuers/corp`, { issuer: idp.issuer, audience: tenant.name, ...client });
    const key = await idp.token('ann', tenant.name);
    const link = await linkFor({ key });
    const signIn = async (visit: Visit, user: string) => {
      await visit.page.goto(link);
      await visit.page.getByLabel('User').fill(user);
      await visit.press('Sign in');
    };
    const consent = async (visit: Visit, account: string) => {
      await visit.page.getByLabel('Account').fill(account);
      await visit.press('Allow');
    };

    const bob = await rig.visit('/console', null);
    await bob.refused(403, async () => {
      await signIn(bob, 'bob');
      await bob.sees('This link was made for another user');
    });
    expect((await refusal({ key })).status).toBe(424);

    const ann = await rig.visit('/console', null);
    await signIn(ann, 'ann');
    await consent(ann, 'ann');
    await ann.sees('depot is connected');
    expect((await ask({ key })).text).toBe('data of ann');

    const operator = await rig.visit(`/console/t/${tenant.name}/sources/depot`, admin.token);
    await operator.sees('Each user connects their own account');
    await operator.press('Connect');
    await consent(operator, 'olga');
    await operator.press('Confirm connection');
    await operator.sees('peek');
    await operator.page.getByRole('tab', { name: 'Connections' }).click();
    await operator.sees('Verified by corp');
    await operator.inspect('connections');
    await operator.press('Revoke ann');
    await operator.press('Revoke');
    await operator.page.getByText('Verified by corp').waitFor({ state: 'detached' });
    expect((await refusal({ key })).status).toBe(424);
    expect(accounts.ledger).toMatchObject([{ account: 'ann' }]);
  }, 120_000);
}
