import type { IncomingHttpHeaders } from 'node:http';
import type { JsonObject } from '@toolgate/exact-json';

export interface ScriptedCall {
  readonly name: string;
  /** Text is sent as it is, so it may be empty or broken. */
  readonly arguments?: JsonObject | string;
  readonly id?: string;
}

/** What the model does in answer to one request. */
export interface ModelStep {
  /** A list gives the chunks of a stream. */
  readonly text?: string | readonly string[];
  /** Signed in the dialect's way. A later request that has this step's calls must bring it back unchanged. */
  readonly reasoning?: string;
  /** A message before the answer, for kind `openai-responses`. */
  readonly commentary?: string;
  /** Why the model declines, for kinds `openai-responses` and `anthropic`. */
  readonly refusal?: string;
  readonly calls?: readonly ScriptedCall[];
  /** Default: 10 in, 2 out. The totals include `cached` and `reasoning`. */
  readonly usage?: { input: number; output: number; cached?: number; reasoning?: number };
  /** In place of the natural finish reason. */
  readonly finish?: 'stop' | 'length';
  /** More fields for the assistant message of kind `openai`. */
  readonly extra?: JsonObject;
  /** Refuses with this status and `error` as the message. */
  readonly status?: number;
  readonly error?: string;
  /** The whole body of that refusal, in place of the dialect's own. */
  readonly errorBody?: JsonObject;
  readonly headers?: Readonly<Record<string, string>>;
  /** Awaited before each event of a stream. */
  readonly beforeChunk?: (index: number, event: string) => unknown;
  /** In place of a stream's closing events: a clean end, a reset, or an error event. Unstreamed, each is a reset. */
  readonly fault?: 'cut' | 'reset' | 'error-event';
  /** Answers with plain JSON even if a stream was asked for. */
  readonly unstreamed?: boolean;
  /** Answers with exactly these bytes, one write each. The default type is `text/event-stream`. */
  readonly raw?: readonly (string | Uint8Array)[];
}

export interface ReceivedRequest {
  /** With its query. */
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  readonly text: string;
  /** Large integers are `bigint`s. */
  readonly body: unknown;
  /** Its place among all the requests that this model got. */
  readonly index: number;
  /** How many rounds of calls the history has since the user last spoke. */
  round: number;
  /** The names of the tools on offer. */
  tools: string[];
  /** The text of every tool result in the history, oldest first. */
  results: string[];
  /** Why the request was refused before it reached the script. */
  refusal: string | null;
  /** Whether the caller hung up before the answer was complete. */
  aborted: boolean;
}

/** A list has one step for each `round`, and its last step repeats. */
export type ModelScript = readonly ModelStep[] | ((request: ReceivedRequest) => ModelStep | Promise<ModelStep>);
