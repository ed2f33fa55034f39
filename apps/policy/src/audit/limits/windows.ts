import { REDACTED, ToolgateError, type CallEvent, type Charge } from '@toolgate/contracts';
import { fromUnits, standing, toUnits } from '@toolgate/decision';
import { column } from '../../platform/database/column';
import type { Statements } from '../../platform/database/database';
import { PREPARED } from '../../platform/database/statement-name';
import { LAST_ENTRY, NewEntries, type End } from './entries';

/** An intent, and what it adds to limits, in the order of its `totals`. Each charge's `bucket` is its `bucketId`. */
export interface Bill {
  readonly intent: CallEvent;
  /** Its `callKey`. */
  readonly call: string;
  readonly charges: readonly Charge[];
}

/** One window as the database has it. `seconds` is how long its meter keeps an entry, and `now` is in microseconds. */
interface Window extends End {
  meter: number;
  seconds: number;
  now: number;
  used: string;
}

/** What passing some bills comes to. Write `entries` in the transaction that logs `intents`. */
export interface Judgement {
  /** Of each bill that passes, with the totals that it met. */
  readonly intents: ReadonlyMap<Bill, CallEvent>;
  readonly entries: NewEntries;
}

const bucketOf = ({ meter, bucket }: Charge): string => meter + bucket;
const windowOf = (charge: Charge): string => bucketOf(charge) + charge.window_seconds;

/** Rules that count the same thing share a meter, to which a call is added once. */
const entriesOf = ({ charges }: Bill): Charge[] => [...new Map(charges.map((each) => [each.meter, each])).values()];

/** The sum of the calls in each charge's window. */
export async function readWindows(sql: Statements, tenant: string, charges: readonly Charge[]): Promise<string[]> {
  const { windowFor } = await read(sql, tenant, charges, []);
  return charges.map((charge) => fromUnits(toUnits(windowFor(charge).used)));
}

/**
 * Takes bills in turn. One does not pass if it was decided on a total that is on the other side of an enforced limit by
 * now. The caller holds `lockCalls`.
 */
export async function judgeBills(tx: Statements, tenant: string, bills: readonly Bill[]): Promise<Judgement> {
  const { windowFor, known } = await read(
    tx,
    tenant,
    bills.flatMap(({ charges }) => charges),
    bills.map(({ call }) => call),
  );
  const [intents, entries, added] = [new Map<Bill, CallEvent>(), new NewEntries(), new Map<string, bigint>()];
  const used = (charge: Charge): string =>
    fromUnits(toUnits(windowFor(charge).used) + (added.get(bucketOf(charge)) ?? 0n));
  for (const bill of bills) {
    const counts = !known.includes(bill.call);
    const intent = counts ? withTotals(bill, bill.charges.map(used)) : bill.intent;
    if (intent) intents.set(bill, intent);
    for (const charge of intent && counts ? entriesOf(bill) : []) {
      const { bucket, amount } = charge;
      const window = windowFor(charge);
      const { meter, seconds, now: time } = window;
      entries.add({ meter, bucket, call: bill.call, amount, time, seconds }, window);
      added.set(bucketOf(charge), (added.get(bucketOf(charge)) ?? 0n) + toUnits(amount));
    }
  }
  return { intents, entries };
}

/** Undefined if these totals change what an enforced rule makes of the call. */
function withTotals({ intent, charges }: Bill, used: readonly string[]): CallEvent | undefined {
  const assumed = intent.totals ?? [];
  const totals = assumed.map((total, index) => {
    const met = standing(used[index] as string, charges[index] as Charge);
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

/**
 * Takes two look-ups in an index for each window, however many calls it holds. `known` has those of `calls` that an
 * earlier try of their commit has counted, or that are known never to have left.
 */
async function read(
  sql: Statements,
  tenant: string,
  charges: readonly Charge[],
  calls: readonly string[],
): Promise<{ windowFor: (charge: Charge) => Window; known: string[] }> {
  const wanted = [...new Map(charges.map((charge) => [windowOf(charge), charge])).values()];
  const of = (field: keyof Charge): (string | number)[] => wanted.map((charge) => charge[field]);
  const rows = await sql.$queryRaw<(Window & { n: number; known: string | null })[]>`${PREPARED}
    SELECT n::int, m.id AS meter, m.window_seconds AS seconds, now::float8, last_time, last_running,
      coalesce(last_running::numeric - (
        SELECT running - amount FROM limit_entries
        WHERE meter = m.id AND bucket = c.bucket AND time > now - c.seconds * 1000000 ORDER BY time LIMIT 1), 0)::text AS used,
      CASE WHEN n = 1 THEN (
        SELECT replace(string_agg(ref::text, ' '), '-', '') FROM unnest(${column('uuid', calls)}) ref
        WHERE EXISTS (SELECT FROM limit_entries WHERE call = ref OFFSET 0)
          OR EXISTS (SELECT FROM unsent_calls WHERE call = ref OFFSET 0)) END AS known
    FROM unnest(${column('text', of('meter'))}, ${column('uuid', of('bucket'))}, ${column('bigint', of('window_seconds'))})
        WITH ORDINALITY c (digest, bucket, seconds, n)
      CROSS JOIN (SELECT (date_part('epoch', statement_timestamp()) * 1000000)::bigint AS now) clock
      JOIN LATERAL (
        SELECT id, window_seconds FROM limit_meters WHERE tenant = ${tenant} AND digest = c.digest AND revision IS NOT NULL
        ORDER BY revision DESC LIMIT 1) m ON true
      ${LAST_ENTRY}`;
  if (rows.length < wanted.length) {
    throw new ToolgateError('policy_unavailable', "The tenant's limits have changed. Try again shortly.");
  }
  const windows = new Map(rows.map((row) => [windowOf(wanted[row.n - 1] as Charge), row]));
  return {
    windowFor: (charge) => windows.get(windowOf(charge)) as Window,
    known: rows.flatMap(({ known }) => known?.split(' ') ?? []),
  };
}
