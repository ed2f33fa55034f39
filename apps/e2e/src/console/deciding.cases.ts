import { describeWithServices } from '@toolgate/testing';
import { gate } from '../harness/scene';
import { sharedToolgate } from '../harness/shared';
import type { Rig } from './browser.fixture';
import { buttonIn, cardOf, openHeldCalls, poll, TIME } from './held-calls.fixture';

export function describeDeciding(rig: Rig): void {
  it('moves no button when a call arrives or is decided', async () => {
    const { hold, home, member } = await openHeldCalls(rig.toolgate);
    await hold(2000);
    await hold(3000);
    const tall = { viewport: { width: 1280, height: 1200 } };
    const { page, press, sees } = await rig.visit(`${home}/approvals`, (await member('ann')).token, tall);
    const below = buttonIn(cardOf(page, 2000), 'Approve');
    await below.waitFor();
    await page.evaluate('document.fonts.ready.then(() => {})');
    const place = await below.boundingBox();
    await hold(99000);
    await poll(page);
    await sees('Show new calls');

    await buttonIn(cardOf(page, 3000), 'Approve').click();
    await cardOf(page, 3000).getByText('Approved by ann').waitFor();
    await sees('2 waiting');
    expect([await below.boundingBox(), await cardOf(page, 99000).count()]).toEqual([place, 0]);
    await press('Show new calls');
    await cardOf(page, 99000).waitFor();
    expect(await page.getByRole('article').count()).toBe(2);
  }, 120_000);

  it("shows on each card what others did, and what became of one's own vote when its reply is lost", async () => {
    const { hold, home, member, tenant } = await openHeldCalls(rig.toolgate);
    const [rejected, expired, unused] = [await hold(2000), await hold(3000), await hold(4000)];
    await hold(5000);
    const { page, refused } = await rig.visit(`${home}/approvals`, (await member('ann')).token);
    const says = (amount: number, text: string) =>
      cardOf(page, amount)
        .filter({ hasText: RegExp(text) })
        .waitFor();
    await cardOf(page, 2000).waitFor();

    const bob = await member('bob');
    await rejected.vote(false, 'No receipt', bob);
    await unused.vote(true, 'Receipt seen', bob);
    await Promise.all([expired.expire(), unused.expire()]);
    await poll(page);
    await says(2000, `Rejected by bob-${tenant.name} on ${TIME}: No receipt`);
    await says(3000, `Expired on ${TIME}. The run was withdrawn.`);
    await says(4000, `Approved by bob-${tenant.name} on ${TIME}: Receipt seen\\s*Expired on ${TIME}. The run was`);
    expect(await buttonIn(page, 'Approve').count()).toBe(1);

    let arrives = false;
    await page.route('**/decision', async (route) => {
      if (arrives) await route.fetch();
      await route.fulfill({ status: 502 });
    });
    await refused(502, async () => {
      await buttonIn(page, 'Approve').click();
      await says(5000, 'Your approval was not recorded. The server answered 502');
      arrives = true;
      await buttonIn(page, 'Approve').click();
      await says(5000, 'Approved by ann');
      await page.getByText('Your approval').waitFor({ state: 'detached' });
    });
  }, 120_000);

  describeWithServices('in a cluster', () => {
    it('tells each of two approvers who race on one call what happened', async () => {
      const cluster = await sharedToolgate('clustered');
      const { hold, home, member, tenant, server } = await openHeldCalls(cluster);
      const held = await hold(4200);
      const pressed = [gate(), gate()];
      const racers = await Promise.all(
        [
          { name: 'ann', button: 'Approve', path: 'approvals', vote: 'approval' },
          { name: 'bob', button: 'Reject', path: `approvals/${held.id}`, vote: 'rejection' },
        ].map(async (racer, index) => {
          const visit = await rig.visit('/healthz', null);
          await visit.page.goto(`${cluster.admin.url}${home}/${racer.path}`);
          await visit.fill('Member token', (await member(racer.name)).token);
          await visit.press('Sign in');
          // Neither vote leaves until both buttons are pressed.
          await visit.page.route('**/decision', async (route) => {
            pressed[index]!.open();
            await Promise.all(pressed.map(({ passed }) => passed));
            await route.continue();
          });
          await visit.fill('Reason', `Says ${racer.name}`);
          return { ...racer, ...visit };
        }),
      );
      await Promise.all(
        racers.map(({ refused, press, page, sees, button, name, vote }) =>
          refused(409, async () => {
            await press(button);
            await sees(/(Approved|Rejected) by/);
            const { approver, reason } = await cluster.admin.get(`${tenant.path}/approvals/${held.id}`);
            await sees(RegExp(`by ${approver} on ${TIME}: ${reason}`));
            if (!approver.startsWith(name)) await sees(`Your ${vote} was not recorded.`);
            expect(await page.getByRole('article').getByRole('button').count()).toBe(0);
          }),
        ),
      );

      const { status, votes } = await cluster.admin.get(`${tenant.path}/approvals/${held.id}`);
      await held.resume();
      expect([votes.length, server.calls.length]).toEqual([1, status === 'approved' ? 1 : 0]);
      // The note outlasts later changes to the page.
      await hold(7000);
      const notes = racers.map(async ({ page, sees }) => {
        await poll(page);
        await sees('1 waiting');
        return page.getByText('was not recorded').count();
      });
      expect(await Promise.all(notes)).toEqual(status === 'approved' ? [0, 1] : [1, 0]);
    }, 240_000);
  });

  it('suits a phone, and leads the next member away from a page that is not theirs', async () => {
    const { hold, home, member } = await openHeldCalls(rig.toolgate);
    await hold(2000);
    const phone = { viewport: { width: 360, height: 740 } };
    const { page, press, fill } = await rig.visit(`${home}/playground`, (await member('op', 'operator')).token, phone);
    // A toast slides in and soon leaves, so it is the place where toasts stand that is measured.
    const toasts = page.locator('.mantine-Notifications-root[data-position=top-center]');
    const top = await toasts.evaluate((element) => element.getBoundingClientRect().top);
    expect(top).toBeGreaterThanOrEqual((await page.getByRole('banner').boundingBox())!.height);

    await press('Sign out');
    await fill('Member token', (await member('ann')).token);
    await press('Sign in');
    for (const name of ['Approve', 'Reject']) {
      expect((await buttonIn(page, name).boundingBox())!.height).toBeGreaterThanOrEqual(44);
    }
  }, 120_000);
}
