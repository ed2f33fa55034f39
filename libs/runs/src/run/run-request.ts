import type { CallSummary, RunFacts } from '@toolgate/contracts';
import type {
  DeltaListener,
  Dialect,
  ModelRequest,
  ToolCallPart,
  ToolChoice,
  ToolDefinition,
  Usage,
} from '@toolgate/conversation';
import type {
  AskingCall,
  CallContext,
  NamedTool,
  OfferedTool,
  SearchOptions,
  SourceRequest,
} from '@toolgate/tool-call';
import type { LoopCall, LoopListener, LoopResult, Prompt } from '../loop/loop';

/** A request of any model API, as its codec hands it to the engine. */
export interface RunRequest {
  /** The API's name, which is the default call source. */
  readonly api: string;
  readonly model: ModelRequest;
  readonly sources: readonly SourceRequest[];
  readonly functions: readonly ToolDefinition[];
  /** The kind of provider that the request was read for, if its reading depends on that. */
  readonly readFor?: Dialect;
  /** Whether the next request may lack the MCP rounds, so that the id of a function call has to lead back to them. */
  readonly hidesRounds: boolean;
  /** The app's cap on MCP calls. */
  readonly maxCalls?: number;
  /** What rules see as `run` at the start. Only from the gateway's own records, never from the app. */
  readonly facts?: RunFacts;
  /** Its `functions` are among the request's, and not in `toolList`. */
  readonly search?: SearchOptions;
  /** What the model is offered at first, if not the functions and then the MCP tools. */
  readonly toolList?: (tools: readonly OfferedTool[]) => ToolDefinition[];
  /** The conversation, once the names of the tools are known. */
  prompt(tools: readonly OfferedTool[]): Omit<Prompt, 'toolChoice'>;
  /** Throws a 400 for a choice that these tools cannot meet. */
  readonly toolChoice?: (tools: readonly OfferedTool[]) => ToolChoice;
  /** What makes two requests the same: the body, less inline credentials and the choice to stream. */
  identity(): unknown;
}

/** What the app says about a request, outside its conversation. */
export interface RunOptions {
  readonly context: CallContext;
  readonly idempotencyKey: string | null;
  /** The run to resume. */
  readonly resume: string | null;
  /** Whether the client says that it has sent this request before. */
  readonly retry: boolean;
  /** On the monotonic clock: how long the request may wait for an approver, or for another holder of its run. */
  readonly waitUntil: number;
}

export interface RunStart {
  readonly runId: string;
  /** Seconds since 1970. A replay keeps the time of the first attempt. */
  readonly created: number;
  /** The sources that answered. */
  readonly labels: readonly string[];
  /** Those that the model is offered from the start. */
  readonly tools: readonly OfferedTool[];
  /** Also knows each deferred tool, once the model has called it. */
  readonly toolNamed: (name: string) => NamedTool | undefined;
}

/** A run that resumes or replays tells all of it again, from its start. */
export interface RunListener extends LoopListener {
  /** Discovery is over. Nothing should be sent yet: an error may still set the status. */
  start?(start: RunStart): void;
  /** Of a streamed run: the provider has accepted a round, or the run is about to take a long time. */
  underWay?(): void;
  /** A call is leaving for its server, or waits for the run that sent it. May be told more than once. */
  sending?(call: LoopCall): void;
  /** Of a streamed run. */
  delta?: DeltaListener;
}

export interface RunOutcome extends RunStart, LoopResult {
  /** When the model last answered, in seconds since 1970. A replay keeps it. */
  readonly answered: number;
  /** Of all rounds. */
  readonly usage: Usage | undefined;
  readonly warnings: readonly string[];
  readonly involvedMcp: boolean;
  /** The held calls of earlier turns that this run's request brought to an end. */
  readonly earlierCalls: readonly CallSummary[];
  /** The calls of earlier turns that still wait for the user. */
  readonly earlierAsking: readonly AskingCall[];
  /** If the run awaits an approver or the user, the sentence that the app's user reads in place of an answer. */
  readonly waitingText: string | undefined;
  /** What the run and its history add to the request's `facts`. */
  readonly facts: RunFacts;
  /** The id under which the app receives a call of the last round. */
  handedId(call: ToolCallPart): string;
}
