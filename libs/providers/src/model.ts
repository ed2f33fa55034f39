import type { DeltaListener, Round, RoundInput } from '@toolgate/conversation';

export interface RoundOptions {
  /** When it aborts, the round rejects with its reason. */
  readonly signal?: AbortSignal;
  /** Given if, and only if, the request is streamed. What it throws passes through. */
  readonly onDelta?: DeltaListener;
  /** Called when the provider has answered with a 2xx, which may happen again if the round is retried. */
  readonly onAccepted?: () => void;
  /** A tool call has run, so the app cannot simply ask again. The round then waits longer for a busy provider. */
  readonly afterCall?: boolean;
  /** For this round only, such as `traceparent`. */
  readonly headers?: Readonly<Record<string, string>>;
}

/** Sends one round to a provider, in one dialect and with no retry. */
export type SendRound = (input: RoundInput, options: RoundOptions) => Promise<Round>;

/** A provider's model with the settings and tools of one request. */
export interface Model {
  /** Tools that were simplified or left out, and hints that were dropped. A round may add its own. */
  readonly warnings: readonly string[];
  /** Tries again after a passing failure, unless a delta was already given out. It ends when the client leaves. */
  round(input: RoundInput, options?: Omit<RoundOptions, 'signal' | 'headers'>): Promise<Round>;
}
