import { invalidField } from '@toolgate/contracts';
import { JsonError, parseArguments, roundDecimals } from '@toolgate/exact-json';
import type { FastifyRequest } from 'fastify';

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** A member's body may not repeat a field. A gateway's is larger and is written by a program. */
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
