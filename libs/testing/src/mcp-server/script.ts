import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import type { JsonObject } from '@toolgate/exact-json';

/** Text, a whole result, or `{ raw }`: the result's JSON text, sent as it is. */
export type ScriptedResult = string | object;

/** Every field but `run` is listed as it is. `inputSchema` defaults to any object. */
export interface ScriptedTool {
  name: string;
  /** A throw becomes a JSON-RPC error. Without `run`, the answer is the text `NAME ok`. */
  run?: (args: JsonObject, call: RecordedMcpCall) => ScriptedResult | void | Promise<ScriptedResult | void>;
  [field: string]: unknown;
}

/** Every field but `get` is listed as it is. */
export interface ScriptedPrompt {
  name: string;
  /** Gives the whole result. Without it, the one message is the text `NAME ok`. */
  get?: (args: JsonObject, params: JsonObject) => object;
  [field: string]: unknown;
}

export interface RecordedMcpRequest {
  httpMethod: string;
  /** With the query. */
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
  /** The JSON-RPC message, or `{}` if there is none. */
  message: JsonObject;
  /** The JSON-RPC method, or `''`. */
  method: string;
  params: JsonObject;
}

export interface RecordedMcpCall {
  name: string;
  args: JsonObject;
  /** The arguments exactly as they arrived. */
  argumentsText: string;
  meta: JsonObject;
  params: JsonObject;
  headers: IncomingHttpHeaders;
  session: string | null;
  /** Set by a cancellation notice or, in revision 2026-07-28, by closing the response. */
  cancelled: boolean;
  untilCancelled: Promise<void>;
  /** Sends a JSON-RPC message ahead of the result, which makes the answer a stream. */
  send(message: object): void;
  /** Sends a progress notice, if the caller asked for them. */
  progress(params: object): void;
  /** Cuts the connection that the answer would take. */
  drop(): void;
}

export interface McpScript {
  tools?: ScriptedTool[];
  prompts?: ScriptedPrompt[];
  /** Each is listed without its `text` or `blob`, and read with it. */
  resources?: { uri: string; [field: string]: unknown }[];
  /** URI templates. */
  templates?: string[];
  /** The contents of a resource that is not listed. */
  read?: (uri: string) => object[] | undefined;
  /** The values that complete any argument. */
  complete?: string[];
  /** Default `streamable-http`. `stateless-http` is revision 2026-07-28. */
  transport?: 'streamable-http' | 'stateless-http' | 'sse';
  /** Whether Streamable HTTP issues session ids. Default false. */
  sessions?: boolean;
  /** How a POST is answered. Default `json`. */
  answers?: 'json' | 'sse';
  /** The revision that `initialize` chooses. */
  protocolVersion?: string;
  /** Sent in the answer to `initialize` or `server/discover`. */
  instructions?: unknown;
  pageSize?: number;
  /** Replaces the result of `tools/list`. */
  list?: (request: RecordedMcpRequest) => object | Promise<object>;
  /** The cache hint on tool lists. */
  ttlMs?: number;
  /** Whether it declares `listChanged`, and announces `setTools`. */
  listChanged?: boolean;
  /** Answers every request with this HTTP status. */
  status?: number;
  /** Accepts every request and never answers. */
  hang?: boolean;
  /** Sees each request first. A truthy return means that it has taken over the response. */
  intercept?: (request: RecordedMcpRequest, response: ServerResponse) => unknown;
}
