import { fromUnits, toUnits } from '@toolgate/decision';
import { column } from '../../platform/database/column';
import { Prisma, type Statements } from '../../platform/database/database';
import { STATEMENT_START } from '../../platform/database/database-clock';
import { PREPARED } from '../../platform/database/statement-name';

/** The time and the running sum, in units, of a bucket's last entry. Both are zero if it has none. */
export interface End {
  time: number;
  running: bigint;
  /** The call of that entry, or `NO_CALL`. Absent if the end was read, and not guessed. */
  call?: string;
}

export const NO_CALL = '0'.repeat(32);

/** An `End` as `LAST_ENTRY` reads it. */
export interface EndRow {
  last_time: number | null;
  last_running: string | null;
}

interface Place {
  meter: number;
  bucket: string;
}

export interface NewEntry extends Place {
  call: string;
  amount: string;
  /** In microseconds since 1970. */
  time: number;
  /** How long its meter keeps it. */
  seconds: number;
}

/** The start of the statement, in microseconds since 1970. */
export const MICROS_NOW = Prisma.sql`(date_part('epoch', ${STATEMENT_START}) * 1000000)::bigint`;

/** Joins the `End` of the bucket `c.bucket` of the meter `m.id`. */
export const LAST_ENTRY = Prisma.sql`LEFT JOIN LATERAL (
  SELECT time::float8 AS last_time, running::text AS last_running FROM limit_entries
  WHERE meter = m.id AND bucket = c.bucket ORDER BY time DESC LIMIT 1) last ON true`;

export function readEnd({ last_time, last_running }: EndRow): End {
  return { time: last_time ?? 0, running: toUnits(last_running ?? 0) };
}

/** Whether the call `ref` is known never to have left. */
export const UNSENT = Prisma.sql`EXISTS (SELECT FROM unsent_calls WHERE call = ref OFFSET 0)`;

/**
 * Whether the guesses were right. Entries are only added at the end, and taking one out lowers the sums after it, so a
 * bucket that ends with the same call and sum is unchanged. The time may be as old as a read's would be by now: 0.1 s.
 */
const FOLLOW = Prisma.sql`NOT EXISTS (SELECT FROM entries e WHERE ${UNSENT} OR follows IS NOT NULL AND (
  ${MICROS_NOW} - time BETWEEN -2000 AND 100000
  AND (SELECT expires_at IS NULL FROM limit_meters WHERE id = e.meter)
  AND coalesce((
    SELECT call = follows AND running = e.running - e.amount FROM limit_entries
    WHERE meter = e.meter AND bucket = e.bucket ORDER BY time DESC LIMIT 1), follows = '${Prisma.raw(NO_CALL)}')
  ) IS NOT TRUE)`;

const INSERT = Prisma.sql`INSERT INTO limit_entries (meter, bucket, time, call, amount, running, expires_at)
  SELECT meter, bucket, time, ref, amount, running, to_timestamp(time / 1000000 + 1 + seconds) FROM entries`;

type Row = NewEntry & { running: string; follows: string | undefined };

/** Entries that are about to be written, each after the last of its bucket. Hold `lockCalls` from reading that on. */
export class NewEntries {
  private readonly ends = new Map<string, End>();
  private readonly rows: Row[] = [];

  /** An entry that is older than the last of its bucket is dated just after that one. */
  add(entry: NewEntry, stored: End): void {
    const end = this.endOf(entry) ?? stored;
    const [time, running] = [Math.max(entry.time, end.time + 1), end.running + toUnits(entry.amount)];
    this.ends.set(keyOf(entry), { time, running, call: entry.call });
    const follows = end === stored ? stored.call : undefined;
    this.rows.push({ ...entry, time, running: fromUnits(running), follows });
  }

  /** Undefined if nothing was added to the bucket. */
  endOf(place: Place): End | undefined {
    return this.ends.get(keyOf(place));
  }

  /** Only for entries whose buckets were read. */
  async write(tx: Statements): Promise<void> {
    if (this.rows.length > 0) await tx.$executeRaw`${PREPARED} WITH ${this.table()} ${INSERT}`;
  }

  /**
   * For a larger statement: a part of its `WITH`, a condition that its part `verdict` must include, and a later part
   * that inserts the entries. After a guessed end, a call that is counted already is refused by a unique index.
   */
  parts(): { table: Prisma.Sql; fit: Prisma.Sql; insert: Prisma.Sql } {
    return {
      table: this.table(),
      fit: this.rows.some(({ follows }) => follows) ? FOLLOW : Prisma.sql`true`,
      insert: Prisma.sql`counted AS (${INSERT} WHERE (TABLE verdict))`,
    };
  }

  private table(): Prisma.Sql {
    const of = (type: 'text' | 'uuid' | 'bigint', field: keyof Row): Prisma.Sql =>
      column(
        type,
        this.rows.map((row) => row[field]),
      );
    return Prisma.sql`entries AS (
      SELECT meter, bucket, time, ref, amount::numeric, running::numeric, seconds, follows
      FROM unnest(${of('bigint', 'meter')}, ${of('uuid', 'bucket')}, ${of('bigint', 'time')}, ${of('uuid', 'call')},
        ${of('text', 'amount')}, ${of('text', 'running')}, ${of('bigint', 'seconds')}, ${of('uuid', 'follows')})
        e (meter, bucket, time, ref, amount, running, seconds, follows))`;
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

function keyOf({ meter, bucket }: Place): string {
  return `${meter} ${bucket}`;
}
