import { PLAYGROUND_SENDER, readUser, type CallEvent } from '@toolgate/contracts';
import { isJsonObject, tryParseJson, type JsonObject } from '@toolgate/exact-json';
import type { KnownMember } from '../../platform/access/access';

/** The claims by which apps commonly know a person. */
const NAMING_CLAIMS = ['sub', 'email', 'preferred_username', 'name', 'upn', 'oid'];

/** What a person is called. Toolgate knows them by `own`; `claimed` are from their token, and may not be unique. */
export interface Names {
  own: string[];
  claimed: string[];
}

/** `userClaims` are those in which the tenant's issuers name users. */
export function namesOfMember({ id, name, claims }: KnownMember, userClaims: readonly string[]): Names {
  return { own: [id, name], claimed: namesIn(claims, [...NAMING_CLAIMS, ...userClaims]) };
}

/** Who asks for a call: its user, and the member who sent it from the playground. */
export function namesOfAsker({ user, metadata, claims }: Pick<CallEvent, 'user' | 'metadata' | 'claims'>): Names {
  const own = [user, metadata[PLAYGROUND_SENDER.id], metadata[PLAYGROUND_SENDER.name]];
  const read = claims === undefined ? undefined : tryParseJson(claims);
  return {
    own: own.filter((name) => typeof name === 'string'),
    claimed: isJsonObject(read) ? namesIn(read, NAMING_CLAIMS) : [],
  };
}

/** Two who only claim the same name, as two John Smiths do, are different people. */
export function isSamePerson(one: Names, other: Names): boolean {
  return isCalled(one, other.own) || isCalled(other, one.own);
}

function isCalled({ own, claimed }: Names, names: readonly string[]): boolean {
  const known = new Set([...own, ...claimed].map(comparable));
  return names.some((name) => known.has(comparable(name)));
}

function namesIn(claims: JsonObject, wanted: readonly string[]): string[] {
  return wanted.flatMap((user_claim) => {
    // An address that is not verified still counts, since a match only refuses.
    const read = readUser({ user_claim, groups_claim: '' }, { ...claims, email_verified: true });
    return 'user' in read ? read.user : [];
  });
}

/** Names that differ only in case, spacing or the form of their characters are one person's. */
function comparable(name: string): string {
  return name.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ').trim();
}
