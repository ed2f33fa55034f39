import type { Member, Role } from '@toolgate/contracts';
import { createContext, use } from 'react';

/**
 * The roles that have each ability, besides admins, who have them all. The API enforces this; the console only hides
 * what the API would refuse.
 */
const ROLES = {
  administer: [],
  configure: ['operator'],
  read: ['operator', 'auditor'],
  decide: ['approver'],
  'see approvals': ['operator', 'auditor', 'approver'],
} satisfies Record<string, Role[]>;

export type Ability = keyof typeof ROLES;

export interface Session {
  member: Member;
  tenant: string;
  /** Whether that tenant has been deleted. */
  deleted: boolean;
  /** `/tenants/NAME`, to start API paths with. */
  api: string;
  /** `/t/NAME`, to start links with. */
  home: string;
  may: (ability: Ability) => boolean;
}

export function sessionIn(tenant: string, member: Member, deleted = false): Session {
  const held = member.grants.filter((grant) => ['*', tenant].includes(grant.tenant)).map(({ role }) => role);
  const name = encodeURIComponent(tenant);
  const may = (ability: Ability): boolean => ['admin' as const, ...ROLES[ability]].some((role) => held.includes(role));
  return { member, tenant, deleted, api: `/tenants/${name}`, home: `/t/${name}`, may };
}

export const SessionContext = createContext<Session | null>(null);

export const useSession = (): Session => use(SessionContext) as Session;
