import { Injectable } from '@nestjs/common';
import type { BudgetGrant, BudgetPolicy, Spender, SpendingPort, SpendingReport } from '@toolgate/contracts';
import { ErasureMarks } from '../audit/erasure/erasure-marks';
import { Database, type Transaction } from '../platform/database/database';
import { inSeconds } from '../platform/database/database-clock';
import { PREPARED } from '../platform/database/statement-name';
import { Webhooks } from '../webhooks/webhooks';
import { addRounds, type Balance } from './budgets/balance';
import { Balances } from './budgets/balances';
import { midnightOf, today } from './budgets/budget-period';
import { readCounters, writeCounters } from './budgets/counters';
import { addReservations, readReservations, writeReservations } from './budgets/reservations';
import { lockSpending } from './spending-lock';
import { addUsage } from './usage/add-usage';

const THRESHOLDS = [
  [80, 'budget.warning'],
  [100, 'budget.exceeded'],
] as const;

/** Applies gateways' reports. The number of statements does not grow with the tenants or rounds that one covers. */
@Injectable()
export class SpendingReports implements SpendingPort {
  constructor(
    private readonly database: Database,
    private readonly webhooks: Webhooks,
    private readonly marks: ErasureMarks,
  ) {}

  report: SpendingPort['report'] = (report) =>
    this.database.$transaction(async (tx) => {
      const named = [...new Set([...report.tallies, ...report.reservations].map(({ tenant }) => tenant))];
      await lockSpending(tx, named);
      if (!(await advance(tx, report))) return null;

      const budgets = await budgetsOf(tx, named);
      const isLive = ({ tenant }: { tenant: string }): boolean => budgets.has(tenant);
      const day = today();
      const erased = await this.marks.covered<Spender>(tx, [...report.tallies, ...report.reservations]);
      // Copies, since a grant adds to them, and an embedded gateway may send the same report again.
      const copy = <T extends Spender>(given: T): T => ({ ...given, user: erased.has(given) ? '' : given.user });
      const [tallies, reservations] = [report.tallies.map(copy), report.reservations.map(copy)];
      // Before the usage is added, or a counter that is summed anew would have it twice.
      const grants = await this.applyBudgets(tx, new Balances(budgets), { ...report, tallies, reservations }, day);
      await addUsage(tx, tallies.filter(isLive), report.rounds.filter(isLive));
      await writeReservations(tx, report.gateway, reservations.filter(isLive), day);
      return grants;
    });

  private async applyBudgets(
    tx: Transaction,
    balances: Balances,
    { tallies, reservations }: SpendingReport,
    day: string,
  ): Promise<BudgetGrant[]> {
    const charges = tallies.map((tally) => ({ tally, to: balances.of(tally, tally.day) }));
    const holds = reservations.map((reservation) => ({ reservation, of: balances.of(reservation, day) }));
    const { all } = balances;
    if (all.length > 0) {
      const changed = new Set(await readCounters(tx, all));
      const others = await readReservations(
        tx,
        [...new Set(all.map(({ tenant }) => tenant))],
        reservations.map(({ id }) => id),
      );
      addReservations(balances, others, day);
      for (const { reservation, of } of holds) for (const { held } of of) addRounds(held, reservation);
      for (const { tally, to } of charges) {
        const used = { rounds: tally.requests, tokens: tally.input_tokens + tally.output_tokens, cost: tally.cost };
        for (const balance of to) addRounds(balance.counted, used);
        for (const balance of to) changed.add(balance);
      }
      for (const balance of all) if (await this.announce(tx, balance)) changed.add(balance);
      await writeCounters(tx, changed);
    }
    return reservations.map((reservation) => balances.grant(reservation, day));
  }

  /** Tells webhooks of each threshold that was passed. A raised limit can be passed anew. Gives whether anything changed. */
  private async announce(tx: Transaction, balance: Balance): Promise<boolean> {
    const { tenant, budget, period, announced } = balance;
    const { percent, ...spent } = balance.view();
    const passed = THRESHOLDS.filter(([threshold]) => percent >= threshold);
    for (const [threshold, type] of passed.filter(([threshold]) => threshold > announced)) {
      const { name, max_tokens, max_usd } = budget;
      const times = { from: midnightOf(period.start), resets_at: midnightOf(period.end) };
      await this.webhooks.emit(tx, tenant, type, {
        budget: name,
        percent: threshold,
        ...spent,
        max_tokens,
        max_usd,
        ...times,
      });
    }
    balance.announced = passed.at(-1)?.[0] ?? 0;
    return balance.announced !== announced;
  }
}

/** Notes the report and renews its gateway's lease. False if it was applied before. */
async function advance(tx: Transaction, { gateway, sequence, lease_ms }: SpendingReport): Promise<boolean> {
  const written = await tx.$executeRaw`${PREPARED}
    INSERT INTO reporters (id, sequence, expires_at) VALUES (${gateway}, ${sequence}::float8, ${inSeconds(lease_ms / 1000)})
    ON CONFLICT (id) DO UPDATE SET sequence = excluded.sequence, expires_at = excluded.expires_at
    WHERE reporters.sequence < excluded.sequence`;
  return written > 0;
}

/** By tenant. A deleted tenant has no entry. */
async function budgetsOf(tx: Transaction, tenants: readonly string[]): Promise<Map<string, BudgetPolicy[]>> {
  const rows = await tx.$queryRaw<{ name: string; budgets: BudgetPolicy[] | null }[]>`${PREPARED}
    SELECT name, (SELECT jsonb_agg(settings || jsonb_build_object('name', name) ORDER BY name) FROM budgets WHERE tenant = tenants.name) AS budgets
    FROM tenants WHERE name = ANY (${tenants}::text[]) AND deleted_at IS NULL`;
  return new Map(rows.map(({ name, budgets }) => [name, budgets ?? []]));
}
