import { REDACTED, ToolgateError, type CallEvent, type Charge } from '@toolgate/contracts';
import { fromUnits, standing, toUnits } from '@toolgate/decision';
import { column } from '../../platform/database/column';
import type { Statements } from '../../platform/database/database';
import { PREPARED } from '../../platform/database/statement-name';
import { EXPIRY, LAST_ENTRY } from './entries';

/** An intent, and what it adds to limits, in the order of its `totals`. Each charge's `bucket` is its `bucketId`. */
export interface Bill {
  readonly intent: CallEvent;
  /** The call's ref. */
  readonly call: string;
  readonly charges: readonly Charge[];
}

/** The sum in each window, in units. */
type Sums = Map<string, bigint>;

const bucketOf = ({ meter, bucket }: Charge): string => meter + bucket;
const windowOf = (charge: Charge): string => bucketOf(charge) + charge.window_seconds;

/** Rules that count the same thing share a meter, to which a call is added once. */
const entriesOf = ({ charges }: Bill): Charge[] => [...new Map(charges.map((each) => [each.meter, each])).values()];

/** The sum of the calls in each charge's window. */
export async function readWindows(sql: Statements, tenant: string, charges: readonly Charge[]): Promise<string[]> {
  const { sums } = await readAndEnter(sql, tenant, charges, []);
  return charges.map((charge) => fromUnits(sums.get(windowOf(charge)) as bigint));
}

/** The windows of some bills, as they stood before those were entered. */
export class Windows {
  /** `entered` leaves out a call that an earlier try of its commit has counted, or that is known never to have left. */
  private constructor(
    private readonly sums: Sums,
    private readonly entered: ReadonlySet<Bill>,
  ) {}

  /**
   * Enters all the bills, since nearly all pass, and that saves a statement. The caller holds `lockCalls`, and must roll
   * back unless all of them pass and are committed.
   */
  static async enter(tx: Statements, tenant: string, bills: readonly Bill[]): Promise<Windows> {
    const charges = bills.flatMap((bill) => bill.charges);
    const { sums, known } = await readAndEnter(tx, tenant, charges, bills);
    if (known === null) return new Windows(sums, new Set(bills));
    return Windows.enter(
      tx,
      tenant,
      bills.filter(({ call }) => !known.includes(call)),
    );
  }

  /**
   * Takes bills in turn, and gives the intent of each that passes, with the totals that it met. One does not pass if it
   * was decided on a total that is on the other side of an enforced limit by now.
   */
  judge(bills: readonly Bill[]): Map<Bill, CallEvent> {
    const intents = new Map<Bill, CallEvent>();
    const added: Sums = new Map();
    const used = (charge: Charge): string =>
      fromUnits((this.sums.get(windowOf(charge)) as bigint) + (added.get(bucketOf(charge)) ?? 0n));
    for (const bill of bills) {
      const isEntered = this.entered.has(bill);
      const intent = isEntered ? withTotals(bill, bill.charges.map(used)) : bill.intent;
      if (intent) intents.set(bill, intent);
      if (intent && isEntered) for (const charge of entriesOf(bill)) add(added, charge);
    }
    return intents;
  }
}

function add(sums: Sums, charge: Charge): bigint {
  const sum = (sums.get(bucketOf(charge)) ?? 0n) + toUnits(charge.amount);
  sums.set(bucketOf(charge), sum);
  return sum;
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
 * Takes two look-ups in an index for each window, however many calls it holds. `known` has the refs of those bills'
 * calls that must not be entered, and unless it is null none is.
 */
async function readAndEnter(
  sql: Statements,
  tenant: string,
  charges: readonly Charge[],
  bills: readonly Bill[],
): Promise<{ sums: Sums; known: string | null }> {
  const windows = [...new Map(charges.map((charge) => [windowOf(charge), charge])).values()];
  const places = new Map(windows.map((charge, index) => [windowOf(charge), index + 1]));
  const added: Sums = new Map();
  const entries = bills.flatMap((bill) =>
    entriesOf(bill).map((charge) => ({
      n: places.get(windowOf(charge)),
      call: bill.call,
      amount: charge.amount,
      added: fromUnits(add(added, charge)),
    })),
  );
  const ofWindows = (field: keyof Charge): (string | number)[] => windows.map((charge) => charge[field]);
  const ofEntries = (field: keyof (typeof entries)[0]): (string | number | undefined)[] =>
    entries.map((entry) => entry[field]);

  const rows = await sql.$queryRaw<{ n: number; used: string; known: string | null }[]>`${PREPARED}
    WITH entries AS (
      SELECT * FROM unnest(${column('bigint', ofEntries('n'))}, ${column('uuid', ofEntries('call'))},
        ${column('text', ofEntries('amount'))}, ${column('text', ofEntries('added'))})
        WITH ORDINALITY e (n, call, amount, added, place)
    ), found AS (
      SELECT replace(string_agg(call::text, ' '), '-', '') AS known FROM entries e
      WHERE EXISTS (SELECT FROM limit_entries WHERE call = e.call OFFSET 0)
        OR EXISTS (SELECT FROM unsent_calls WHERE call = e.call OFFSET 0)
    ), windows AS (
      SELECT n, m.id, m.window_seconds, c.bucket, GREATEST(now, last_time::bigint) AS latest,
        coalesce(last_running::numeric, 0) AS running,
        (SELECT running - amount FROM limit_entries
          WHERE meter = m.id AND bucket = c.bucket AND time > now - c.seconds * 1000000 ORDER BY time LIMIT 1) AS opening
      FROM unnest(${column('text', ofWindows('meter'))}, ${column('uuid', ofWindows('bucket'))},
          ${column('bigint', ofWindows('window_seconds'))}) WITH ORDINALITY c (digest, bucket, seconds, n)
        CROSS JOIN (SELECT (date_part('epoch', statement_timestamp()) * 1000000)::bigint AS now) clock
        JOIN LATERAL (
          SELECT id, window_seconds FROM limit_meters WHERE tenant = ${tenant} AND digest = c.digest AND revision IS NOT NULL
          ORDER BY revision DESC LIMIT 1) m ON true
        ${LAST_ENTRY}
    ), entered AS (
      INSERT INTO limit_entries (meter, bucket, time, call, amount, running, expires_at)
      SELECT meter, bucket, time, call, amount, running, ${EXPIRY} FROM (
        SELECT id AS meter, bucket, latest + place AS time, call, amount::numeric, running + added::numeric AS running,
          window_seconds AS seconds
        FROM entries JOIN windows USING (n) WHERE (SELECT known FROM found) IS NULL) e
    )
    SELECT n::int, coalesce(running - opening, 0)::text AS used, (SELECT known FROM found) FROM windows`;
  if (rows.length < windows.length) {
    throw new ToolgateError('policy_unavailable', "The tenant's limits have changed. Try again shortly.");
  }
  const sums = new Map(rows.map(({ n, used }) => [windowOf(windows[n - 1] as Charge), toUnits(used)]));
  return { sums, known: rows[0]?.known ?? null };
}
