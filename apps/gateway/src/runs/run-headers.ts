import { invalidField } from '@toolgate/contracts';
import type { Exchange } from '../http/exchange';

const MAX_KEY_LENGTH = 512;

export interface RunHeaders {
  readonly idempotencyKey: string | null;
  /** The run to resume. */
  readonly resume: string | null;
  /** On the monotonic clock: how long the request may wait for an approver, or for another holder of its run. */
  readonly waitUntil: number;
}

export function readRunHeaders(exchange: Exchange, maxWaitSeconds: number): RunHeaders {
  const idempotencyKey = exchange.header('idempotency-key') ?? null;
  if (idempotencyKey !== null && idempotencyKey.length > MAX_KEY_LENGTH) {
    throw invalidField('Idempotency-Key', `at most ${MAX_KEY_LENGTH} characters`);
  }
  const wait = exchange.header('x-toolgate-wait') ?? '0';
  if (!/^\d+(\.\d+)?$/.test(wait) || Number(wait) > maxWaitSeconds) {
    throw invalidField('x-toolgate-wait', `must be a number of seconds from 0 to ${maxWaitSeconds}`);
  }
  return {
    idempotencyKey,
    resume: exchange.header('x-toolgate-run') ?? null,
    waitUntil: exchange.startedAt + Number(wait) * 1000,
  };
}
