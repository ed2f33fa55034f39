import type { KeyPolicy, RunScope, Snapshot } from '@toolgate/contracts';

/** A tenant's snapshot, and the caller's key as that snapshot has it. */
export interface Policy {
  readonly snapshot: Snapshot;
  readonly key: KeyPolicy;
}

/** Who is asking. */
export interface Principal {
  readonly tenant: string;
  /** The key's name, which stays the same when the key is replaced. */
  readonly key: string;
  readonly user: string | null;
  /** The policy as of now. Throws if the key is revoked or the policy cannot be confirmed. */
  policy(): Policy | Promise<Policy>;
}

/** What the principal's runs, approvals and conversations are kept under. */
export function scopeOf({ tenant, key, user }: Principal): RunScope {
  return { tenant, key, user };
}
