import type { Charge } from '@toolgate/contracts';
import { fromUnits, toUnits } from './amount';

/** The totals of limits, for a short sequence of calls that is tried with no database. Times are in milliseconds. */
export class MemoryTotals {
  private readonly entries = new Map<string, { time: number; units: bigint }[]>();

  /** For `Facts.used`. */
  usedAt(time: number): (charge: Charge) => string {
    return ({ meter, bucket, window_seconds }) => {
      const inWindow = (this.entries.get(meter + bucket) ?? []).filter(
        (entry) => entry.time <= time && entry.time > time - window_seconds * 1000,
      );
      return fromUnits(inWindow.reduce((sum, { units }) => sum + units, 0n));
    };
  }

  /** Counts a call that is sent, by the `charges` of its verdict. */
  add(charges: readonly Charge[], time: number): void {
    // Rules that count the same thing share a meter, to which the call is added once.
    for (const { meter, bucket, amount } of new Map(charges.map((charge) => [charge.meter, charge])).values()) {
      const entries = this.entries.get(meter + bucket) ?? [];
      entries.push({ time, units: toUnits(amount) });
      this.entries.set(meter + bucket, entries);
    }
  }
}
