import type { Charge } from '@toolgate/contracts';
import { LRUCache } from 'lru-cache';
import { NO_CALL } from './entries';
import { bucketOf, startAt, windowOf, type Reading, type Window } from './windows';

/** Of all windows together, which comes to about 10 MB. */
const MAX_MARKS = 50_000;
const MAX_METERS = 10_000;
/** A wrong guess costs more than a read, so a bucket is taken for empty only after this many in a row have been. */
const EMPTY_IN_A_ROW = 16;

/** `empty` counts the buckets that had no entry when they were first read, since the last that had one. */
type Meter = Pick<Window, 'meter' | 'seconds'> & { empty: number };

/** Windows as this process left them, which saves reading them. The insert checks them, so a stale one costs a retry. */
export class RememberedWindows {
  /** By `bucketOf`. A bucket with no windows has been seen, but must be read. */
  private readonly buckets = new LRUCache<string, readonly Window[]>({
    maxSize: MAX_MARKS,
    sizeCalculation: (windows) => windows.reduce((sum, { oldest }) => sum + oldest.length, 4),
  });
  /** By tenant and digest. */
  private readonly meters = new LRUCache<string, Meter>({ max: MAX_METERS });
  /** From this process's clock to the database's, in microseconds. */
  private offset = 0;

  /** What a read would give, if that can be told for every charge. */
  guess(tenant: string, charges: readonly Charge[]): Reading | undefined {
    const now = Math.floor(performance.now() * 1000 + this.offset);
    const windows = new Map<string, Window>();
    for (const charge of charges) {
      const seen = this.buckets.get(bucketOf(charge));
      const window = seen
        ? seen.find((each) => each.charge.window_seconds === charge.window_seconds)
        : this.emptyWindow(tenant, charge, now);
      if (!window || !startAt(window, now)) return undefined;
      windows.set(windowOf(charge), window);
    }
    return { windows, now };
  }

  /** Call it as soon as windows have been read in order to add to them. */
  noteRead(tenant: string, { windows, now }: Reading): void {
    this.offset = now - performance.now() * 1000;
    for (const { charge, meter, seconds, end } of windows.values()) {
      let empty = this.meters.get(tenant + charge.meter)?.empty ?? 0;
      if (!this.buckets.has(bucketOf(charge))) empty = end.time === 0 ? empty + 1 : 0;
      this.meters.set(tenant + charge.meter, { meter, seconds, empty });
      this.buckets.set(bucketOf(charge), []);
    }
  }

  /** Takes windows whose last entries have just been committed. */
  keep(windows: readonly Window[]): void {
    const buckets = new Map<string, Window[]>();
    for (const window of windows) {
      const bucket = bucketOf(window.charge);
      buckets.set(bucket, [...(buckets.get(bucket) ?? []), window]);
    }
    for (const [bucket, ofBucket] of buckets) this.buckets.set(bucket, ofBucket);
  }

  private emptyWindow(tenant: string, charge: Charge, now: number): Window | undefined {
    const known = this.meters.get(tenant + charge.meter);
    if (!known || known.empty < EMPTY_IN_A_ROW) return undefined;
    const { meter, seconds } = known;
    const end = { time: 0, running: 0n, call: NO_CALL };
    return { charge, meter, bucket: charge.bucket, seconds, end, oldest: [{ time: now, before: '0' }] };
  }
}
