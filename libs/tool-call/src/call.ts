import type { ApprovalState, CallEvent, CallSummary, OutcomeEvent, RunFacts } from '@toolgate/contracts';
import type { FilePart, TextPart } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';

export interface Refusal {
  /** A stable code for the log. */
  readonly reason: string;
  /** For the model. */
  readonly message: string;
  readonly rule?: string | null;
}

/** The app's answer to its own `require_approval`. */
export interface AppAnswer {
  readonly approvalId: string;
  readonly approve: boolean;
  readonly reason?: string | null;
}

export interface CallRequest {
  /** The name that the model knows. */
  readonly name: string;
  /** As the model wrote them. */
  readonly arguments: string;
  /** Set when the loop has ruled the call out, so that it is only recorded. */
  readonly refusal?: Refusal;
  /** The approver's approval that the call was held for. */
  readonly approvalId?: string;
  readonly appAnswer?: AppAnswer;
  /** Cancels the call, also after it was sent. */
  readonly signal?: AbortSignal;
  /** Passed on to the server, in `_meta`. */
  readonly traceparent?: string;
  readonly onProgress?: (params: JsonObject) => void;
}

/** Plain data, so that a journal can hold it. */
export interface CallResult {
  readonly state: 'settled';
  readonly summary: CallSummary;
  readonly content: readonly (TextPart | FilePart)[];
  readonly isError: boolean;
  /** What the call added to what rules see as `run`. */
  readonly facts: RunFacts;
  /** Set when the server answered with an HTTP status or a JSON-RPC error in place of a result. */
  readonly failure?: { readonly kind: 'http' | 'rpc'; readonly code: number };
}

export interface HeldCall {
  readonly state: 'held';
  readonly summary: CallSummary;
  readonly approval: Pick<ApprovalState, 'id' | 'audience'>;
}

/** `toMcp` gives the cleaned result in MCP's shape. Only the process that received the result has it. */
export type CallState = HeldCall | (CallResult & { readonly toMcp?: () => JsonObject });

export interface Hold {
  readonly audience: ApprovalState['audience'];
  readonly digest: string;
  readonly message: string | null;
  readonly event: CallEvent;
}

/** Where one call is recorded: the audit log and, if the run has one, its journal. */
export interface CallLedger {
  /** Finds or creates the approval that the call waits for. */
  hold(hold: Hold): Promise<ApprovalState>;
  approval(id: string): Promise<ApprovalState | undefined>;
  /**
   * Makes a decision durable and spends the approvals, all or nothing. False if one was spent already.
   * `ifLost` is what the call comes to if no result is ever recorded.
   */
  decide(event: CallEvent, spend: readonly string[], ifLost: CallResult): Promise<boolean>;
  /** Throws if this process may send nothing more for the run. */
  beforeSend(): void;
  /** Records how the call ended, without holding up the run. */
  settle(event: OutcomeEvent, result: CallResult | null): void;
}
