import { ToolgateError, type Charge } from '@toolgate/contracts';
import { fromUnits, toUnits } from '@toolgate/decision';
import { column } from '../../platform/database/column';
import { Prisma, type Statements } from '../../platform/database/database';
import { PREPARED } from '../../platform/database/statement-name';
import { endOf, LAST_ENTRY, MICROS_NOW, type End, type EndRow } from './entries';

/** The calls that one charge is added to. Amounts are in units. */
export interface Window {
  /** Any charge that has this window. */
  readonly charge: Charge;
  readonly meter: number;
  /** How long the meter keeps an entry. */
  readonly seconds: number;
  readonly used: bigint;
  readonly end: End;
  /** The database's time, in microseconds since 1970. Null if the window was not read just now, but remembered. */
  readonly now: number | null;
  /** The `performance.now()` at which its oldest call leaves it. */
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

/** `known` has those of `calls` that an earlier try of their commit has counted, or that are known never to have left. */
export async function readWindows(
  sql: Statements,
  tenant: string,
  charges: readonly Charge[],
  calls: readonly string[] = [],
): Promise<{ windows: Windows; known: string[] }> {
  const wanted = [...new Map(charges.map((charge) => [windowOf(charge), charge])).values()];
  const asked = performance.now();
  const rows = await sql.$queryRaw<Row[]>`${PREPARED}
    SELECT n::int, m.id AS meter, m.window_seconds AS seconds, now::float8, last_time, last_running::text,
      ${USED}::text AS used, first.time::float8 AS oldest,
      CASE WHEN n = 1 THEN (
        SELECT replace(string_agg(ref::text, ' '), '-', '') FROM unnest(${column('uuid', calls)}) ref
        WHERE EXISTS (SELECT FROM limit_entries WHERE call = ref OFFSET 0) OR ${UNSENT}) END AS known
    FROM ${lookUp(tenant, wanted)}`;
  if (rows.length < wanted.length) {
    throw new ToolgateError('policy_unavailable', "The tenant's limits have changed. Try again shortly.");
  }
  const windows = new Map<string, Window>();
  for (const row of rows) {
    const { n, meter, seconds, now, used, oldest } = row;
    const charge = wanted[n - 1] as Charge;
    const steadyUntil = asked + charge.window_seconds * 1000 - (now - (oldest ?? now)) / 1000;
    windows.set(windowOf(charge), { charge, meter, seconds, used: toUnits(used), end: endOf(row), now, steadyUntil });
  }
  return { windows, known: rows.flatMap(({ known }) => known?.split(' ') ?? []) };
}

/**
 * The condition that the windows are as they were remembered, and that none of `calls` is known never to have left.
 * A call that has been counted already is refused by a unique index.
 */
export function stillAs(tenant: string, windows: readonly Window[], calls: readonly string[]): Prisma.Sql {
  const nth = (value: (window: Window) => number | string): Prisma.Sql =>
    Prisma.sql`${column('numeric', windows.map(value))}[n]`;
  const charges = windows.map(({ charge }) => charge);
  return Prisma.sql`(
      SELECT count(*) = ${windows.length}::int FROM ${lookUp(tenant, charges)}
      WHERE m.id = ${nth(({ meter }) => meter)} AND coalesce(last_time, 0) <= now
        AND ${USED} = ${nth(({ used }) => fromUnits(used))}
        AND coalesce(last_running, 0) = ${nth(({ end }) => fromUnits(end.running))}
    ) AND NOT EXISTS (SELECT FROM unnest(${column('uuid', calls)}) ref WHERE ${UNSENT})`;
}

const USED = Prisma.sql`coalesce(last_running - first.before, 0)`;
const UNSENT = Prisma.sql`EXISTS (SELECT FROM unsent_calls WHERE call = ref OFFSET 0)`;

/** Joins the meter and both ends of each charge's window: two look-ups in an index, however many calls it holds. */
function lookUp(tenant: string, charges: readonly Charge[]): Prisma.Sql {
  const of = (field: keyof Charge): (string | number)[] => charges.map((charge) => charge[field]);
  return Prisma.sql`unnest(${column('text', of('meter'))}, ${column('uuid', of('bucket'))},
      ${column('bigint', of('window_seconds'))}) WITH ORDINALITY c (digest, bucket, seconds, n)
    CROSS JOIN (SELECT ${MICROS_NOW} AS now) clock
    JOIN LATERAL (
      SELECT id, window_seconds FROM limit_meters WHERE tenant = ${tenant} AND digest = c.digest AND revision IS NOT NULL
      ORDER BY revision DESC LIMIT 1) m ON true
    LEFT JOIN LATERAL (
      SELECT time, running - amount AS before FROM limit_entries
      WHERE meter = m.id AND bucket = c.bucket AND time > now - c.seconds * 1000000 ORDER BY time LIMIT 1) first ON true
    ${LAST_ENTRY}`;
}
