import { startSinkReceiver } from '@toolgate/testing';
import { stopping } from '../harness/scene';
import type { Rig } from './browser.fixture';

export function describeSinks(rig: Rig): void {
  it('adds a sink, shows why it fails, and sends a test event', async () => {
    const { admin } = rig.toolgate;
    const [receiver, tenant] = [stopping(await startSinkReceiver()), await admin.createTenant()];
    receiver.answer = () => ({ status: 401 });
    const { page, press, fill, sees } = await rig.visit(`/console/t/${tenant.name}/sinks`, admin.token);
    await press('Add sink');
    await fill('Name', 'siem');
    await page.getByLabel('Kind').selectOption('s3');
    await fill('Access key ID', 'left behind');
    await page.getByLabel('Kind').selectOption('http');
    await fill('URL', receiver.url);
    await press('Create sink');
    await sees('It answered 401.');

    receiver.answer = () => ({ status: 200 });
    await press('Test siem');
    await page
      .getByText(/The sink has the test event|up to date/)
      .first()
      .waitFor();
    expect(receiver.lines()).not.toEqual([]);
  }, 120_000);
}
