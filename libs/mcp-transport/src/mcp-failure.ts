import type { JsonObject } from '@toolgate/exact-json';

export type FailureKind =
  | 'denied'
  /** An inline URL leads to a registered source. */
  | 'registered'
  | 'unreachable'
  | 'auth'
  | 'http'
  | 'rpc'
  | 'protocol'
  | 'timeout'
  | 'aborted'
  | 'too_large'
  | 'breaker'
  | 'busy';

export type FailureStep = 'address' | 'tls' | 'auth' | 'handshake' | 'listing' | 'call';

/** What became of a tool call: it never left, the server refused it, or it may have run. */
export type Delivery = 'not_sent' | 'answered' | 'unknown';

export interface FailureFacts {
  kind: FailureKind;
  step: FailureStep;
  delivery: Delivery;
  /** The HTTP status or, for the kind `rpc`, the JSON-RPC code. */
  code?: number;
  /** That of a JSON-RPC error, as it came: unlike the message, it is not safe to show. */
  data?: JsonObject;
}

/** The message is one or more sentences that are safe to show: it never holds the target's secrets. */
export class McpFailure extends Error {
  override readonly name = 'McpFailure';
  readonly kind: FailureKind;
  readonly step: FailureStep;
  readonly delivery: Delivery;
  readonly code: number | undefined;
  readonly #data: JsonObject | undefined;

  constructor(message: string, facts: FailureFacts) {
    super(message);
    this.kind = facts.kind;
    this.step = facts.step;
    this.delivery = facts.delivery;
    this.code = facts.code;
    this.#data = facts.data;
  }

  /** A getter, so that a logger does not come upon it. */
  get data(): JsonObject | undefined {
    return this.#data;
  }
}
