import { GENESIS, openEvent, type ChainLink, type StoredEvent } from '@toolgate/audit-chain';
import { column } from '../../platform/database/column';
import { Prisma, type Transaction } from '../../platform/database/database';

export interface Head {
  seq: number;
  hash: string;
}

export const EMPTY_HEAD: Head = { seq: 0, hash: GENESIS };

/** The most that one read loads into memory, not counting its last row. */
export const PAGE_BYTES = 8 * 2 ** 20;

/** `OFFSET 0` keeps this a look-up by key for each row, whatever statistics the planner has. */
const PAYLOAD = Prisma.sql`LEFT JOIN LATERAL (
  SELECT salt, payload FROM audit_payloads WHERE tenant = e.tenant AND seq = e.seq OFFSET 0) p ON true`;

export async function readHead(sql: Transaction, tenant: string): Promise<Head> {
  const [head] = await sql.$queryRaw<Head[]>`
    SELECT seq::float8, hash FROM audit_events e WHERE tenant = ${tenant} ORDER BY e.seq DESC LIMIT 1`;
  return head ?? EMPTY_HEAD;
}

/** The links after `after`, up to `through`, in order. It stops early at `maxBytes`. `wanted` may test `header`. */
export function readLinks(
  sql: Transaction,
  tenant: string,
  after: number,
  through: number,
  wanted = Prisma.sql`true`,
  maxBytes = PAGE_BYTES,
): Promise<ChainLink[]> {
  return sql.$queryRaw`
    SELECT seq::float8, header, prev, hash, salt, payload FROM (
      SELECT e.seq, header, prev, hash, salt, payload, sum(octet_length(header) + coalesce(octet_length(payload), 0))
        OVER (ORDER BY e.seq ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW EXCLUDE CURRENT ROW) AS before
      FROM audit_events e ${PAYLOAD}
      WHERE e.tenant = ${tenant} AND e.seq > ${after}::bigint AND e.seq <= ${through}::bigint AND ${wanted}) page
    WHERE coalesce(before, 0) < ${maxBytes} ORDER BY page.seq`;
}

/** The events with these numbers, by number. */
export async function readEvents(
  sql: Transaction,
  tenant: string,
  seqs: readonly number[],
): Promise<Map<number, StoredEvent>> {
  if (seqs.length === 0) return new Map();
  const rows = await sql.$queryRaw<ChainLink[]>`
    SELECT e.seq::float8, header, payload FROM unnest(${column('bigint', seqs)}) wanted,
      LATERAL (SELECT * FROM audit_events WHERE tenant = ${tenant} AND seq = wanted OFFSET 0) e ${PAYLOAD}`;
  return new Map(rows.map((row) => [row.seq, openEvent(row)]));
}
