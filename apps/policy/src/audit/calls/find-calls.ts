import { invalidField, type CallFilter } from '@toolgate/contracts';
import { column } from '../../platform/database/column';
import { Prisma, type Transaction } from '../../platform/database/database';
import { filterTerms, unindexedTerm } from './call-terms';
import { runningConditions } from './outcome-filter';

/** A place in the order of calls. */
export interface Position {
  time: number;
  seq: number;
}

export interface CallRow extends Position {
  seqs: number[];
  size: number;
  /** Its argument values are not in the index, so it is found by every `argument`. */
  unindexed: boolean;
}

/** How many of the newest calls are read in order before the index of terms is asked. */
const RECENT_ROWS = 5000;

/** If this many of those calls match, reading further in order is cheaper than using the index. */
const COMMON_MATCHES = 10;

/**
 * The newest `count` calls that match and come after `after`. A common value soon turns up among the newest rows,
 * and a rare one has few entries in the index of terms, so this tries one and then the other.
 */
export async function findCalls(
  tx: Transaction,
  tenant: string,
  filter: CallFilter,
  after: Position | undefined,
  count: number,
): Promise<CallRow[]> {
  const { all, any } = filterTerms(tenant, filter);
  const conditions = [
    ...(all.length > 0 ? [Prisma.sql`terms @> ${column('bigint', all)}`] : []),
    ...any.map((terms) => Prisma.sql`terms && ${column('bigint', terms)}`),
    ...runningConditions(filter.outcome),
  ];
  const matches = conditions.length > 0 ? Prisma.join(conditions, ' AND ') : Prisma.sql`true`;
  const from = filter.from ? Date.parse(filter.from) : -Number.MAX_SAFE_INTEGER;
  const end = { time: filter.to ? Date.parse(filter.to) + 1 : Number.MAX_SAFE_INTEGER, seq: 0 };
  if (from >= end.time) throw invalidField('from', "must not be later than 'to'");
  const before = after && after.time < end.time ? after : end;
  const inRange = Prisma.sql`tenant = ${tenant} AND time >= ${from}::bigint
    AND (time, seq) < (${before.time}::bigint, ${before.seq}::bigint)`;
  const newest = (rows: Prisma.Sql): Promise<CallRow[]> => tx.$queryRaw`
    SELECT time::float8, seq::float8, seqs::float8[], size::float8, ${unindexedTerm(tenant)}::bigint = ANY (terms) AS unindexed
    FROM (SELECT * FROM ${rows} ORDER BY time DESC, seq DESC LIMIT ${count}) page ORDER BY page.time DESC, page.seq DESC`;

  await planWith(tx, 'index');
  const amongNewest = (rows: number): Promise<CallRow[]> =>
    newest(Prisma.sql`(
      SELECT * FROM audit_calls WHERE ${inRange} ORDER BY time DESC, seq DESC LIMIT ${rows}) c WHERE ${matches}`);
  let recent = await amongNewest(RECENT_ROWS);
  if (conditions.length === 0) return recent;
  // At this rate the page soon fills, while the index would give thousands of scattered rows to fetch.
  if (recent.length < count && recent.length >= COMMON_MATCHES) {
    recent = await amongNewest(Math.ceil((2 * RECENT_ROWS * count) / recent.length));
  }
  if (recent.length === count) return recent;

  await planWith(tx, 'bitmap');
  return newest(Prisma.sql`(
    SELECT tenant, time, seq, seqs, size, terms FROM audit_calls WHERE ${matches} OFFSET 0) c WHERE ${inRange}`);
}

/**
 * Forces the kind of scan until the transaction ends. The planner would choose badly, since its statistics say little
 * about hashed terms, or are absent.
 */
export async function planWith(tx: Transaction, scan: 'index' | 'bitmap'): Promise<void> {
  await tx.$executeRaw`SELECT set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true),
    set_config('enable_bitmapscan', ${scan === 'bitmap' ? 'on' : 'off'}, true)`;
}
