import { NANOS_PER_USD, type Amount, type BudgetPolicy } from '@toolgate/contracts';
import type { BudgetPeriod } from './budget-period';

/** The most that lost rounds are charged beyond the usual size, as a share of the budget. */
const LOST_MARGIN = 0.05;
/** Spare rounds are granted only while all that is held stays within this share of what is left. */
const SPARE_SHARE = 0.1;

export interface Rounds extends Amount {
  rounds: number;
}

const none = (): Rounds => ({ rounds: 0, tokens: 0, cost: 0 });

export function addRounds(sum: Rounds, more: Rounds): void {
  sum.rounds += more.rounds;
  sum.tokens += more.tokens;
  sum.cost += more.cost;
}

/** One budget in one period, for the tenant or for one key or user. */
export class Balance {
  /** What providers have answered. */
  readonly counted = none();
  /** The ceilings of the rounds that are under way. */
  readonly held = none();
  /** The ceilings of the rounds that were under way on a gateway that has gone silent. */
  readonly lost = none();
  /** The percentage of which webhooks were last told. */
  announced = 0;
  private readonly limits: [keyof Amount, number][] = [];

  /** `subject` is the key or the user, or empty. */
  constructor(
    readonly tenant: string,
    readonly budget: BudgetPolicy,
    readonly period: BudgetPeriod,
    readonly subject: string,
  ) {
    if (budget.max_tokens !== null) this.limits.push(['tokens', budget.max_tokens]);
    if (budget.max_usd !== null) this.limits.push(['cost', Math.round(budget.max_usd * NANOS_PER_USD)]);
  }

  get isSpent(): boolean {
    return this.limits.some(([measure, max]) => this.spent(measure) >= max);
  }

  /** Whether one more round may start. Its own size does not count, so the budget is passed by at most that round. */
  get hasRoom(): boolean {
    // What lost rounds cost is not known until some round has been counted, so until then rounds go one at a time.
    if (this.lost.rounds > 0 && this.counted.rounds === 0 && this.held.rounds > 0) return false;
    return this.limits.every(([measure, max]) => this.spent(measure) + this.held[measure] < max);
  }

  /** Of the limit that is nearer, rounded down. */
  get percent(): number {
    return Math.max(
      ...this.limits.map(([measure, max]) => (max > 0 ? Math.floor((100 * this.spent(measure)) / max) : 100)),
    );
  }

  /** How many rounds of this size may be granted in advance. */
  spareRounds(each: Amount): number {
    if (!this.hasRoom || this.counted.rounds === 0) return 0;
    const fitting = this.limits.map(([measure, max]) => {
      const room = SPARE_SHARE * (max - this.spent(measure)) - this.held[measure];
      return room > 0 ? Math.floor(room / each[measure]) : 0;
    });
    return Math.min(...fitting);
  }

  /** A lost round is most likely far below its ceiling, so it counts as up to twice the mean of the others. */
  spent(measure: keyof Amount): number {
    const { counted, lost } = this;
    const usual = counted.rounds > 0 ? (lost.rounds * counted[measure]) / counted.rounds : 0;
    const max = this.limits.find(([limited]) => limited === measure)?.[1] ?? 0;
    return counted[measure] + Math.ceil(Math.min(lost[measure], usual + Math.min(usual, LOST_MARGIN * max)));
  }

  /** As the API and webhooks show it. */
  view(): { key: string | null; user: string | null; tokens: number; cost_usd: number; percent: number } {
    const { per } = this.budget;
    return {
      key: per === 'key' ? this.subject : null,
      user: (per === 'user' && this.subject) || null,
      tokens: this.spent('tokens'),
      cost_usd: this.spent('cost') / NANOS_PER_USD,
      percent: this.percent,
    };
  }
}
