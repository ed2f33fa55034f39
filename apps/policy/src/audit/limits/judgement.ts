import { REDACTED, type CallEvent, type Charge } from '@toolgate/contracts';
import { standing } from '@toolgate/decision';
import { NewEntries } from './entries';
import { usedAt, windowOf, type Reading, type Window } from './windows';

/** An intent, and what it adds to limits, in the order of its `totals`. Each charge's `bucket` is its `bucketId`. */
export interface Bill {
  readonly intent: CallEvent;
  /** Its `callKey`. */
  readonly call: string;
  readonly charges: readonly Charge[];
}

/**
 * What comes of taking some bills in turn. One does not pass if it was decided on a total that is on the other side of
 * an enforced limit by now. Write `entries` in the transaction that logs `intents`.
 */
export class Judgement {
  /** Of each bill that passes, with the totals that it met. */
  readonly intents = new Map<Bill, CallEvent>();
  readonly entries = new NewEntries();

  /** The calls in `known` pass as they are, and add nothing. */
  constructor(
    private readonly reading: Reading,
    bills: readonly Bill[],
    known: readonly string[] = [],
  ) {
    for (const bill of bills) {
      if (known.includes(bill.call)) this.intents.set(bill, bill.intent);
      else this.take(bill);
    }
  }

  /** The windows that were added to, as they are to be remembered once the entries are written. */
  after(): Window[] {
    return [...this.reading.windows.values()].flatMap((window) => {
      const end = this.entries.endOf(window);
      return end ? { ...window, end } : [];
    });
  }

  private take(bill: Bill): void {
    const used = bill.charges.map((charge) => this.usedOf(this.windowFor(charge)));
    const intent = withTotals(bill, used);
    if (!intent) return;
    this.intents.set(bill, intent);
    for (const charge of bill.charges) {
      const window = this.windowFor(charge);
      // Rules that count the same thing share a meter, to which a call is added once.
      if (this.entries.endOf(window)?.call === bill.call) continue;
      const { meter, bucket, seconds, end } = window;
      this.entries.add({ meter, bucket, call: bill.call, amount: charge.amount, time: this.reading.now, seconds }, end);
    }
  }

  private windowFor(charge: Charge): Window {
    return this.reading.windows.get(windowOf(charge)) as Window;
  }

  /** With the bills that have passed so far. */
  private usedOf(window: Window): bigint {
    return usedAt(window, this.reading.now, this.entries.endOf(window));
  }
}

/** Undefined if these totals change what an enforced rule makes of the call. */
function withTotals({ intent, charges }: Bill, used: readonly bigint[]): CallEvent | undefined {
  const assumed = intent.totals ?? [];
  const totals = assumed.map((total, index) => {
    const met = standing(used[index] as bigint, charges[index] as Charge);
    return total.amount === REDACTED ? { ...total, exceeded: met.exceeded } : { ...total, ...met };
  });
  const changed = totals.filter(({ exceeded }, index) => exceeded !== assumed[index]?.exceeded);
  if (changed.some(({ monitored }) => !monitored)) return undefined;
  const monitored = new Set(intent.monitored);
  for (const { rule, exceeded } of changed) {
    if (exceeded) monitored.add(rule);
    else monitored.delete(rule);
  }
  return { ...intent, totals, monitored: monitored.size > 0 ? [...monitored] : undefined };
}
