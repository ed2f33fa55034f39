import { ToolgateError } from '@toolgate/contracts';
import type { Transaction } from '../../platform/database/database';

/**
 * Whoever erases a tenant's data holds this lock, and so does whoever places a legal hold. Nothing is therefore erased
 * after a hold has been acknowledged. Take it before any lock but that of the configuration.
 */
export async function lockErasing(tx: Transaction, tenant: string): Promise<void> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${`retention ${tenant}`}, 0))`;
}

/** The answer stays true until the transaction ends. */
export async function mayErase(tx: Transaction, tenant: string): Promise<boolean> {
  await lockErasing(tx, tenant);
  return (await tx.tenant.count({ where: { name: tenant, legal_hold: true } })) === 0;
}

export async function requireNoHold(tx: Transaction, tenant: string): Promise<void> {
  if (await mayErase(tx, tenant)) return;
  throw new ToolgateError(
    'conflict',
    `The tenant '${tenant}' is under a legal hold, so nothing of it is erased or deleted. An admin can set legal_hold to false.`,
  );
}
