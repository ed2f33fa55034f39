import type { Statements } from './database';
import { PREPARED } from './statement-name';

const held = new WeakMap<Statements, Set<string>>();

/**
 * Makes a tenant's transactions take turns at opening runs and at changing the totals of limits. Take it before any
 * other lock, and read in a later statement, since a statement sees only what was committed before it began to wait.
 * Taking it again costs nothing.
 */
export async function lockCalls(tx: Statements, tenant: string): Promise<void> {
  const tenants = held.get(tx) ?? new Set<string>();
  if (tenants.has(tenant)) return;
  await tx.$executeRaw`${PREPARED} SELECT pg_advisory_xact_lock(hashtextextended('runs ' || ${tenant}, 0))`;
  held.set(tx, tenants.add(tenant));
}
