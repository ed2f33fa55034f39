import { ToolgateError, type Charge } from '@toolgate/contracts';
import { toUnits } from '@toolgate/decision';
import { column } from '../../platform/database/column';
import type { Statements } from '../../platform/database/database';
import { PREPARED } from '../../platform/database/statement-name';
import { LAST_ENTRY, MICROS_NOW, readEnd, UNSENT, type End, type EndRow } from './entries';

/** An entry's time, and the running sum before it. */
interface Mark {
  readonly time: number;
  readonly before: string;
}

/** The calls that one charge is added to. */
export interface Window {
  /** Any charge that has this window. */
  readonly charge: Charge;
  readonly meter: number;
  readonly bucket: string;
  /** How long the meter keeps an entry. */
  readonly seconds: number;
  readonly end: End;
  /** Its first entries when it was read. If those were all, one more mark stands for whatever is added after that. */
  readonly oldest: readonly Mark[];
}

export interface Reading {
  /** By `windowOf`. */
  readonly windows: ReadonlyMap<string, Window>;
  /** The database's time, in microseconds since 1970. */
  readonly now: number;
}

interface Row extends EndRow {
  n: number;
  meter: number;
  seconds: number;
  now: number;
  oldest: string;
  known: string | null;
}

export const bucketOf = ({ meter, bucket }: Charge): string => meter + bucket;
export const windowOf = (charge: Charge): string => bucketOf(charge) + charge.window_seconds;

/** The first entry that is still in the window. Undefined if all that were read have left it, but never when just read. */
export function startAt({ charge, oldest }: Window, now: number): Mark | undefined {
  return oldest.find(({ time }) => time > now - charge.window_seconds * 1e6);
}

/** The sum in the window, in units, if it ends at `end`. */
export function usedAt(window: Window, now: number, end: End = window.end): bigint {
  return end.running - toUnits((startAt(window, now) as Mark).before);
}

/**
 * Takes two look-ups in an index for each window, however many calls it holds, and reads its first `marks` entries.
 * `known` has those of `calls` that an earlier try of their commit has counted, or that are known never to have left.
 */
export async function readWindows(
  sql: Statements,
  tenant: string,
  charges: readonly Charge[],
  calls: readonly string[] = [],
  marks = 1,
): Promise<Reading & { known: string[] }> {
  const wanted = [...new Map(charges.map((charge) => [windowOf(charge), charge])).values()];
  const of = (field: keyof Charge): (string | number)[] => wanted.map((charge) => charge[field]);
  const rows = await sql.$queryRaw<Row[]>`${PREPARED}
    SELECT n::int, m.id AS meter, m.window_seconds AS seconds, now::float8, last_time, last_running,
      array_to_string(ARRAY(
        SELECT concat(time, ' ', trim_scale(running - amount)) FROM limit_entries
        WHERE meter = m.id AND bucket = c.bucket AND time > now - c.seconds * 1000000
        ORDER BY time LIMIT (SELECT ${marks}::int)), ',') AS oldest,
      CASE WHEN n = 1 THEN (
        SELECT replace(string_agg(ref::text, ' '), '-', '') FROM unnest(${column('uuid', calls)}) ref
        WHERE EXISTS (SELECT FROM limit_entries WHERE call = ref OFFSET 0) OR ${UNSENT}) END AS known
    FROM unnest(${column('text', of('meter'))}, ${column('uuid', of('bucket'))}, ${column('bigint', of('window_seconds'))})
        WITH ORDINALITY c (digest, bucket, seconds, n)
      CROSS JOIN (SELECT ${MICROS_NOW} AS now) clock
      JOIN LATERAL (
        SELECT id, window_seconds FROM limit_meters WHERE tenant = ${tenant} AND digest = c.digest AND revision IS NOT NULL
        ORDER BY revision DESC LIMIT 1) m ON true
      ${LAST_ENTRY}`;
  if (rows.length < wanted.length) {
    throw new ToolgateError('policy_unavailable', "The tenant's limits have changed. Try again shortly.");
  }
  const windows = new Map<string, Window>();
  for (const row of rows) {
    const { n, meter, seconds, now, last_running } = row;
    const charge = wanted[n - 1] as Charge;
    const oldest = row.oldest ? row.oldest.split(',').map(readMark) : [];
    if (oldest.length < marks) oldest.push({ time: now, before: last_running ?? '0' });
    windows.set(windowOf(charge), { charge, meter, bucket: charge.bucket, seconds, end: readEnd(row), oldest });
  }
  return { windows, now: rows[0]?.now ?? 0, known: rows.flatMap(({ known }) => known?.split(' ') ?? []) };
}

function readMark(text: string): Mark {
  const [time, before] = text.split(' ') as [string, string];
  return { time: Number(time), before };
}
