import { fromUnits, toUnits } from '@toolgate/decision';
import { column } from '../../platform/database/column';
import { Prisma, type Statements } from '../../platform/database/database';
import { STATEMENT_START } from '../../platform/database/database-clock';
import { PREPARED } from '../../platform/database/statement-name';

/** The time and the running sum, in units, of a bucket's last entry. Both are zero if it has none. */
export interface End {
  time: number;
  running: bigint;
}

/** An `End` as `LAST_ENTRY` gives it, with `last_running` cast to text. */
export interface EndRow {
  last_time: number | null;
  last_running: string | null;
}

export interface NewEntry {
  meter: number;
  bucket: string;
  call: string;
  amount: string;
  /** In microseconds since 1970. Null is for the time of the insert, which must not be before the bucket's end. */
  time: number | null;
  /** How long its meter keeps it. */
  seconds: number;
}

/** The start of the statement, in microseconds since 1970. */
export const MICROS_NOW = Prisma.sql`(date_part('epoch', ${STATEMENT_START}) * 1000000)::bigint`;

/** Joins the `End` of the bucket `c.bucket` of the meter `m.id`. */
export const LAST_ENTRY = Prisma.sql`LEFT JOIN LATERAL (
  SELECT time::float8 AS last_time, running AS last_running FROM limit_entries
  WHERE meter = m.id AND bucket = c.bucket ORDER BY time DESC LIMIT 1) last ON true`;

export function endOf({ last_time, last_running }: EndRow): End {
  return { time: last_time ?? 0, running: toUnits(last_running ?? 0) };
}

/** Entries that are about to be written, each after the last of its bucket. Hold `lockCalls` from reading that on. */
export class NewEntries {
  private readonly ends = new Map<string, End>();
  private readonly rows: (NewEntry & { running: string })[] = [];

  /** An entry that is older than the last of its bucket is dated just after that one. */
  add(entry: NewEntry, stored: End): void {
    const end = this.ends.get(keyOf(entry)) ?? stored;
    const next = { time: Math.max(entry.time ?? 0, end.time + 1), running: end.running + toUnits(entry.amount) };
    this.ends.set(keyOf(entry), next);
    this.rows.push({ ...entry, time: entry.time === null ? null : next.time, running: fromUnits(next.running) });
  }

  async write(tx: Statements): Promise<void> {
    if (this.rows.length > 0) await tx.$executeRaw`${PREPARED} ${this.insert()}`;
  }

  /** The statement that writes them. A `WHERE` may follow it. */
  insert(): Prisma.Sql {
    const of = (field: keyof NewEntry | 'running'): (string | number | null)[] => this.rows.map((row) => row[field]);
    return Prisma.sql`INSERT INTO limit_entries (meter, bucket, time, call, amount, running, expires_at)
      SELECT meter, bucket, time, call, amount::numeric, running::numeric, to_timestamp(time / 1000000 + 1 + seconds)
      FROM unnest(${column('bigint', of('meter'))}, ${column('uuid', of('bucket'))}, ${column('bigint', of('time'))},
        ${column('uuid', of('call'))}, ${column('text', of('amount'))}, ${column('text', of('running'))},
        ${column('bigint', of('seconds'))}) WITH ORDINALITY e (meter, bucket, given, call, amount, running, seconds, n),
        LATERAL (SELECT coalesce(given, ${MICROS_NOW} + n) AS time) dated`;
  }
}

/** Takes the calls with these keys out of their totals. The caller holds `lockCalls`. */
export async function removeEntries(tx: Statements, calls: readonly string[]): Promise<void> {
  if (calls.length === 0) return;
  const removed = await tx.$queryRaw<{ meter: number; bucket: string; time: string; amount: string }[]>`
    DELETE FROM limit_entries WHERE call = ANY (${column('uuid', calls)}::uuid[])
    RETURNING meter, bucket::text, time::text, amount::text`;
  for (const { meter, bucket, time, amount } of removed) {
    await tx.$executeRaw`
      UPDATE limit_entries SET running = running - ${amount}::numeric
      WHERE meter = ${meter} AND bucket = ${bucket}::uuid AND time > ${time}::bigint`;
  }
}

function keyOf({ meter, bucket }: NewEntry): string {
  return `${meter} ${bucket}`;
}
