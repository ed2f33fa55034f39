import { memoize, namesCredential, SECRET_MASK, type CallEvent } from '@toolgate/contracts';
import { isJsonObject, stringifyJson, type Json } from '@toolgate/exact-json';
import type { Identity } from './principal';

/** Shorter values under a name such as `token_use` are settings. */
const MIN_SECRET_CHARS = 16;
const HOLDS_JWT = /eyJ[\w-]{8}[\w-]*\./;

type IdentityFields = Pick<CallEvent, 'user_verified' | 'user_issuer' | 'groups' | 'claims'>;

const NOT_VERIFIED: IdentityFields = { user_verified: false };

const ofVerified = memoize(({ issuer, groups, claims }: Identity): IdentityFields => ({
  user_verified: true,
  user_issuer: issuer.issuer,
  groups: groups && [...groups],
  claims: stringifyJson(withoutSecrets(claims, '')),
}));

/** What a call's event says of its user, which is enough for a replay to judge it. It never has the token. */
export function identityFields(identity: Identity | undefined): IdentityFields {
  return identity ? ofVerified(identity) : NOT_VERIFIED;
}

/** Some providers put a session id, or another service's token, among the claims. */
function withoutSecrets(value: Json, name: string): Json {
  if (typeof value === 'string') {
    const isSecret = HOLDS_JWT.test(value) || (value.length >= MIN_SECRET_CHARS && namesCredential(name));
    return isSecret ? SECRET_MASK : value;
  }
  if (Array.isArray(value)) return value.map((item) => withoutSecrets(item, name));
  if (!isJsonObject(value)) return value;
  // Of a name that is a URL, as Auth0's are, only the end says what the claim holds.
  const masked = ([key, inner = null]: [string, Json | undefined]): [string, Json] => [
    key,
    withoutSecrets(inner, key.slice(key.lastIndexOf('/') + 1)),
  ];
  return Object.fromEntries(Object.entries(value).map(masked));
}
