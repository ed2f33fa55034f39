import { ALL_TENANTS, invalidField, ToolgateError, type Member, type MemberInput } from '@toolgate/contracts';
import { FIRST_ADMIN, memberView } from '../../platform/access/member-view';
import type { Transaction } from '../../platform/database/database';
import { outlivesTenant } from './outlives-tenant';

/** Names that a reader of the log would take for the same are equal in this form. */
const plain = (name: string): string =>
  name
    .normalize('NFKC')
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/\s+/g, ' ')
    .trim()
    .toLowerCase();

/** Refuses a member whom the log could not tell from another, or whose role is void. What was so `before` may stay. */
export async function checkMember(tx: Transaction, input: MemberInput, before: Member | null): Promise<void> {
  const name = plain(input.name);
  if (input.name !== before?.name) {
    if (name === FIRST_ADMIN.name) throw invalidField('name', 'that is the name of the admin token. Choose another');
    if (/^\(.*\)$/.test(name)) throw invalidField('name', "in the log, a name in brackets is Toolgate's own");
  }

  const others = (await tx.member.findMany({ where: { id: { not: before?.id } } })).map(memberView);
  const twin = others.find((other) => areTwins(input, other) && !(before && areTwins(before, other)));
  if (twin) {
    const message = `Invalid 'name': the tenant already has the member '${twin.name}'. Choose another name.`;
    throw new ToolgateError('conflict', message, { param: 'name' });
  }

  const named = input.grants.flatMap((grant) => (outlivesTenant(grant) ? [] : grant.tenant));
  const deleted = await tx.tenant.findFirst({ where: { name: { in: named }, deleted_at: { not: null } } });
  if (deleted) throw invalidField('grants', `the tenant '${deleted.name}' is deleted, so it can only have auditors`);
}

/** Whether two members have one name in one tenant. */
function areTwins(one: MemberInput, other: Member): boolean {
  if (plain(one.name) !== plain(other.name)) return false;
  const tenants = new Set(one.grants.map(({ tenant }) => tenant));
  return tenants.has(ALL_TENANTS) || other.grants.some(({ tenant }) => tenant === ALL_TENANTS || tenants.has(tenant));
}
