import { ALL_TENANTS } from '@toolgate/contracts';
import type { Transaction } from '../database/database';
import { FIRST_ADMIN, memberView } from './member-view';

/** Whether a member still exists, has not expired, and may configure the tenant. */
export async function isOperator(tx: Transaction, id: string, tenant: string): Promise<boolean> {
  if (id === FIRST_ADMIN.id) return true;
  const row = await tx.member.findUnique({ where: { id } });
  if (!row || (row.expires_at && row.expires_at <= new Date())) return false;
  return memberView(row).grants.some(
    (grant) => ['admin', 'operator'].includes(grant.role) && [ALL_TENANTS, tenant].includes(grant.tenant),
  );
}
