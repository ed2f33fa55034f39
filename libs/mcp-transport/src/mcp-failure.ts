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
}

/** The message is one or more sentences that are safe to show: it never holds the target's secrets. */
export class McpFailure extends Error {
  override readonly name = 'McpFailure';
  readonly kind: FailureKind;
  readonly step: FailureStep;
  readonly delivery: Delivery;
  readonly code: number | undefined;

  constructor(message: string, facts: FailureFacts) {
    super(message);
    this.kind = facts.kind;
    this.step = facts.step;
    this.delivery = facts.delivery;
    this.code = facts.code;
  }
}
