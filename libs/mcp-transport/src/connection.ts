import type { JsonObject } from '@toolgate/exact-json';
import type { Elicitation } from './elicitation';
import type { Ask } from './server-questions';

/** A request about a resource or a prompt. It is sent as a tool call is, in place of `tools/call`. */
export interface ItemRequest {
  readonly method: 'resources/read' | 'resources/subscribe' | 'prompts/get' | 'completion/complete';
  /** The members of `params`, as JSON text without the braces. A prompt's arguments are added from the call. */
  readonly members: string;
  /** The resource's URI or the prompt's name, if it is fetched. Otherwise nothing of it is read. */
  readonly name?: string;
}

/** How a call's user can be asked. */
export interface Asking {
  readonly modes: Elicitation;
  /**
   * For a server that asks while it keeps the call open; the call's time limits stand still meanwhile. A server of
   * 2026-07-28 answers with an `input_required` result instead, which is returned.
   */
  readonly ask: Ask;
}

export interface ToolCall {
  name: string;
  request?: ItemRequest;
  /** One line of JSON, sent as it is. */
  argumentsText: string;
  /** Asked each time the call is about to leave, after any handshake. */
  meta: () => JsonObject | Promise<JsonObject>;
  inputSchema: JsonObject;
  signal?: AbortSignal;
  /** The longest wait for an answer or a progress notice. A handshake is part of the first. */
  timeoutMs: number;
  /** The longest that the call may take, whatever its progress. */
  ceilingMs: number;
  /** Names the model round that asked for the call. The breaker takes all its failures as one. */
  round?: string;
  /** Runs last before each `tools/call` leaves, after any wait for a token. What it throws reaches the caller untouched. */
  beforeSend?: () => void | Promise<void>;
  /** Given each progress notice, without its token. */
  onProgress?: (params: JsonObject) => void;
  asking?: Asking;
  /** Goes on with a call whose result was `input_required`. */
  input?: { readonly responses: JsonObject; readonly state: string | undefined };
}

export interface ToolAnswer {
  /** Large integers are exact. */
  result: JsonObject;
  /** Whether a new session answered, because the server had lost the one before and its state. */
  sessionLost: boolean;
}

export interface Connection {
  /** Fails with `McpFailure`. A call that may have run is never sent again. */
  callTool(call: ToolCall): Promise<ToolAnswer>;
  /** Lets go of the session once the calls under way have ended. Never throws. */
  close(): void;
}
