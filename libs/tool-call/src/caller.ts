import type { KeyPolicy, Snapshot } from '@toolgate/contracts';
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

/** On whose behalf the calls of one run are made. */
export interface Caller {
  readonly runId: string;
  readonly model: string | null;
  readonly context: CallContext;
  readonly memory: RunMemory;
  /** The policy as of now. Throws if the key is revoked or the policy cannot be confirmed. */
  policy(): Policy | Promise<Policy>;
  /** The last user message, for tenants that record prompts. */
  prompt(): string | null;
}
