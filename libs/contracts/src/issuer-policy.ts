import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';

const MAX_USER_CHARS = 512;

/** An identity provider whose tokens name a tenant's users. */
export const issuerPolicySchema = z.object({
  name: z.string(),
  issuer: z.string(),
  audience: z.string(),
  jwks_url: z.string().nullable(),
  user_claim: z.string(),
  groups_claim: z.string(),
  /** As a key's, for a token that is sent with no key. */
  tools: z.array(z.string()).nullable(),
  models: z.array(z.string()).nullable().default(null),
  attach: z.array(z.string()),
  client_id: z.string().nullable(),
});
export type IssuerPolicy = z.infer<typeof issuerPolicySchema>;

/** Names the users of an issuer. One that is pointed at another provider, or at another claim, has other users. */
export function issuerScope(issuer: Pick<IssuerPolicy, 'name' | 'issuer' | 'user_claim'>): string {
  return JSON.stringify([issuer.name, issuer.issuer, issuer.user_claim]);
}

/** What finds an issuer's tenant, as a hash finds a key's. The prefix keeps any key from hashing to it. */
export function issuerLookup({ issuer, audience }: Pick<IssuerPolicy, 'issuer' | 'audience'>): string {
  return `issuer:${JSON.stringify([issuer, audience])}`;
}

/** Whether keys that are read from this URL are safe from others on the network. */
export function isSecureUrl(url: string): boolean {
  const { protocol, hostname } = new URL(url);
  return protocol === 'https:' || (protocol === 'http:' && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname));
}

export interface ClaimedUser {
  readonly user: string;
  /** Null if they are not known: the token says that it left them out, or has something other than names. */
  readonly groups: readonly string[] | null;
}

/** The user and groups in a token's verified claims. A `problem` completes the sentence "The token …". */
export function readUser(
  { user_claim, groups_claim }: Pick<IssuerPolicy, 'user_claim' | 'groups_claim'>,
  claims: JsonObject,
): ClaimedUser | { problem: string } {
  const named = claimAt(claims, user_claim);
  const user = typeof named === 'bigint' || Number.isSafeInteger(named) ? `${named as number | bigint}` : named;
  if (typeof user !== 'string' || user.trim() === '' || user.length > MAX_USER_CHARS) {
    return { problem: `names no user in its claim '${user_claim}'` };
  }
  // Some providers let anyone enter any address.
  if (user_claim === 'email' && (claims.email_verified === false || claims.email_verified === 'false')) {
    return { problem: 'has an e-mail address that is not verified' };
  }
  return { user, groups: groupsOf(claims, groups_claim) };
}

function groupsOf(claims: JsonObject, name: string): string[] | null {
  const groups = claimAt(claims, name) ?? null;
  if (typeof groups === 'string') return [groups];
  if (Array.isArray(groups)) return groups.filter((group) => typeof group === 'string');
  // Entra leaves the claim out for a user who has too many groups, and says so in one of these.
  const leftOut = claimAt(claims._claim_names, name) !== undefined || (name === 'groups' && claims.hasgroups === true);
  return groups === null && !leftOut ? [] : null;
}

/** The claim of this name, or else the one at this dotted path, such as Keycloak's `realm_access.roles`. */
function claimAt(claims: Json | undefined, name: string): Json | undefined {
  const member = (value: Json | undefined, key: string): Json | undefined =>
    isJsonObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  return member(claims, name) ?? name.split('.').reduce(member, claims);
}
