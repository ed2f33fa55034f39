import type { KeyPolicy, RunScope, Snapshot } from '@toolgate/contracts';
import type { RunMemory } from './run-memory';

export interface Policy {
  readonly snapshot: Snapshot;
  readonly key: KeyPolicy;
}

/** What the app asserts, or its key fixes. */
export interface CallContext {
  readonly user: string | null;
  readonly callSource: string;
  readonly conversation: string | null;
  readonly metadata: Record<string, string>;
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

/** On whose behalf the calls of one run are made. */
export interface Caller extends Pick<Principal, 'policy'> {
  readonly runId: string;
  readonly model: string | null;
  readonly context: CallContext;
  readonly memory: RunMemory;
  /** The last user message, for tenants that record prompts. */
  prompt(): string | null;
}
