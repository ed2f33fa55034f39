import { REDACTED, type CallEvent, type Charge } from '@toolgate/contracts';
import { standing, toUnits } from '@toolgate/decision';
import { Prisma } from '../../platform/database/database';
import { NewEntries } from './entries';
import { bucketOf, stillAs, windowOf, type Window, type Windows } from './windows';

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
  /** By `bucketOf`, in units. */
  private readonly added = new Map<string, bigint>();

  /** The calls in `known` pass as they are, and add nothing. */
  constructor(
    private readonly windows: Windows,
    bills: readonly Bill[],
    known: readonly string[] = [],
  ) {
    for (const bill of bills) {
      if (known.includes(bill.call)) this.intents.set(bill, bill.intent);
      else this.take(bill);
    }
  }

  /** The condition on which the entries may be written. It is met already unless a window was only remembered. */
  holds(tenant: string): Prisma.Sql {
    const windows = [...this.windows.values()];
    if (windows.every(({ now }) => now !== null)) return Prisma.sql`true`;
    return stillAs(
      tenant,
      windows,
      Array.from(this.intents.keys(), ({ call }) => call),
    );
  }

  /** The windows as they are to be remembered, once the entries are written. */
  after(): Window[] {
    return Array.from(this.windows.values(), (window) => {
      const added = this.addedTo(window.charge);
      return { ...window, used: window.used + added, end: { time: 0, running: window.end.running + added }, now: null };
    });
  }

  private take(bill: Bill): void {
    const used = bill.charges.map((charge) => this.windowFor(charge).used + this.addedTo(charge));
    const intent = withTotals(bill, used);
    if (!intent) return;
    this.intents.set(bill, intent);
    // Rules that count the same thing share a meter, to which a call is added once.
    for (const charge of new Map(bill.charges.map((each) => [each.meter, each])).values()) {
      const { meter, seconds, now: time, end } = this.windowFor(charge);
      const { bucket, amount } = charge;
      this.entries.add({ meter, bucket, call: bill.call, amount, time, seconds }, end);
      this.added.set(bucketOf(charge), this.addedTo(charge) + toUnits(amount));
    }
  }

  private windowFor(charge: Charge): Window {
    return this.windows.get(windowOf(charge)) as Window;
  }

  private addedTo(charge: Charge): bigint {
    return this.added.get(bucketOf(charge)) ?? 0n;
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
