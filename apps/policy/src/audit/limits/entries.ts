import { fromUnits, toUnits } from '@toolgate/decision';
import { column } from '../../platform/database/column';
import { Prisma, type Transaction } from '../../platform/database/database';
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

/**
 * Only the holder of this lock may write a tenant's entries. Take it before any other lock, and read in a later
 * statement, since a statement sees only what was committed before it began to wait.
 */
export async function lockEntries(tx: Transaction, tenant: string): Promise<void> {
  await tx.$executeRaw`${PREPARED} SELECT pg_advisory_xact_lock(hashtextextended(${`limits ${tenant}`}, 0))`;
}

/** Entries that are about to be written, each after the last of its bucket. */
export class NewEntries {
  private readonly ends = new Map<string, { time: number; running: bigint; added: bigint }>();
  private readonly rows: (NewEntry & { running: string })[] = [];

  /** What these entries add to a bucket, in units. */
  addedTo(bucket: Pick<NewEntry, 'meter' | 'bucket'>): bigint {
    return this.ends.get(keyOf(bucket))?.added ?? 0n;
  }

  /** An entry that is older than the last of its bucket is dated just after that one. */
  add(entry: NewEntry, { last_time, last_running }: End): void {
    const end = this.ends.get(keyOf(entry)) ?? { time: last_time ?? 0, running: toUnits(last_running ?? 0), added: 0n };
    const units = toUnits(entry.amount);
    const next = { time: Math.max(entry.time, end.time + 1), running: end.running + units, added: end.added + units };
    this.ends.set(keyOf(entry), next);
    this.rows.push({ ...entry, time: next.time, running: fromUnits(next.running) });
  }

  async write(tx: Transaction): Promise<void> {
    if (this.rows.length === 0) return;
    const of = (field: keyof NewEntry | 'running'): (string | number)[] => this.rows.map((row) => row[field]);
    await tx.$executeRaw`${PREPARED}
      INSERT INTO limit_entries (meter, bucket, time, call, amount, running, expires_at)
      SELECT meter, bucket, time, call, amount::numeric, running::numeric, to_timestamp(time / 1000000 + 1 + seconds)
      FROM unnest(${column('bigint', of('meter'))}, ${column('uuid', of('bucket'))}, ${column('bigint', of('time'))},
        ${column('uuid', of('call'))}, ${column('text', of('amount'))}, ${column('text', of('running'))},
        ${column('bigint', of('seconds'))}) e (meter, bucket, time, call, amount, running, seconds)`;
  }
}

function keyOf({ meter, bucket }: Pick<NewEntry, 'meter' | 'bucket'>): string {
  return `${meter} ${bucket}`;
}
