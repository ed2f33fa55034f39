import { eventually } from '@toolgate/testing';
import type { Page } from 'playwright-core';
import { gate } from '../harness/scene';
import type { Rig } from './browser.fixture';
import { buttonIn, cardOf, openHeldCalls } from './held-calls.fixture';

export function describePlayground(rig: Rig): void {
  async function openPlayground(setup?: object) {
    const scene = await openHeldCalls(rig.toolgate, setup);
    const visit = await rig.visit(`${scene.home}/playground`, rig.toolgate.admin.token);
    const { page, fill, press } = visit;
    // The page's own clock moves only when a test says so, however slow the machine is.
    await page.evaluate(
      '{ const start = performance.now(); window.later = 0; performance.now = () => start + later; }',
    );
    await page.getByRole('checkbox', { name: 'depot' }).waitFor();
    await fill('Key', scene.tenant.key);
    await fill('Model', 'scripted');
    const send = async (prompt: string) => {
      await pass(page, 1000);
      await fill('Prompt', prompt);
      await press('Send');
    };
    return { ...scene, ...visit, send };
  }
  const pass = (page: Page, ms: number) => page.evaluate(`later += ${ms}`);

  it('sends once for a double click on Send or Resume', async () => {
    const { page, send, press, sees, server, decide } = await openPlayground();
    const sent: string[] = [];
    page.on('request', (request) => {
      if (request.method() === 'POST' && request.url().endsWith('/playground'))
        sent.push(request.postDataJSON().prompt);
    });
    await send('42');
    await sees('book ok');
    await pass(page, 300);
    await press('Send');

    await send('4200');
    await decide(true);
    await buttonIn(page, 'Resume run').evaluate((button: any) => [button.click(), button.click()]);
    await page.getByRole('region', { name: 'Answer' }).getByText('book ok').waitFor();
    expect([sent, server.calls.length]).toEqual([['42', '4200', '4200'], 2]);
  }, 120_000);

  it('resumes a held call after another prompt, a reload and the expiry of its key, and withdraws another', async () => {
    const { page, send, sees, server, tenant } = await openPlayground({ key: { tools: ['depot/book'] } });
    const { admin } = rig.toolgate;
    const run = (prompt: string) => page.getByRole('group', { name: prompt, exact: true });
    for (const amount of [2000, 3000]) {
      await send(String(amount));
      await cardOf(page, amount).waitFor();
    }
    await buttonIn(cardOf(page, 2000), 'Approve').click();
    await sees('Approved by admin');
    await admin.patch(`${tenant.path}/keys/${tenant.keyId}`, { expires_at: '2001-01-01T00:00:00Z' });
    await page.reload();
    expect(await page.evaluate('JSON.stringify([localStorage, sessionStorage])')).not.toContain(tenant.key);

    await buttonIn(run('2000'), 'Resume run').click();
    await run('2000').getByRole('region', { name: 'Answer' }).getByText('book ok').waitFor();
    await sees("The key 'app' had expired");
    expect(server.calls.map(({ args }) => args)).toEqual([{ amount: 2000 }]);
    const copy = { name: 'app', tools: ['depot/book'], expires_at: expect.any(String) };
    expect((await admin.get(`${tenant.path}/keys`)).data).toMatchObject([copy, copy]);

    await buttonIn(run('3000'), 'Withdraw').click();
    await run('3000').waitFor({ state: 'detached' });
    await eventually(async () => expect(await tenant.calls({ decision: 'expired' })).toHaveLength(1));
    expect(await page.evaluate('JSON.stringify(localStorage)')).not.toContain('playground');
  }, 120_000);

  it('shows an answer as it is written, and keeps its start if the model breaks off', async () => {
    const rest = gate();
    const beforeChunk = (_: number, event: string) => event.includes('second') && rest.passed;
    const { send, sees } = await openPlayground({
      script: () => ({ text: ['The first half, ', 'the second.'], beforeChunk, fault: 'reset' }),
    });
    await send('Write.');
    await sees('The first half,').finally(rest.open);
    await sees('The run failed');
    await sees('The first half,');
  }, 120_000);
}
