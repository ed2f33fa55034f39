import { readFileSync } from 'node:fs';
import { eventually } from '@toolgate/testing';
import type { Page } from 'playwright-core';
import { calling, gate, thenEcho } from '../harness/scene';
import type { Rig } from './browser.fixture';
import { openHeldCalls, TIME } from './held-calls.fixture';

export function describeAuditing(rig: Rig): void {
  const rows = (page: Page) => page.getByRole('group', { name: 'Calls' }).locator('tbody tr');

  it('shows a call in the timeline of each run that shared its approval', async () => {
    const { hold, home, logged } = await openHeldCalls(rig.toolgate);
    const [first, second, third] = [await hold(2000), await hold(2000), await hold(2000)];
    await first.vote(true, 'Receipt seen');
    await second.resume();
    await logged([{ outcome: 'ok' }]);
    const { page, sees } = await rig.visit(`${home}/audit/runs/${first.run_id}`, rig.toolgate.admin.token);
    await sees(`${second.run_id}, which sent it`);
    await page.getByRole('link', { name: third.run_id }).click();
    await page.getByRole('link', { name: first.run_id }).waitFor();
    await sees('"amount": 2000');
  }, 120_000);

  it("keeps an approver's reason apart from an expiry's, each with its time", async () => {
    const { hold, home } = await openHeldCalls(rig.toolgate);
    const [unused, undecided] = [await hold(2000), await hold(3000)];
    await unused.vote(true, 'Receipt seen');
    await Promise.all([unused.expire(), undecided.expire()]);
    const { page } = await rig.visit(`${home}/audit`, rig.toolgate.admin.token);
    const detailOf = async (amount: string) => {
      await rows(page).filter({ hasText: amount }).getByRole('link').click();
      const text = await page.getByRole('dialog').filter({ hasText: amount }).innerText();
      await page.goBack();
      return text;
    };
    const expiry = `Expired\\s+${TIME}. The run was withdrawn.`;
    expect(await detailOf('3000')).toMatch(RegExp(`Rule\\s+big\\s+${expiry}`));
    expect(await detailOf('2000')).toMatch(
      RegExp(`Approver\\s+admin\\s+Approved\\s+${TIME}\\s+Approver's reason\\s+Receipt seen\\s+${expiry}`),
    );
  }, 120_000);

  it('leads from the link to a deleted approval to its record', async () => {
    const { hold, home, tenant } = await openHeldCalls(rig.toolgate);
    const { admin } = rig.toolgate;
    const held = await hold(2000, 'leaver');
    await held.vote(false, 'No receipt');
    // An erasure deletes at once what the sweep deletes after a day.
    await admin.post(`${tenant.path}/erasures`, { user: 'leaver' });
    const { page, refused } = await rig.visit(`${home}/audit`, admin.token);
    await refused(404, async () => {
      await page.goto(`${admin.url}${home}/approvals/${held.id}`);
      await page.getByRole('link', { name: 'See its record in the log' }).click();
    });
    await page
      .getByRole('dialog')
      .filter({ hasText: /depot\/book\s*rejected.*Approver\s*admin/ })
      .waitFor();
  }, 120_000);

  it('counts a slow call as running and every waiting one, and links each figure to the calls behind it', async () => {
    const slow = gate();
    const peek = ({ mode }: any) =>
      mode === 'slow' ? slow.passed.then(() => 'ok') : { content: [], isError: mode === 'wrong' };
    const { ask, model, home, server, tenant } = await openHeldCalls(rig.toolgate, {
      source: { timeout_seconds: 600 },
      server: { tools: [{ name: 'peek', run: peek }, { name: 'book' }] },
    });
    const call = (...calls: any[]) => (model.setScript(thenEcho({ calls })), ask());
    const peeking = (mode: string) => ({ name: 'depot__peek', arguments: { mode } });
    await call(...Array.from({ length: 51 }, (_, n) => ({ name: 'depot__book', arguments: { amount: 2000 + n } })));
    await call(peeking('wrong'), peeking('fine'));
    const running = call(peeking('slow'));
    try {
      await eventually(() => expect(server.calls).toHaveLength(3));
      const { page, go, fill, press, sees } = await rig.visit(`${home}/overview`, null);
      const sources = gate();
      await page.route('**/sources?*', (route) => sources.passed.then(() => route.continue()));
      await fill('Member token', rig.toolgate.admin.token);
      await press('Sign in');
      const health = page.getByRole('region', { name: 'Source health' });
      expect(await health.innerText().finally(sources.open)).not.toMatch(/no source yet|not registered/);
      await health.getByText('answering', { exact: true }).waitFor();
      await page.getByRole('link', { name: 'Waiting for approval 51', exact: true }).waitFor();
      await sees('51 waiting');
      const failing = page.getByRole('region', { name: 'Most failing tools' });
      expect(await failing.getByRole('cell').allInnerTexts()).toEqual(['depot/peek', '1', '3']);

      await failing.getByRole('link').click();
      expect(await rows(page).filter({ hasText: 'wrong' }).innerText()).toContain('tool error');
      expect(await rows(page).count()).toBe(1);
      await go('Overview');
      await page.getByText('By outcome').click();
      await page.getByRole('link', { name: 'running 1' }).click();
      expect(await rows(page).innerText()).toMatch(/slow.*running/s);

      await go('Overview');
      const tile = await page.getByRole('link', { name: 'Tool errors 1' }).getAttribute('href');
      const { from, to } = Object.fromEntries(new URLSearchParams(tile!.split('?')[1]));
      expect(Math.round((Date.parse(to!) - Date.parse(from!)) / 3_600_000)).toBe(24);
      expect(await tenant.calls({ from: from!, to: to!, outcome: 'tool_error' })).toHaveLength(1);
    } finally {
      slow.open();
      await running;
    }
  }, 120_000);

  it('finds a call by pasted values and by its minute, exports what it found, and explains a reversed period', async () => {
    const { ask, home, logged, model } = await openHeldCalls(rig.toolgate);
    for (const payment of ['pay_1', 'pay_2']) {
      model.setScript(thenEcho(calling('depot__peek', { payment })));
      await ask({ user: 'ada' });
    }
    const [{ time }] = await logged([{ outcome: 'ok' }, { outcome: 'ok' }]);
    const { page, fill, press, sees } = await rig.visit(`${home}/audit`, rig.toolgate.admin.token, {
      timezoneId: 'UTC',
    });
    await rows(page).nth(1).waitFor();
    await press('More filters');
    const typed = { Argument: ' pay_1 ', User: 'ada ', From: time.slice(0, 16), To: time.slice(0, 16) };
    for (const [label, value] of Object.entries(typed)) await fill(label, value);
    await press('Search');
    await page.getByText('pay_2').waitFor({ state: 'detached' });
    expect(await rows(page).innerText()).toContain('pay_1');

    await press('Export');
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('menuitem', { name: 'Matching calls, as CSV' }).click(),
    ]);
    expect(readFileSync(await download.path(), 'utf8').match(/pay_\d/g)).toEqual(['pay_1']);

    await fill('To', '2001-01-01T00:00');
    await press('Search');
    await sees('“From” is later than “To”');
  }, 120_000);
}
