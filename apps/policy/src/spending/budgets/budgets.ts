import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { budgetInputSchema, type BudgetInput, type BudgetSpending } from '@toolgate/contracts';
import { matchesPattern } from '@toolgate/decision';
import type { Change } from '../../changes/config-changes';
import { NamedResources, type ResourceKind } from '../../changes/resources/named-resources';
import { ResourceSupport } from '../../changes/resources/resource-support';
import { Prisma } from '../../platform/database/database';
import { lockSpending } from '../spending-lock';
import { addRounds, type Rounds } from './balance';
import { Balances } from './balances';
import { midnightOf, periodOf, today } from './budget-period';
import { USAGE_SUMS } from './counters';
import { addReservations, readReservations } from './reservations';

const MAX_SPENDERS = 100;

export const budgetKind: ResourceKind<BudgetInput, BudgetInput> = {
  kind: 'budget',
  nameField: 'name',
  schema: budgetInputSchema,
  sealedFields: [],
  keptFields: [],
  table: (tx) => tx.budget,
  withStoredSecrets: (input) => input,
  view: ({ keys, per, period, max_tokens, max_usd }) => ({ keys, per, period, max_tokens, max_usd }),
  addresses: () => ({}),
};

@Injectable()
export class Budgets extends NamedResources<BudgetInput, BudgetInput> {
  constructor(support: ResourceSupport) {
    super(budgetKind, support);
  }

  /** What is spent of a budget in its present period. */
  async spending(tenant: string, name: string): Promise<BudgetSpending> {
    const { database } = this.support;
    const budget = { name, ...(await this.require(database, tenant, name)).config };
    const day = today();
    const { start, end } = periodOf(budget, day);
    const sums = await database.$queryRaw<(Rounds & { key: string; user: string })[]>`
      SELECT key, ${Prisma.raw(budget.per === 'user' ? '"user"' : `''::text`)} AS "user", ${USAGE_SUMS} FROM usage
      WHERE tenant = ${tenant} AND day >= ${start}::date AND day < ${end}::date GROUP BY 1, 2`;
    const balances = new Balances(new Map([[tenant, [budget]]]));
    for (const sum of sums) for (const { counted } of balances.of({ tenant, ...sum }, day)) addRounds(counted, sum);
    addReservations(balances, await readReservations(database, [tenant], []), day);
    const data = balances.all.map((balance) => balance.view());
    data.sort((a, b) => b.percent - a.percent || b.cost_usd - a.cost_usd || b.tokens - a.tokens);
    return { from: midnightOf(start), resets_at: midnightOf(end), data: data.slice(0, MAX_SPENDERS) };
  }

  /** A sentence for each entry of `keys` that covers nothing. `issuers` are about to be saved, and count too. */
  async warnings(
    tenant: string,
    budgets: Record<string, BudgetInput>,
    issuers: readonly string[] = [],
  ): Promise<string[]> {
    const entries = Object.entries(budgets).flatMap(([name, { keys }]) =>
      keys.filter((key) => key !== '*').map((key) => [name, key] as const),
    );
    if (entries.length === 0) return [];
    const known = await this.support.database.$queryRaw<{ name: string }[]>`
      SELECT name FROM keys WHERE tenant = ${tenant} UNION SELECT name FROM issuers WHERE tenant = ${tenant}`;
    const names = [...known.map(({ name }) => name), ...issuers];
    return entries
      .filter(([, key]) => !names.some((name) => matchesPattern(key, name)))
      .map(
        ([name, key]) => `In the budget '${name}', '${key}' is the name of no key or issuer, so it limits nothing yet.`,
      );
  }

  /** Counters that no longer count the same usage are dropped, and summed anew when they are needed. */
  protected override async changed(
    { tx, tenant }: Change,
    name: string,
    before: BudgetInput | null,
    after: BudgetInput | null,
  ): Promise<void> {
    const scopeOf = (budget: BudgetInput | null): unknown => budget && [budget.keys, budget.per, budget.period];
    if (isDeepStrictEqual(scopeOf(before), scopeOf(after))) return;
    await lockSpending(tx, [tenant]);
    await tx.budgetCounter.deleteMany({ where: { tenant, budget: name } });
  }
}
