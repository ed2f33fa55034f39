import {
  issuerScope,
  type ClaimedUser,
  type IssuerPolicy,
  type KeyPolicy,
  type RunScope,
  type Snapshot,
} from '@toolgate/contracts';
import { keyReaches } from '@toolgate/decision';
import type { JsonObject } from '@toolgate/exact-json';
import type { Elicitation } from '@toolgate/mcp-transport';

/** A user whom an issuer vouches for. It comes with each request, and is never taken from a journal. */
export interface Identity extends ClaimedUser {
  /** As it was when the user was verified. */
  readonly issuer: IssuerPolicy;
  readonly claims: JsonObject;
  /** Milliseconds since the epoch. */
  readonly expiresAt: number;
  /** The issuer's token, for an exchange that an operator configured. A function, so that no log or store gets it. */
  token(): string | null;
  readonly tokenType: 'access_token' | 'id_token';
  /** Asked before each round and call, of a sign-in that can be revoked. Throws if it has been. */
  confirm?(): void | Promise<void>;
}

/** A tenant's snapshot, and the caller's key as that snapshot has it. */
export interface Policy {
  readonly snapshot: Snapshot;
  readonly key: KeyPolicy;
  /** Absent unless the user is verified. */
  readonly identity?: Identity;
}

/** Who is asking. */
export interface Principal {
  readonly tenant: string;
  /** The key's name, which stays the same when the key is replaced. */
  readonly key: string;
  readonly user: string | null;
  /** Null for a user whom the app only asserts. */
  readonly identity: Identity | null;
  /** The policy as of now. Throws if the key is revoked or the policy cannot be confirmed. */
  policy(): Policy | Promise<Policy>;
  /** Where their browser reaches the gateway, for a link. Absent: a link is only a path. */
  readonly gatewayUrl?: () => string;
  /** How a source may ask the user. Absent unless the app or client has said that it shows questions. */
  readonly elicitation?: Elicitation;
}

/** What the principal's runs, approvals and conversations are kept under. */
export function scopeOf({ tenant, key, user, identity }: Principal): RunScope {
  return identity ? { tenant, key, user, issuer: issuerScope(identity.issuer) } : { tenant, key, user };
}

/** Whether the key could have been used to read a result that is marked as untrusted. */
export function reachesUntrusted({ snapshot, key }: Policy): boolean {
  return snapshot.sources.some(
    ({ label, untrusted, untrusted_tools }) => (untrusted || untrusted_tools.length > 0) && keyReaches(key, label),
  );
}
