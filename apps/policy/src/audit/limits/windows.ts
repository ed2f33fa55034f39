import { ToolgateError, type Charge } from '@toolgate/contracts';
import { toUnits } from '@toolgate/decision';
import { column } from '../../platform/database/column';
import type { Statements } from '../../platform/database/database';
import { PREPARED } from '../../platform/database/statement-name';
import { LAST_ENTRY, MICROS_NOW, readEnd, UNSENT, type End, type EndRow } from './entries';

/** The calls that one charge is added to. Amounts are in units. */
export interface Window {
  /** Any charge that has this window. */
  readonly charge: Charge;
  readonly meter: number;
  readonly bucket: string;
  /** How long the meter keeps an entry. */
  readonly seconds: number;
  readonly used: bigint;
  readonly end: End;
  /** The database's time, in microseconds since 1970. Null if the window was not read just now, but remembered. */
  readonly now: number | null;
  /** The `Date.now()` at which its oldest call leaves it. */
  readonly steadyUntil: number;
}

/** By `windowOf`. */
export type Windows = ReadonlyMap<string, Window>;

interface Row extends EndRow {
  n: number;
  meter: number;
  seconds: number;
  now: number;
  used: string;
  oldest: number | null;
  known: string | null;
}

export const bucketOf = ({ meter, bucket }: Charge): string => meter + bucket;
export const windowOf = (charge: Charge): string => bucketOf(charge) + charge.window_seconds;

/**
 * Takes two look-ups in an index for each window, however many calls it holds. `known` has those of `calls` that an
 * earlier try of their commit has counted, or that are known never to have left.
 */
export async function readWindows(
  sql: Statements,
  tenant: string,
  charges: readonly Charge[],
  calls: readonly string[] = [],
): Promise<{ windows: Windows; known: string[] }> {
  const wanted = [...new Map(charges.map((charge) => [windowOf(charge), charge])).values()];
  const of = (field: keyof Charge): (string | number)[] => wanted.map((charge) => charge[field]);
  const asked = Date.now();
  const rows = await sql.$queryRaw<Row[]>`${PREPARED}
    SELECT n::int, m.id AS meter, m.window_seconds AS seconds, now::float8, last_time, last_running,
      coalesce(last_running::numeric - first.before, 0)::text AS used, first.time::float8 AS oldest,
      CASE WHEN n = 1 THEN (
        SELECT replace(string_agg(ref::text, ' '), '-', '') FROM unnest(${column('uuid', calls)}) ref
        WHERE EXISTS (SELECT FROM limit_entries WHERE call = ref OFFSET 0) OR ${UNSENT}) END AS known
    FROM unnest(${column('text', of('meter'))}, ${column('uuid', of('bucket'))}, ${column('bigint', of('window_seconds'))})
        WITH ORDINALITY c (digest, bucket, seconds, n)
      CROSS JOIN (SELECT ${MICROS_NOW} AS now) clock
      JOIN LATERAL (
        SELECT id, window_seconds FROM limit_meters WHERE tenant = ${tenant} AND digest = c.digest AND revision IS NOT NULL
        ORDER BY revision DESC LIMIT 1) m ON true
      LEFT JOIN LATERAL (
        SELECT time, running - amount AS before FROM limit_entries
        WHERE meter = m.id AND bucket = c.bucket AND time > now - c.seconds * 1000000 ORDER BY time LIMIT 1) first ON true
      ${LAST_ENTRY}`;
  if (rows.length < wanted.length) {
    throw new ToolgateError('policy_unavailable', "The tenant's limits have changed. Try again shortly.");
  }
  const windows = new Map<string, Window>();
  for (const row of rows) {
    const { n, meter, seconds, now, used, oldest } = row;
    const charge = wanted[n - 1] as Charge;
    const steadyUntil = asked + charge.window_seconds * 1000 - (now - (oldest ?? now)) / 1000;
    windows.set(windowOf(charge), {
      charge,
      meter,
      bucket: charge.bucket,
      seconds,
      used: toUnits(used),
      end: readEnd(row),
      now,
      steadyUntil,
    });
  }
  return { windows, known: rows.flatMap(({ known }) => known?.split(' ') ?? []) };
}
