import { HttpException } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import type { FastifyRequest } from 'fastify';
import type { Settings } from '../platform/settings';

/** Only a `ToolgateError` may be shown. Of any other error a caller learns its status and nothing more. */
export function publicError(error: unknown, request: FastifyRequest, settings: Settings): ToolgateError {
  if (error instanceof ToolgateError) return error;
  const { method, url, routeOptions } = request;
  switch (error instanceof HttpException ? error.getStatus() : 500) {
    case 404:
      return new ToolgateError('not_found', `There is no route ${method} ${url.split('?')[0]}.`);
    case 413:
      return new ToolgateError(
        'request_too_large',
        routeOptions.config.open
          ? `The body is larger than ${routeOptions.bodyLimit} bytes.`
          : `The body is larger than ${settings.TOOLGATE_MAX_BODY_BYTES} bytes (TOOLGATE_MAX_BODY_BYTES).`,
      );
    case 415:
      return new ToolgateError('unsupported_media_type', "Send the body with 'Content-Type: application/json'.");
    case 400:
      return new ToolgateError('invalid_request', 'The request is not well-formed HTTP, or was cut short.');
    default:
      return new ToolgateError('internal_error', 'The gateway failed; its log has the cause.', { cause: error });
  }
}
