import { ToolgateError, type CallEvent, type Charge } from '@toolgate/contracts';
import { fromUnits, standing, toUnits } from '@toolgate/decision';
import { column } from '../../platform/database/column';
import type { Transaction } from '../../platform/database/database';
import { PREPARED } from '../../platform/database/statement-name';
import { LAST_ENTRY, NewEntries, type End } from './entries';

/** A charge in the form that is stored: `bucket` is its `bucketId`. `call` is the call's ref, if it is to be counted. */
export type Posting = Charge & { readonly call: string | null };

/** An intent, and what it adds to limits, in the order of its `totals`. */
export interface Bill {
  readonly intent: CallEvent;
  readonly postings: readonly Posting[];
}

export interface Charged {
  /** Of each bill that passed, the intent with the totals that it met. */
  readonly intents: ReadonlyMap<Bill, CallEvent>;
  readonly entries: NewEntries;
}

interface Window extends End {
  meter: number;
  seconds: number;
  /** In microseconds since 1970. */
  now: number;
  /** The running sum before the window's first entry. Null if the window is empty. */
  opening: string | null;
  /** Whether the call was counted by an earlier try of its commit, or is known never to have left. */
  known: boolean;
}

/** The windows that some charges fall in, as they stood at one moment. */
export class Windows {
  private constructor(private readonly windows: Map<Posting, Window>) {}

  /** Takes a few look-ups in an index for each charge, however many calls its window holds. */
  static async read(sql: Transaction, tenant: string, postings: readonly Posting[]): Promise<Windows> {
    const of = (field: keyof Posting): (string | number | null)[] => postings.map((posting) => posting[field]);
    const rows = await sql.$queryRaw<Window[]>`${PREPARED}
      SELECT m.id AS meter, m.window_seconds AS seconds, now::float8, last_time, last_running,
        (SELECT (running - amount)::text FROM limit_entries
          WHERE meter = m.id AND bucket = c.bucket AND time > now - c.seconds * 1000000 ORDER BY time LIMIT 1) AS opening,
        EXISTS (SELECT FROM limit_entries WHERE call = c.call AND meter + 0 = m.id OFFSET 0)
          OR EXISTS (SELECT FROM unsent_calls WHERE call = c.call OFFSET 0) AS known
      FROM unnest(${column('text', of('meter'))}, ${column('uuid', of('bucket'))}, ${column('bigint', of('window_seconds'))},
          ${column('uuid', of('call'))}) WITH ORDINALITY c (digest, bucket, seconds, call, n)
        CROSS JOIN (SELECT (extract(epoch FROM statement_timestamp()) * 1000000)::bigint AS now) clock
        JOIN LATERAL (
          SELECT id, window_seconds FROM limit_meters WHERE tenant = ${tenant} AND digest = c.digest AND revision IS NOT NULL
          ORDER BY revision DESC LIMIT 1) m ON true
        ${LAST_ENTRY}
      ORDER BY n`;
    if (rows.length < postings.length) {
      throw new ToolgateError('policy_unavailable', "The tenant's limits have changed. Try again shortly.");
    }
    return new Windows(new Map(postings.map((posting, index) => [posting, rows[index] as Window])));
  }

  /** The sum of the calls in a charge's window, with `entries` that are yet to be written. */
  used(posting: Posting, entries?: NewEntries): string {
    const { meter, opening, last_running } = this.windowOf(posting);
    const stored = opening === null ? 0n : toUnits(last_running as string) - toUnits(opening);
    return fromUnits(stored + (entries?.addedTo({ meter, bucket: posting.bucket }) ?? 0n));
  }

  /**
   * Takes bills in turn. One is left out if it was decided on a total that is on the other side of an enforced limit
   * by now.
   */
  charge(bills: readonly Bill[]): Charged {
    const intents = new Map<Bill, CallEvent>();
    const entries = new NewEntries();
    for (const bill of bills) {
      const intent = this.add(bill, entries);
      if (intent) intents.set(bill, intent);
    }
    return { intents, entries };
  }

  private add({ intent, postings }: Bill, entries: NewEntries): CallEvent | undefined {
    if (postings.some((posting) => this.windowOf(posting).known)) return intent;
    const assumed = intent.totals ?? [];
    const totals = assumed.map((total, index) => ({
      ...total,
      ...standing(this.used(postings[index] as Posting, entries), total),
    }));
    const changed = totals.filter(({ exceeded }, index) => exceeded !== assumed[index]?.exceeded);
    if (changed.some(({ monitored }) => !monitored)) return undefined;

    // Rules that count the same thing share a meter, to which the call is added once.
    for (const posting of new Map(postings.map((each) => [each.meter, each])).values()) {
      const window = this.windowOf(posting);
      const { meter, seconds, now: time } = window;
      entries.add(
        { meter, bucket: posting.bucket, call: posting.call as string, amount: posting.amount, time, seconds },
        window,
      );
    }
    const monitored = new Set(intent.monitored);
    for (const { rule, exceeded } of changed) {
      if (exceeded) monitored.add(rule);
      else monitored.delete(rule);
    }
    return { ...intent, totals, monitored: monitored.size > 0 ? [...monitored] : undefined };
  }

  private windowOf(posting: Posting): Window {
    return this.windows.get(posting) as Window;
  }
}
