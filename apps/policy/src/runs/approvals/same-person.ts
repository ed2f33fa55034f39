import { readUser } from '@toolgate/contracts';
import type { KnownMember } from '../../platform/access/access';

/** The claims by which apps commonly know a person. */
const NAMING_CLAIMS = ['sub', 'email', 'preferred_username', 'name', 'upn', 'oid'];

/**
 * Whether a call's user is the member, by any name that the member is known to have. `userClaims` are those in which
 * the tenant's issuers name users.
 */
export function isSamePerson(user: string, { id, name, claims }: KnownMember, userClaims: readonly string[]): boolean {
  const names = [...NAMING_CLAIMS, ...userClaims].flatMap((user_claim) => {
    // An address that is not verified still counts, since a match only refuses.
    const read = readUser({ user_claim, groups_claim: '' }, { ...claims, email_verified: true });
    return 'user' in read ? read.user : [];
  });
  return [id, name, ...names].map(comparable).includes(comparable(user));
}

/** Names that differ only in case, spacing or the form of their characters are one person's. */
function comparable(name: string): string {
  return name.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ').trim();
}
