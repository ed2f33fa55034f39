import type { RoleGrant } from '@toolgate/contracts';

/** A deleted tenant has nothing left but its log, and so no role but that of reading it. */
export const outlivesTenant = ({ role }: RoleGrant): boolean => role === 'auditor';

/** The grants that remain when `tenant` is deleted. */
export function grantsWithout<Grant extends RoleGrant>(grants: readonly Grant[], tenant: string): Grant[] {
  return grants.filter((grant) => grant.tenant !== tenant || outlivesTenant(grant));
}
