import { isJsonObject, MAX_JSON_VALUES, parseLimitedJson, TooManyValues, type JsonObject } from '@toolgate/exact-json';
import type { Deadline } from './deadline';

export interface WireRequest {
  id: number;
  /** The whole JSON-RPC message, on one line. */
  text: string;
  deadline: Deadline;
  /** For HTTP. */
  headers?: Record<string, string>;
  /** Runs each time that the text is about to leave. */
  beforeSend?: () => void | Promise<void>;
}

/** Carries JSON-RPC text to one server. Each transport is one of these. */
export interface Wire {
  /** Whether the server keeps anything for this wire, so that it cannot be shared freely and must be closed. */
  readonly stateful: boolean;
  readonly closed: boolean;
  /** Whether all answers come on one HTTP stream, which a proxy may drop without a sign. */
  readonly holdsStream?: boolean;
  /** Given the server's requests and notices. `inReplyTo` is our request in whose answer one came. */
  onMessage: (message: JsonObject, inReplyTo: number | null) => void;
  /** Resolves with the response message, which may hold an error. */
  request(request: WireRequest): Promise<JsonObject>;
  /** Sends a notice or a response. */
  post(text: string, deadline: Deadline): Promise<void>;
  /** Opens the stream for the server's own messages, where that is separate. Resolves when it ends. */
  listen?(deadline: Deadline, onOpen: () => void): Promise<void>;
  setProtocolVersion?(version: string): void;
  /** Called when the handshake has succeeded. */
  opened?(): void;
  /** Never rejects. */
  close(): Promise<void>;
}

export const TOO_MANY_VALUES = `The server's answer has more than ${MAX_JSON_VALUES} values.`;

/** The messages in a body, event or line: one, or a batch. Null if it is not JSON. Throws `TooManyValues`. */
export function parseMessages(text: string): JsonObject[] | null {
  try {
    const value = parseLimitedJson(text);
    return (Array.isArray(value) ? value : [value]).filter(isJsonObject);
  } catch (error) {
    if (error instanceof TooManyValues) throw error;
    return null;
  }
}

/** The id of the request that a message answers. Some servers give a number back as a string. */
export function answeredId({ id, method }: JsonObject): number | null {
  return method === undefined && (typeof id === 'number' || typeof id === 'string') ? Number(id) : null;
}
