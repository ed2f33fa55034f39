import { hash, timingSafeEqual } from 'node:crypto';
import { ToolgateError } from '@toolgate/contracts';
import type { FastifyRequest } from 'fastify';

const digest = (token: string): Buffer => hash('sha256', token, 'buffer');

/** What is stored of a key or a member's token. Both are random, so a plain hash is enough. */
export const hashToken = (token: string): string => digest(token).toString('hex');

export function bearerToken(request: FastifyRequest): string {
  const token = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? '')?.[1];
  if (!token) throw new ToolgateError('invalid_api_key', "Send a token in 'Authorization: Bearer'.");
  return token;
}

/** Whether the token is one of those accepted, compared in constant time. */
export function isOneOf(token: string, accepted: readonly string[]): boolean {
  const given = digest(token);
  return accepted.filter((candidate) => timingSafeEqual(given, digest(candidate))).length > 0;
}

export function requireInternalToken(request: FastifyRequest, accepted: readonly string[]): void {
  if (!isOneOf(bearerToken(request), accepted)) {
    throw new ToolgateError('invalid_api_key', 'The token is not in TOOLGATE_INTERNAL_TOKEN.');
  }
}
