import { invalidField, REDACTED, type Charge, type Period, type Rule, type ToolgateError } from '@toolgate/contracts';
import { fromUnits, hasLimit, meterOf, toUnits } from '@toolgate/decision';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { Transaction } from '../../platform/database/database';
import type { FoldedCall } from '../calls/fold-call';
import { loggedCharge } from './logged-charge';
import { placeBefore, readSendings } from './read-sendings';
import { isUnsent } from './release-unsent';

/** They take about 200 bytes each. */
const MAX_CHARGES = 500_000;
/** The bucket that counts the calls whose charge redaction has hidden. Any other is JSON or empty. */
const UNTOLD = '?';

interface Entry {
  seq: number;
  time: number;
  units: bigint;
  /** The sum of the bucket's earlier entries. */
  before: bigint;
}

/** For a replay: where the limits of draft rules stood at each past call, by the calls that were sent before it. */
export class PastTotals {
  private constructor(private readonly buckets: Map<string, Entry[]>) {}

  /** Stops early once `abandoned` says so. */
  static async read(
    sql: Transaction,
    tenant: string,
    rules: readonly Rule[],
    { from, to }: Period,
    abandoned: () => boolean,
  ): Promise<PastTotals> {
    const limits = rules.filter(hasLimit);
    const buckets = new Map<string, Entry[]>();
    if (limits.length === 0) return new PastTotals(buckets);
    const longest = Math.max(...limits.map(({ limit }) => limit.window_seconds)) * 1000;
    const start = from ? await placeBefore(sql, tenant, Date.parse(from) - longest) : 0;
    const meters = new Map(limits.map((rule) => [meterOf(rule), rule]));
    const byCall = new Map<string, Entry[]>();
    let count = 0;

    for await (const { events } of readSendings(sql, tenant, start)) {
      for (const event of events) {
        if (isUnsent(event)) for (const entry of byCall.get(event.call_id) ?? []) entry.units = 0n;
        const time = Date.parse(event.time);
        if (event.type !== 'call' || byCall.has(event.call_id) || (to && time > Date.parse(to))) continue;
        const entries = [...meters.values()].flatMap((rule) => {
          const { charge, readsMask } = loggedCharge(rule, event);
          if (readsMask) return append(buckets, { meter: meterOf(rule), bucket: UNTOLD, amount: '1' }, event.seq, time);
          return charge ? append(buckets, charge, event.seq, time) : [];
        });
        if (entries.length > 0) byCall.set(event.call_id, entries);
        if ((count += entries.length) > MAX_CHARGES) throw tooMany();
        await yieldTurn();
      }
      if (abandoned()) break;
    }
    for (const entries of buckets.values()) entries.reduce((sum, entry) => (entry.before = sum) + entry.units, 0n);
    return new PastTotals(buckets);
  }

  /**
   * For `Facts.used`. The total that was kept with the call comes first, since it is exactly what was judged.
   * `onUnknown` is told of a window with a call whose charge redaction has hidden.
   */
  usedBy({ judged }: FoldedCall, onUnknown: () => void): (charge: Charge) => string {
    return ({ meter, bucket, window_seconds }) => {
      const kept = judged.totals.find((total) => total.meter === meter && total.window_seconds === window_seconds);
      if (kept && kept.used !== REDACTED) return kept.used;
      const opens = Date.parse(judged.time) - window_seconds * 1000;
      if (this.sum(meter + UNTOLD, opens, judged.seq) > 0n) onUnknown();
      return fromUnits(this.sum(meter + bucket, opens, judged.seq));
    };
  }

  private sum(bucket: string, afterTime: number, beforeSeq: number): bigint {
    const entries = this.buckets.get(bucket) ?? [];
    const first = entries[countWhile(entries, ({ time }) => time <= afterTime)];
    const last = entries[countWhile(entries, ({ seq }) => seq < beforeSeq) - 1];
    return first && last && first.seq <= last.seq ? last.before + last.units - first.before : 0n;
  }
}

function append(
  buckets: Map<string, Entry[]>,
  { meter, bucket, amount }: Pick<Charge, 'meter' | 'bucket' | 'amount'>,
  seq: number,
  time: number,
): Entry {
  const entries = buckets.get(meter + bucket) ?? [];
  const entry = { seq, time: Math.max(time, entries.at(-1)?.time ?? 0), units: toUnits(amount), before: 0n };
  entries.push(entry);
  buckets.set(meter + bucket, entries);
  return entry;
}

/** A binary search for the number of entries at the start that pass the test. */
function countWhile(entries: readonly Entry[], test: (entry: Entry) => boolean): number {
  let [low, high] = [0, entries.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(entries[middle] as Entry)) low = middle + 1;
    else high = middle;
  }
  return low;
}

function tooMany(): ToolgateError {
  return invalidField(
    'from',
    `the limits count more than ${MAX_CHARGES} calls in this period and the window before it`,
  );
}
