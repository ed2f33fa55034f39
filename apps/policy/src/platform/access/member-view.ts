import { ALL_TENANTS, type Member, type Role, type RoleGrant } from '@toolgate/contracts';
import type { Member as MemberRow } from '../../generated/client';

/** Whoever holds TOOLGATE_ADMIN_TOKEN. */
export const FIRST_ADMIN: Member = {
  id: 'admin',
  name: 'admin',
  grants: [{ tenant: ALL_TENANTS, role: 'admin' }],
  groups: [],
  expires_at: null,
};

/** Without a tenant, only a grant for all tenants counts. */
export function hasRole({ grants }: Member, roles: readonly Role[], tenant?: string): boolean {
  return grants.some((grant) => roles.includes(grant.role) && [ALL_TENANTS, tenant].includes(grant.tenant));
}

export const isAdmin = (member: Member): boolean => hasRole(member, ['admin']);

export function memberView({ id, name, grants, groups, expires_at }: MemberRow): Member {
  return { id, name, grants: grants as RoleGrant[], groups, expires_at: expires_at?.toISOString() ?? null };
}
