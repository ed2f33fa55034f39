import { fromUnits, toUnits } from '@toolgate/decision';
import { column } from '../../platform/database/column';
import { Prisma, type Statements } from '../../platform/database/database';
import { PREPARED } from '../../platform/database/statement-name';

/** The last entry of a bucket, as `LAST_ENTRY` reads it. Both are null if it has none. */
export interface End {
  last_time: number | null;
  last_running: string | null;
}

export interface NewEntry {
  meter: number;
  bucket: string;
  call: string;
  amount: string;
  /** In microseconds since 1970. */
  time: number;
  /** How long its meter keeps it. */
  seconds: number;
}

/** Joins the `End` of the bucket `c.bucket` of the meter `m.id`. */
export const LAST_ENTRY = Prisma.sql`LEFT JOIN LATERAL (
  SELECT time::float8 AS last_time, running::text AS last_running FROM limit_entries
  WHERE meter = m.id AND bucket = c.bucket ORDER BY time DESC LIMIT 1) last ON true`;

/** Entries that are about to be written, each after the last of its bucket. Hold `lockCalls` from reading that on. */
export class NewEntries {
  private readonly ends = new Map<string, { time: number; running: bigint }>();
  private readonly rows: (NewEntry & { running: string })[] = [];

  /** An entry that is older than the last of its bucket is dated just after that one. */
  add(entry: NewEntry, { last_time, last_running }: End): void {
    const end = this.ends.get(keyOf(entry)) ?? { time: last_time ?? 0, running: toUnits(last_running ?? 0) };
    const next = { time: Math.max(entry.time, end.time + 1), running: end.running + toUnits(entry.amount) };
    this.ends.set(keyOf(entry), next);
    this.rows.push({ ...entry, time: next.time, running: fromUnits(next.running) });
  }

  async write(tx: Statements): Promise<void> {
    if (this.rows.length > 0) await tx.$executeRaw`${PREPARED} ${this.insert()}`;
  }

  /** The statement that writes them. A `WHERE` may follow it. */
  insert(): Prisma.Sql {
    const of = (field: keyof NewEntry | 'running'): (string | number)[] => this.rows.map((row) => row[field]);
    return Prisma.sql`INSERT INTO limit_entries (meter, bucket, time, call, amount, running, expires_at)
      SELECT meter, bucket, time, call, amount::numeric, running::numeric, to_timestamp(time / 1000000 + 1 + seconds)
      FROM unnest(${column('bigint', of('meter'))}, ${column('uuid', of('bucket'))}, ${column('bigint', of('time'))},
        ${column('uuid', of('call'))}, ${column('text', of('amount'))}, ${column('text', of('running'))},
        ${column('bigint', of('seconds'))}) e (meter, bucket, time, call, amount, running, seconds)`;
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
