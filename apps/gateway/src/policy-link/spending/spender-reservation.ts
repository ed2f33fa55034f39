import {
  newId,
  ToolgateError,
  type Amount,
  type BudgetGrant,
  type Reservation,
  type Spender,
} from '@toolgate/contracts';

/** A spender who starts this many rounds in a window is busy, and reserves as many again in advance. */
const BUSY_ROUNDS = 10;
const WINDOW_MS = 500;

/** A round that may not start yet. */
export interface Waiter {
  readonly ceiling: Amount;
  /** On the monotonic clock. */
  readonly until: number;
  start(held: Amount): void;
  refuse(error: unknown): void;
}

/** How many rounds began in a window of time, and the largest ceiling among them. */
interface Demand extends Amount {
  rounds: number;
}

const noDemand = (): Demand => ({ rounds: 0, tokens: 0, cost: 0 });
const covers = (held: Amount, ceiling: Amount): boolean => held.tokens >= ceiling.tokens && held.cost >= ceiling.cost;

/** What this gateway holds of the budgets for one key and user: rounds under way, rounds that wait, and spare ones. */
export class SpenderReservation {
  readonly waiters = new Set<Waiter>();
  /** Whether the policy app has other figures than these. */
  changed = false;
  private readonly id = newId('rsv');
  private readonly underWay = new Set<Amount>();
  /** Granted in advance. A round that one of them covers starts with no wait. */
  private spare: Amount[] = [];
  private revision = 0;
  private windowStart = performance.now();
  private demand = noDemand();
  private earlierDemand = noDemand();

  constructor(private spender: Spender) {}

  get hasSpare(): boolean {
    return this.spare.length > 0;
  }

  get isEmpty(): boolean {
    return this.underWay.size + this.spare.length + this.waiters.size === 0;
  }

  /** Whether it can be forgotten. It outlasts its rounds by a moment, or nobody who asks in turn would count as busy. */
  get isIdle(): boolean {
    return this.isEmpty && !this.changed && this.recentDemand().rounds === 0;
  }

  /** Reports name the latest request, since one that came after an erasure counts under its user again. */
  noteRequest(spender: Spender): void {
    if ((spender.arrived_at ?? 0) > (this.spender.arrived_at ?? 0)) this.spender = spender;
  }

  /** Starts a round on a spare one, if there is one for its size and the policy has not changed since. */
  startAtOnce(ceiling: Amount, revision: number): Amount | undefined {
    this.turnWindow();
    const { demand } = this;
    demand.rounds++;
    demand.tokens = Math.max(demand.tokens, ceiling.tokens);
    demand.cost = Math.max(demand.cost, ceiling.cost);
    if (revision > this.revision) this.dropSpare();
    this.revision = Math.max(this.revision, revision);

    const held = this.spare.at(-1);
    if (!held || !covers(held, ceiling)) return undefined;
    this.spare.pop();
    this.underWay.add(held);
    return held;
  }

  end(held: Amount): void {
    this.underWay.delete(held);
    this.changed = true;
  }

  /** Its part of a report, and what to do with the answer. A null answer says nothing about what was granted. */
  report(): { reservation: Reservation; apply: (grant: BudgetGrant | null) => void } {
    const { rounds: recent, ...each } = this.recentDemand();
    const target = recent >= BUSY_ROUNDS ? recent : 0;
    this.spare = this.spare.filter((held) => covers(held, each)).slice(0, target);
    const asking = [...this.waiters];
    const { revision } = this;
    const held = { rounds: 0, tokens: 0, cost: 0 };
    for (const { tokens, cost } of [...this.underWay, ...this.spare]) {
      held.rounds++;
      held.tokens += tokens;
      held.cost += cost;
    }
    const spare = { rounds: target - this.spare.length, ...each };
    const reservation = { id: this.id, ...this.spender, ...held, wanted: asking.map(({ ceiling }) => ceiling), spare };
    this.changed = false;

    const apply = (grant: BudgetGrant | null): void => {
      if (!grant) return void (this.changed = true);
      for (const waiter of asking.slice(0, grant.wanted)) {
        if (this.waiters.has(waiter)) this.start(waiter);
        else this.changed = true;
      }
      for (let count = 0; count < grant.spare; count++) this.spare.push({ ...each });
      if (grant.stop || revision !== this.revision) this.dropSpare();
      if (grant.stop) this.stop(asking.slice(grant.wanted), grant.stop);
    };
    return { reservation, apply };
  }

  /** For when the policy app cannot be asked. */
  refuseAll(error: unknown): void {
    for (const waiter of this.waiters) waiter.refuse(error);
    this.dropSpare();
  }

  /** Gives up the spare rounds, and asks for no more. */
  retire(): void {
    [this.demand, this.earlierDemand] = [noDemand(), noDemand()];
    this.dropSpare();
  }

  private dropSpare(): void {
    this.changed ||= this.hasSpare;
    this.spare = [];
  }

  private start(waiter: Waiter): void {
    const held = { ...waiter.ceiling };
    this.underWay.add(held);
    waiter.start(held);
  }

  /** Rounds wait while others hold the rest of a budget, since those will most likely use only part of it. */
  private stop(waiters: readonly Waiter[], { budget, spent, resets_at }: NonNullable<BudgetGrant['stop']>): void {
    const message = spent
      ? `The budget '${budget}' is spent. It starts again at ${resets_at}.`
      : `What is left of the budget '${budget}' is reserved for requests that are under way.`;
    const now = performance.now();
    const refused = waiters.filter(({ until }) => spent || until <= now);
    for (const waiter of refused) waiter.refuse(new ToolgateError('budget_exceeded', message));
  }

  private recentDemand(): Demand {
    this.turnWindow();
    const [now, before] = [this.demand, this.earlierDemand];
    return {
      rounds: Math.max(now.rounds, before.rounds),
      tokens: Math.max(now.tokens, before.tokens),
      cost: Math.max(now.cost, before.cost),
    };
  }

  private turnWindow(): void {
    const age = performance.now() - this.windowStart;
    if (age < WINDOW_MS) return;
    this.earlierDemand = age < 2 * WINDOW_MS ? this.demand : noDemand();
    this.demand = noDemand();
    this.windowStart += age;
  }
}
