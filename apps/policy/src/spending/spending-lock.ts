import type { Transaction } from '../platform/database/database';
import { PREPARED } from '../platform/database/statement-name';

/** Any number, the same in every release. */
const LOCK_CLASS = 7_406_482;
/** Tenants share this many locks, since one report may cover more tenants than Postgres has room to lock. */
const LOCKS = 32;

/** Whoever writes these tenants' usage, counters or reservations holds this until the commit. */
export async function lockSpending(tx: Transaction, tenants: readonly string[]): Promise<void> {
  await tx.$executeRaw`${PREPARED}
    SELECT pg_advisory_xact_lock(${LOCK_CLASS}::int, lock) FROM (
      SELECT DISTINCT hashtext(tenant) & ${LOCKS - 1}::int AS lock FROM unnest(${tenants}::text[]) tenant ORDER BY 1) locks`;
}
