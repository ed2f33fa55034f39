import { HttpException } from '@nestjs/common';
import { diskFullError, ToolgateError, type ErrorCode } from '@toolgate/contracts';
import { isDiskFull, isOutage } from '../database/is-outage';

/** What the framework refuses by itself. Its own messages may quote the request. */
const REFUSALS: Record<number, [ErrorCode, string]> = {
  400: ['invalid_request', 'The request is malformed.'],
  403: ['forbidden', 'This route is closed.'],
  404: ['not_found', 'There is no such route. /docs lists them.'],
  413: ['request_too_large', 'The body is larger than TOOLGATE_ADMIN_MAX_BODY_BYTES allows.'],
  414: ['invalid_request', 'A name in the path is too long.'],
  415: ['unsupported_media_type', 'Send the body as application/json.'],
};

/** The form of an error that a caller may see. */
export function publicError(cause: unknown): ToolgateError {
  if (cause instanceof ToolgateError) return cause;
  const status = cause instanceof HttpException ? cause.getStatus() : (cause as { statusCode?: number })?.statusCode;
  const refusal = REFUSALS[status ?? 500];
  if (refusal) return new ToolgateError(...refusal);
  if (isDiskFull(cause)) return diskFullError('policy_unavailable', cause);
  return isOutage(cause)
    ? new ToolgateError('policy_unavailable', 'The database is unavailable.', { cause, retryAfterSeconds: 1 })
    : new ToolgateError('internal_error', 'The policy app failed. Its log has the details.', { cause });
}
