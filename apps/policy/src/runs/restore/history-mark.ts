import type { HistoryMark } from '@toolgate/contracts';
import type { Transaction } from '../../platform/database/database';
import { NOW } from '../../platform/database/database-clock';

/**
 * Reads the end of a tenant's chain, as a mark of how far the database had come. Commits are ordered, so a database
 * that has the marked event has everything committed before it.
 */
export async function readMark(sql: Transaction, tenant: string): Promise<HistoryMark | undefined> {
  const [mark] = await sql.$queryRaw<HistoryMark[]>`
    SELECT 1 AS version, installation, tenant, seq::float8, hash, (extract(epoch FROM ${NOW}) * 1000)::float8 AS time
    FROM place, audit_events e WHERE tenant = ${tenant} ORDER BY e.seq DESC LIMIT 1`;
  return mark;
}

/** Whether this database has lost a marked event. A mark from before its last restore has been dealt with. */
export async function hasLost(sql: Transaction, mark: HistoryMark): Promise<boolean> {
  const lost = await sql.$queryRaw<unknown[]>`
    SELECT id FROM place WHERE installation = ${mark.installation}
      AND NOT EXISTS (SELECT FROM audit_events WHERE tenant = ${mark.tenant} AND seq = ${mark.seq}::bigint AND hash = ${mark.hash})
      AND NOT EXISTS (SELECT FROM restores WHERE extract(epoch FROM time) * 1000 >= ${mark.time}::float8)`;
  return lost.length > 0;
}
