import { describeApprovers, voteCounts, type Rule } from '@toolgate/contracts';
import { FIRST_ADMIN, hasRole, memberView } from '../../platform/access/member-view';
import type { Transaction } from '../../platform/database/database';

/**
 * Names the rules whose `approvers` too few members can satisfy, as after a misspelt group. With single sign-on there
 * are none, since Toolgate learns of those members only when they sign in.
 */
export async function approverWarnings(tx: Transaction, tenant: string, rules: readonly Rule[]): Promise<string[]> {
  if (!rules.some(({ approvers }) => approvers) || (await tx.signIn.count()) > 0) return [];
  const rows = await tx.member.findMany({ where: { OR: [{ expires_at: null }, { expires_at: { gt: new Date() } }] } });
  const members = [FIRST_ADMIN, ...rows.map(memberView)].filter((one) => hasRole(one, ['admin', 'approver'], tenant));
  return rules.flatMap(({ name, approvers }) => {
    if (!approvers) return [];
    const able = members.filter(({ groups }) => voteCounts(approvers, groups)).length;
    if (able >= approvers.count) return [];
    const who = able === 0 ? 'no member' : `only ${able} member${able === 1 ? '' : 's'}`;
    return `The rule '${name}' needs ${describeApprovers(approvers)}, and ${who} can give one. An admin sets members' roles and groups.`;
  });
}
