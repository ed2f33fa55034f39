import { openAsking, told } from '../defaults/questions.fixture';
import { form } from '../harness/asking-server';
import type { Rig } from './browser.fixture';

const TRIP = form(
  'A few details, please.',
  {
    'seat.row': { type: 'integer', title: 'Row', description: 'From 1 to 30' },
    cabin: { type: 'string', title: 'Cabin', oneOf: [{ const: 'eco', title: 'Economy' }] },
    extras: { type: 'array', title: 'Extras', items: { type: 'string', enum: ['bag', 'wifi'] } },
    meal: { type: 'boolean', title: 'Meal', default: true },
  },
  ['seat.row', 'cabin'],
);

export function describeQuestions(rig: Rig): void {
  it("shows a source's question as a form in the playground, and its answer in the timeline", async () => {
    const book = async (ask: any) => told((await ask({ trip: TRIP })).trip);
    const { tenant } = await openAsking(rig.toolgate, '2026-07-28', { asking: { book } });
    const { page, press, fill, sees, inspect } = await rig.visit(
      `/console/t/${tenant.name}/playground`,
      rig.toolgate.admin.token,
    );
    await fill('Key', tenant.key);
    await fill('Model', 'scripted');
    await fill('Prompt', 'Book it.');
    await page.getByRole('checkbox', { name: 'depot' }).check();
    await press('Send');

    await page.getByLabel('Row').fill('12');
    await page.getByLabel('Cabin').selectOption('Economy');
    await page.getByRole('checkbox', { name: 'wifi' }).check();
    await inspect('question');
    await press('Answer');
    await sees('accept {"meal":true,"seat.row":12,"cabin":"eco","extras":["wifi"]}');
    await sees('[{"action":"accept"');
  }, 120_000);
}
