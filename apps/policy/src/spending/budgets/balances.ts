import type { BudgetGrant, BudgetPolicy, Reservation, Spender } from '@toolgate/contracts';
import { matchesAnyPattern } from '@toolgate/decision';
import { addRounds, Balance } from './balance';
import { midnightOf, periodOf } from './budget-period';

const nameOf = (...parts: string[]): string => parts.join('\0');

/** The balances that one transaction works on. */
export class Balances {
  private readonly byName = new Map<string, Balance>();

  /** `budgets` are by tenant. */
  constructor(private readonly budgets: ReadonlyMap<string, readonly BudgetPolicy[]>) {}

  get all(): Balance[] {
    return [...this.byName.values()];
  }

  /** Those that count what a spender uses on this day. One that is not there yet is added, unless `onlyKnown`. */
  of({ tenant, key, user }: Spender, day: string, onlyKnown = false): Balance[] {
    return (this.budgets.get(tenant) ?? []).flatMap((budget) => {
      if (!matchesAnyPattern(budget.keys, key)) return [];
      const [period, subject] = [periodOf(budget, day), { tenant: '', key, user }[budget.per]];
      const name = nameOf(tenant, budget.name, period.start, subject);
      if (!onlyKnown && !this.byName.has(name)) this.byName.set(name, new Balance(tenant, budget, period, subject));
      return this.byName.get(name) ?? [];
    });
  }

  /** Grants what all of the spender's budgets have room for, and adds it to the reservation and to what they hold. */
  grant(reservation: Reservation, day: string): BudgetGrant {
    const balances = this.of(reservation, day);
    const hold = (rounds: number, { tokens, cost }: Reservation['wanted'][number]): void => {
      const more = { rounds, tokens: rounds * tokens, cost: rounds * cost };
      for (const sum of [reservation, ...balances.map(({ held }) => held)]) addRounds(sum, more);
    };

    let wanted = 0;
    for (const ceiling of reservation.wanted) {
      if (!balances.every(({ hasRoom }) => hasRoom)) break;
      hold(1, ceiling);
      wanted++;
    }
    const spare = Math.min(
      reservation.spare.rounds,
      ...balances.map((balance) => balance.spareRounds(reservation.spare)),
    );
    hold(spare, reservation.spare);

    const full = balances.find(({ isSpent }) => isSpent) ?? balances.find(({ hasRoom }) => !hasRoom);
    const stop = full
      ? { budget: full.budget.name, spent: full.isSpent, resets_at: midnightOf(full.period.end) }
      : null;
    return { wanted, spare, stop };
  }
}
