import type { KnownMember } from '../../platform/access/access';

/** The claims by which apps commonly know a person. */
const NAMING_CLAIMS = ['sub', 'email', 'preferred_username', 'name', 'upn', 'oid'];

/** Whether a call's user is the member, by any name that the member is known to have. */
export function isSamePerson(user: string, { id, name, claims }: KnownMember): boolean {
  const names = [id, name, ...NAMING_CLAIMS.flatMap((claim) => claims[claim] ?? [])];
  return names.map(comparable).includes(comparable(user));
}

/** Names that differ only in case, spacing or the form of their characters are one person's. */
function comparable(name: string): string {
  return name.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ').trim();
}
