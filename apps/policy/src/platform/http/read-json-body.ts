import { invalidField } from '@toolgate/contracts';
import { JsonError, parseArguments, roundDecimals } from '@toolgate/exact-json';
import type { FastifyRequest } from 'fastify';

const utf8 = new TextDecoder('utf-8', { fatal: true });

/**
 * Parses a body as JSON. An admin body may not repeat a field. An internal one is large and written by a gateway, so it
 * gets the faster `JSON.parse`.
 */
export function readJsonBody(
  request: FastifyRequest,
  bytes: Buffer,
  done: (error: Error | null, body?: unknown) => void,
): void {
  if (bytes.length === 0) return done(null);
  let body: unknown;
  try {
    const text = utf8.decode(bytes);
    body = request.routeOptions.url?.startsWith('/internal/')
      ? JSON.parse(text)
      : roundDecimals(parseArguments(text).value);
  } catch (error) {
    return done(invalidField('body', error instanceof JsonError ? error.message : 'must be JSON in UTF-8'));
  }
  done(null, body);
}
