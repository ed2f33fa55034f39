import type {
  ApprovalState,
  CallEvent,
  CallSummary,
  Charge,
  HoldingRule,
  OutcomeEvent,
  RunFacts,
  Unredacted,
} from '@toolgate/contracts';
import type { FilePart, TextPart, ToolDefinition } from '@toolgate/conversation';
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
  /** The model round that asked for the call. */
  readonly step?: number;
  /** Set when the loop has already refused the call. It is then recorded and not sent. */
  readonly refusal?: Refusal;
  /** The approver's approval that the call was held for. */
  readonly approvalId?: string;
  /** Set to go on with a call whose source has asked. */
  readonly pauseId?: string;
  readonly appAnswer?: AppAnswer;
  /** Cancels the call, also after it was sent. */
  readonly signal?: AbortSignal;
  /** Passed on to the server, in `_meta`. */
  readonly traceparent?: string;
  readonly onProgress?: (params: JsonObject) => void;
}

/** How a call ended. It is plain data, so that a journal can hold it. */
export interface CallResult {
  readonly state: 'settled';
  readonly summary: CallSummary;
  readonly content: readonly (TextPart | FilePart)[];
  readonly isError: boolean;
  /** What the call added to what rules see as `run`. */
  readonly facts: RunFacts;
  /** Set when the server answered with an HTTP status or a JSON-RPC error in place of a result. */
  readonly failure?: { readonly kind: 'http' | 'rpc'; readonly code: number };
  /** The client capabilities for whose lack the server would not go on. */
  readonly needs?: JsonObject;
  /** Set if its source had asked the user on the way. */
  readonly asked?: true;
  /** The MCP tools that a search found, if its request needs more than their names. */
  readonly found?: readonly { readonly label: string; readonly tool: string; readonly definition: ToolDefinition }[];
}

export interface HeldCall {
  readonly state: 'held';
  readonly summary: CallSummary;
  /** `messages` are those that the authors of its rules wrote. */
  readonly approval: Pick<ApprovalState, 'id' | 'audience'> & { readonly messages?: readonly string[] };
}

/** A source's question to the user, cleaned. `key` tells it from the others that were asked with it. */
export type Question = { readonly key: string; readonly message: string } & (
  { readonly mode: 'form'; readonly requestedSchema: JsonObject } | { readonly mode: 'url'; readonly url: string }
);

/** A call that has been sent, and waits for the answers to its source's questions. */
export interface AskingCall extends Pick<CallResult, 'summary' | 'facts'> {
  readonly state: 'held';
  readonly asks: {
    /** That of its pause. */
    readonly id: string;
    /** Counts the times that the call has asked, from 1. */
    readonly round: number;
    readonly questions: readonly Question[];
    /** Which of them have an answer, if the store has been asked. */
    readonly answered?: readonly boolean[];
    readonly expiresAt: string;
  };
}

export function isAsking(state: CallState): state is AskingCall {
  return 'asks' in state;
}

/** `toMcp` gives the cleaned result in MCP's shape. Only the process that received the result has it. */
export type CallState = HeldCall | AskingCall | (CallResult & { readonly toMcp?: () => JsonObject });

export interface Hold {
  readonly audience: ApprovalState['audience'];
  /** A digest of the source, the tool and the arguments. */
  readonly digest: string;
  /** A digest of what else must be equal for another call to share the approval. */
  readonly terms: string;
  readonly rules: HoldingRule[];
  readonly event: CallEvent;
  /** For the approver alone, if `event` has been through redaction. */
  readonly unredacted?: Unredacted;
}

/** A refusal, or with a nonce in its event the intent to send. */
export interface CallDecision {
  readonly event: CallEvent;
  readonly spend: readonly string[];
  /** The result that stands if no outcome is ever recorded. */
  readonly ifLost: CallResult;
  /**
   * Adds `tool` to the conversation's `called`. With `revision`, the write is `stale` unless the conversation is still
   * at that revision.
   */
  readonly counts?: { readonly tool: string; readonly revision: number | undefined };
  /** What the call adds to limits. The write is `stale` if a total is on the other side of its limit than `event` says. */
  readonly charges?: Charge[];
}

/** Where one call is recorded: the audit log, its conversation and, unless it came by `/mcp`, its run's journal. */
export interface CallRecorder {
  /** Finds or creates the approval that the call waits for. */
  hold(hold: Hold): Promise<ApprovalState>;
  approval(id: string): Promise<ApprovalState | undefined>;
  /** The sum in the window of each charge, which the rules of this revision made. */
  totals(charges: Charge[], revision: number): Promise<string[]>;
  /** Gives up an approval that does not cover the rules which hold the call by now. */
  replaceApproval(id: string): Promise<void>;
  /**
   * Commits the decision in one transaction. Nothing is written if it gives `spent` (an approval cannot be spent) or
   * `stale` (the conversation or a total has changed).
   */
  recordDecision(decision: CallDecision): Promise<'committed' | 'spent' | 'stale'>;
  /** Throws if this request may send nothing more. */
  beforeSend(): void;
  /** Records how the call ended, without holding up the run. */
  recordOutcome(event: OutcomeEvent, result: CallResult): void;
  /** Records a search, without holding up the run. It sends nothing, so it needs no intent. */
  recordSearch(events: [CallEvent, OutcomeEvent], result: CallResult): void;
  /** Takes back an intent whose call never left, so that a retry of the request makes the call. */
  recordUnsent(event: OutcomeEvent): void;
}
