import { hash } from 'node:crypto';
import type { Member, UserConnection, Voucher } from '@toolgate/contracts';
import { canonicalJson } from '@toolgate/exact-json';

/** Whose a connection is: a user's, or a member's, who lists the source's tools with it. */
export interface Owner {
  voucher: Voucher | { member_id: string };
  user: string;
}

export const memberOwner = ({ id, name }: Pick<Member, 'id' | 'name'>): Owner => ({
  voucher: { member_id: id },
  user: name,
});

/** Equal for one owner only. A member stays the same under a new name. */
export function ownerDigest({ voucher, user }: Owner): string {
  return hash('sha256', canonicalJson([voucher, 'member_id' in voucher ? null : user]));
}

export function ownerView({
  voucher,
  user,
}: Owner): Pick<UserConnection, 'user' | 'user_verified' | 'issuer' | 'key' | 'member_id'> {
  return {
    user,
    user_verified: 'issuer' in voucher,
    issuer: 'issuer' in voucher ? voucher.issuer : null,
    key: 'key' in voucher ? voucher.key : null,
    member_id: 'member_id' in voucher ? voucher.member_id : null,
  };
}
