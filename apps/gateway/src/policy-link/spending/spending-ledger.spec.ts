import { jest } from '@jest/globals';
import type { BudgetGrant, Reservation, SpendingReport } from '@toolgate/contracts';
import { logger } from '../policy-link.fixture';
import { SpendingLedger } from './spending-ledger';

const spender = { tenant: 'acme', key: 'app', user: 'ann' };
const counts = { input_tokens: 7, output_tokens: 3, cache_read_tokens: 0, cache_write_tokens: 0, reasoning_tokens: 0 };
const charge = {
  spender,
  runId: undefined,
  by: { provider: 'main', model: 'small', fallback: false },
  counts,
  cost: 5,
  estimated: false,
};
const grantAll = ({ wanted, spare }: Reservation): BudgetGrant => ({
  wanted: wanted.length,
  spare: spare.rounds,
  stop: null,
});

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

function openLedger() {
  const policyApp = { reports: [] as SpendingReport[], down: false, grant: grantAll };
  const report = async (given: SpendingReport) => {
    policyApp.reports.push(given);
    if (policyApp.down) throw new Error('No answer');
    return given.reservations.map(policyApp.grant);
  };
  const ledger = new SpendingLedger({ report }, { leaseMs: 3000, waitMs: 1000, logger });
  /** Gives the release, or the error, after this much time. */
  async function reserve({ ms = 1, revision = 1, signal = new AbortController().signal } = {}): Promise<any> {
    let outcome: unknown = 'waiting';
    const note = (value: unknown) => (outcome = value);
    ledger.reserve(spender, { tokens: 100, cost: 0 }, revision, signal).then(note, note);
    await jest.advanceTimersByTimeAsync(ms);
    return outcome;
  }
  return {
    ledger,
    policyApp,
    reserve,
    held: () => policyApp.reports.flatMap(({ reservations }) => reservations).at(-1)!.rounds,
  };
}

it('sends a report that had no answer again as it is, and refuses budgeted rounds meanwhile', async () => {
  const { ledger, policyApp, reserve, held } = openLedger();
  policyApp.down = true;
  ledger.charge(charge);
  expect(await reserve()).toMatchObject({ code: 'policy_unavailable' });
  ledger.charge(charge);
  ledger.charge(charge);
  policyApp.down = false;
  await jest.advanceTimersByTimeAsync(5000);
  const [lost, again, next, ...rest] = policyApp.reports;
  expect(again).toBe(lost);
  expect([next, rest, held()]).toMatchObject([
    { sequence: 2, tallies: [{ requests: 2, input_tokens: 14, cost: 10 }] },
    [],
    0,
  ]);
});

it('renews its lease while a round lasts, and stores the charge with the release', async () => {
  const { ledger, policyApp, reserve } = openLedger();
  const release = await reserve({ ms: 3500 });
  expect(policyApp.reports).toHaveLength(4);
  ledger.charge(charge);
  release();
  await jest.advanceTimersByTimeAsync(60_000);
  expect(policyApp.reports.slice(4)).toMatchObject([{ tallies: [{ requests: 1 }], reservations: [{ rounds: 0 }] }]);
});

it('lets a round wait for room until its time is up or its client leaves', async () => {
  const { policyApp, reserve } = openLedger();
  policyApp.grant = () => ({ wanted: 0, spare: 0, stop: { budget: 'cap', spent: false, resets_at: '' } });
  const leaving = new AbortController();
  expect(await reserve({ ms: 500, signal: leaving.signal })).toBe('waiting');
  leaving.abort();
  expect(await reserve({ ms: 1200 })).toMatchObject({ code: 'budget_exceeded' });
  expect(policyApp.reports.at(-1)!.reservations[0]!.wanted).toHaveLength(1);
});

it('reserves ahead for a busy spender, but not across a change of policy, and gives that back', async () => {
  const { ledger, policyApp, reserve, held } = openLedger();
  for (let round = 0; round < 200; round++) (await reserve({ ms: 2 }))();
  expect(policyApp.reports.length).toBeLessThan(30);
  policyApp.grant = () => ({ wanted: 0, spare: 0, stop: { budget: 'cap', spent: true, resets_at: '' } });
  expect(await reserve({ revision: 2 })).toMatchObject({ code: 'budget_exceeded' });

  policyApp.grant = grantAll;
  (await reserve({ revision: 3 }))();
  await jest.advanceTimersByTimeAsync(2000);
  expect(held()).toBe(0);
  for (let round = 0; round < 20; round++) (await reserve({ revision: 3 }))();
  await ledger.close();
  expect(policyApp.reports.at(-1)!.reservations).toMatchObject([{ rounds: 0, spare: { rounds: 0 } }]);
});
