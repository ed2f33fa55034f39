import { invalidField, SLACK_ACTIONS_PATH } from '@toolgate/contracts';
import { JsonError, parseArguments, roundDecimals, type JsonObject } from '@toolgate/exact-json';
import type { FastifyRequest } from 'fastify';

const decoder = new TextDecoder('utf-8', { fatal: true });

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
  // Slack posts a form, and signs its very bytes.
  if (request.routeOptions.url === SLACK_ACTIONS_PATH) return done(null, bytes);
  let body: unknown;
  try {
    const text = utf8(bytes);
    const isInternal = request.routeOptions.url?.startsWith('/internal/');
    body = isInternal ? orRefusal((): unknown => JSON.parse(text)) : parseAdminBody(text);
  } catch (error) {
    return done(error as Error);
  }
  done(null, body);
}

export const utf8 = (bytes: Buffer): string => orRefusal(() => decoder.decode(bytes));

export const parseAdminBody = (text: string): JsonObject => orRefusal(() => roundDecimals(parseArguments(text).value));

function orRefusal<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw invalidField('body', error instanceof JsonError ? error.message : 'must be JSON in UTF-8');
  }
}
