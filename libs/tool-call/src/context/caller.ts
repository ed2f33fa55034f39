import type { Passage, RunScope } from '@toolgate/contracts';
import type { Policy, Principal } from './principal';
import type { RunMemory } from './run-memory';

/** The context of a run's calls, as the app asserts it or its key fixes it. */
export interface CallContext {
  readonly user: string | null;
  readonly callSource: string;
  readonly conversation: string | null;
  readonly metadata: Record<string, string>;
}

/** On whose behalf the calls of one run are made. */
export interface Caller extends Pick<Principal, 'policy' | 'gatewayUrl' | 'elicitation'> {
  readonly scope: RunScope;
  readonly runId: string;
  readonly model: string | null;
  readonly context: CallContext;
  readonly memory: RunMemory;
  /** The last user message, for tenants that record prompts. */
  prompt(): string | null;
  /** Reads what is stored of the conversation. The function then gives its texts so far, if they are known. */
  transcript(policy: Policy): Promise<() => readonly Passage[] | undefined>;
}
