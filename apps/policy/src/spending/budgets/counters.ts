import { matchesAnyPattern } from '@toolgate/decision';
import { Prisma, type Transaction } from '../../platform/database/database';
import { addRounds, type Balance, type Rounds } from './balance';

/* A counter saves summing a period's usage for every round. The caller holds `lockSpending`. */

export const USAGE_SUMS = Prisma.sql`sum(requests)::float8 AS rounds, sum(input_tokens + output_tokens)::float8 AS tokens, sum(cost) AS cost`;

function places(balances: readonly Balance[]): Prisma.Sql {
  const rows = balances.map(({ tenant, budget, period, subject }, at) => ({
    at,
    tenant,
    budget: budget.name,
    per: budget.per,
    ...period,
    subject,
  }));
  return Prisma.sql`json_to_recordset(${JSON.stringify(rows)}::json)
    AS place(at int, tenant text, budget text, per text, start date, "end" date, subject text)`;
}

/**
 * Fills in what each balance has counted. One that has no counter is summed from the usage, so a new budget counts all
 * of its period. Gives those.
 */
export async function readCounters(tx: Transaction, balances: readonly Balance[]): Promise<Balance[]> {
  const counters = await tx.$queryRaw<(Rounds & { at: number; announced: number })[]>`
    SELECT at, requests AS rounds, tokens, cost, announced
    FROM ${places(balances)} JOIN budget_counters USING (tenant, budget, start, subject)`;
  const missing = new Set(balances);
  for (const counter of counters) {
    const balance = balances[counter.at] as Balance;
    addRounds(balance.counted, counter);
    balance.announced = counter.announced;
    missing.delete(balance);
  }

  const fresh = [...missing];
  if (fresh.length === 0) return fresh;
  const inPeriod = Prisma.sql`tenant = place.tenant AND day >= place.start AND day < place."end"`;
  const sums = await tx.$queryRaw<(Rounds & { at: number; key: string })[]>`
    SELECT at, key, ${USAGE_SUMS} FROM ${places(fresh)}, LATERAL (
      SELECT * FROM usage WHERE per = 'user' AND ${inPeriod} AND "user" = subject UNION ALL
      SELECT * FROM usage WHERE per <> 'user' AND ${inPeriod} AND (per = 'tenant' OR key = subject)) used
    GROUP BY at, key`;
  for (const sum of sums) {
    const { budget, counted } = fresh[sum.at] as Balance;
    if (matchesAnyPattern(budget.keys, sum.key)) addRounds(counted, sum);
  }
  return fresh;
}

export async function writeCounters(tx: Transaction, balances: Iterable<Balance>): Promise<void> {
  const rows = Array.from(balances, ({ tenant, budget, period, subject, counted: { rounds, ...used }, announced }) => ({
    tenant,
    budget: budget.name,
    start: period.start,
    subject,
    requests: rounds,
    ...used,
    announced,
  }));
  if (rows.length === 0) return;
  await tx.$executeRaw`
    INSERT INTO budget_counters SELECT * FROM json_populate_recordset(NULL::budget_counters, ${JSON.stringify(rows)}::json)
    ON CONFLICT (tenant, budget, start, subject) DO UPDATE
    SET requests = excluded.requests, tokens = excluded.tokens, cost = excluded.cost, announced = excluded.announced`;
}
