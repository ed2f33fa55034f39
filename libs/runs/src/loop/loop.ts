import type { Round, RoundInput, ToolCallPart, ToolChoice, Turn } from '@toolgate/conversation';
import type { AppAnswer, CallState, Refusal } from '@toolgate/tool-call';

export interface Prompt {
  readonly turns: readonly Turn[];
  readonly toolChoice?: ToolChoice;
  /** How many of the first turns come from the API's own records, whose facts the request brings. */
  readonly vouched?: number;
  /**
   * Calls at the end of `turns` that the app has just approved or declined. They are settled first, and their
   * results are followed by the turns in `then`.
   */
  readonly answered?: {
    readonly calls: readonly { readonly part: ToolCallPart; readonly appAnswer: AppAnswer }[];
    readonly then: readonly Turn[];
  };
}

export interface LoopRules {
  /** The names of the app's own functions. */
  readonly functions: ReadonlySet<string>;
  readonly maxRounds: number;
  readonly maxCallsPerRound: number;
  /** The app's cap on the MCP calls of the whole run. */
  readonly maxCalls: number;
}

/** A call that is the gateway's to settle: any that is not to one of the app's functions. */
export interface LoopCall {
  /** Step 0 holds the answered calls of the prompt; rounds count from 1. */
  readonly step: number;
  readonly index: number;
  readonly part: ToolCallPart;
  readonly refusal?: Refusal;
  readonly appAnswer?: AppAnswer;
}

/** The loop keeps no state of its own that a resumed run needs: these may answer from a journal. */
export interface LoopPorts {
  round(step: number, input: RoundInput): Promise<Round>;
  call(call: LoopCall): Promise<CallState>;
  /** True once the held calls are worth trying again; false if the request may not wait that long. */
  awaitHeld(states: readonly CallState[]): Promise<boolean>;
}

/** In order: `round`, then `call` once for each of its calls, as each is settled or finally held. */
export interface LoopListener {
  /** `calls` are about to be settled. The round's other calls are the app's. */
  round?(round: Round | null, calls: readonly LoopCall[]): void;
  call?(call: LoopCall, state: CallState): void;
}

export interface Step {
  /** Null for step 0. */
  readonly round: Round | null;
  readonly calls: readonly { readonly part: ToolCallPart; readonly state: CallState }[];
}

export interface LoopResult {
  /** A run that ends on calls that only the app's approval holds is `completed`. */
  readonly status: 'completed' | 'awaiting_approval' | 'awaiting_input' | 'round_limit';
  readonly steps: readonly Step[];
  /** The calls of the last round that the app must run. */
  readonly functionCalls: readonly ToolCallPart[];
}
