import type { z } from 'zod';
import { describeIssue } from './describe-issue';

const STATUS_BY_CODE = {
  invalid_request: 400,
  previous_response_not_found: 400,
  invalid_api_key: 401,
  forbidden: 403,
  egress_denied: 403,
  source_denied: 403,
  model_not_priced: 403,
  not_found: 404,
  model_not_found: 404,
  run_not_found: 404,
  method_not_allowed: 405,
  conflict: 409,
  idempotency_conflict: 409,
  run_in_progress: 409,
  run_withdrawn: 409,
  run_unknown: 409,
  precondition_failed: 412,
  request_too_large: 413,
  unsupported_media_type: 415,
  discovery_failed: 424,
  oauth_required: 424,
  oauth_failed: 424,
  gateway_failed: 424,
  rate_limited: 429,
  budget_exceeded: 429,
  client_closed: 499,
  internal_error: 500,
  provider_error: 502,
  policy_unavailable: 503,
  audit_unavailable: 503,
  limiter_unavailable: 503,
  shutting_down: 503,
} as const;

export type ErrorCode = keyof typeof STATUS_BY_CODE;

export function isErrorCode(code: unknown): code is ErrorCode {
  return typeof code === 'string' && Object.hasOwn(STATUS_BY_CODE, code);
}

export interface ErrorDetails {
  /** The field at fault, such as `tools[0].server_url`. */
  param?: string;
  retryAfterSeconds?: number;
  /** Where the user connects the source, after which the same request works. */
  connectUrl?: string;
  /** For the log only. */
  cause?: unknown;
}

/** The one kind of error whose message is safe to show to a caller. Any other becomes a bare 500. */
export class ToolgateError extends Error {
  override readonly name: string = 'ToolgateError';
  readonly status: number;
  readonly param: string | null;
  readonly retryAfterSeconds: number | undefined;
  readonly connectUrl: string | undefined;

  constructor(
    readonly code: ErrorCode,
    message: string,
    details: ErrorDetails = {},
  ) {
    super(message, { cause: details.cause });
    this.status = STATUS_BY_CODE[code];
    this.param = details.param ?? null;
    this.retryAfterSeconds = details.retryAfterSeconds;
    this.connectUrl = details.connectUrl;
  }
}

export function invalidField(param: string, problem: string): ToolgateError {
  return new ToolgateError('invalid_request', `Invalid '${param}': ${problem}`, { param });
}

/** `['tools', 0, 'type']` is `tools[0].type`. */
export function fieldName(path: readonly PropertyKey[]): string {
  return path
    .map((step, index) => (typeof step === 'number' ? `[${step}]` : `${index === 0 ? '' : '.'}${String(step)}`))
    .join('');
}

/** Parses a caller's input, or throws a 400 that names the first field at fault. `at` is where the value sits. */
export function parseInput<T>(schema: z.ZodType<T>, value: unknown, at: readonly PropertyKey[] = []): T {
  const result = schema.safeParse(value, { error: describeIssue });
  if (result.success) return result.data;
  throw invalidIssue(result.error.issues[0] as z.core.$ZodIssue, at);
}

function invalidIssue(issue: z.core.$ZodIssue, at: readonly PropertyKey[] = []): ToolgateError {
  const path = [...at, ...issue.path];
  if (issue.code === 'unrecognized_keys') {
    return invalidField(fieldName([...path, ...issue.keys.slice(0, 1)]), 'unknown field');
  }
  const message = issue.code === 'invalid_key' ? (issue.issues[0]?.message ?? issue.message) : issue.message;
  return invalidField(fieldName(path) || 'body', message);
}
