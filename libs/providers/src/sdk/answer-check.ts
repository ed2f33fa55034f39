import type { JsonObject } from '@toolgate/exact-json';

/**
 * Watches one answer as the provider wrote it. The SDK drops a fragment that fits no call, which would leave that call
 * to run with less than its arguments.
 */
export interface AnswerCheck {
  /** Given each event of a stream, or the whole answer. */
  see(event: JsonObject): void;
  /** Why the answer must not pass for one that ended naturally. It completes "Provider 'x' …". */
  problem(): string | undefined;
}
