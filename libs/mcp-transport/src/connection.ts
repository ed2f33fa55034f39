import type { JsonObject } from '@toolgate/exact-json';

export interface ToolCall {
  name: string;
  /** One line of JSON, sent as it is. */
  argumentsText: string;
  /** Asked each time the call is about to leave, after any handshake. */
  meta: () => JsonObject | Promise<JsonObject>;
  inputSchema: JsonObject;
  signal?: AbortSignal;
  /** For the whole call, handshake included. Progress does not extend it. */
  timeoutMs: number;
  /** The longest that the call may take, whatever its progress. */
  ceilingMs?: number;
  /** Runs last before each `tools/call` leaves, after any wait for a token. What it throws reaches the caller untouched. */
  beforeSend?: () => void | Promise<void>;
  /** Given each progress notice, without its token. */
  onProgress?: (params: JsonObject) => void;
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
