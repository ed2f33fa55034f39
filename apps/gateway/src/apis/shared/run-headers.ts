import { invalidField } from '@toolgate/contracts';
import { ELICITATION_MODES, elicitationOf, type Elicitation } from '@toolgate/mcp-transport';
import type { RunOptions } from '@toolgate/runs';
import type { HttpExchange } from '../../http/http-exchange';

const MAX_KEY_LENGTH = 512;

export function readRunHeaders(exchange: HttpExchange, maxWaitSeconds: number): Omit<RunOptions, 'context'> {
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
    // The official OpenAI and Anthropic clients count their own tries.
    retry: Number(exchange.header('x-stainless-retry-count')) > 0,
    waitUntil: exchange.startedAt + Number(wait) * 1000,
  };
}

/** The kinds of question that the app says it can show its user. */
export function readElicitationHeader(exchange: HttpExchange): Elicitation | undefined {
  const names =
    exchange
      .header('x-toolgate-elicitation')
      ?.toLowerCase()
      .match(/[^\s,]+/g) ?? [];
  if (names.some((name) => !ELICITATION_MODES.some((mode) => mode === name))) {
    throw invalidField('x-toolgate-elicitation', "must list 'form', 'url' or both");
  }
  return elicitationOf(names);
}
