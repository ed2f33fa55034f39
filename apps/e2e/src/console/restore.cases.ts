import type { Rig } from './browser.fixture';

export function describeRestore(rig: Rig): void {
  it('lists the keys and members above every page of an admin, until one marks the restore as reviewed', async () => {
    const { admin } = rig.toolgate;
    const tenant = await admin.createTenant();
    await admin.createMember('restored', tenant.name, 'auditor');
    await admin.post('/restores');

    const { page, press, sees, inspect } = await rig.visit('/console/t/default/sources', admin.token);
    await sees('Keys and members that were revoked after the backup work again.');
    await page.getByText(/^Review \d+ keys? and \d+ members?$/).click();
    await page.getByRole('link', { name: 'Member restored' }).waitFor();
    await inspect('restore');
    await page.getByRole('link', { name: `Key app of ${tenant.name}` }).click();
    await page.getByRole('button', { name: 'Revoke app' }).waitFor();

    await press('Mark as reviewed');
    await page.getByText('A restore of the database').waitFor({ state: 'detached' });
    expect((await admin.get('/restores/latest')).restore.reviewed_at).toEqual(expect.any(String));
  }, 120_000);
}
