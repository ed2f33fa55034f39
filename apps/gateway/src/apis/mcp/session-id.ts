import { newId } from '@toolgate/contracts';
import type { HttpExchange } from '../../http/http-exchange';

export const SESSION_HEADER = 'mcp-session-id';
const MAX_LENGTH = 128;

/**
 * An id for a client with a handshake. It only joins the client's requests to its stream of notices: it proves nothing,
 * and no replica has to know it.
 */
export function newSessionId(): string {
  return newId('ses');
}

export function sessionIdOf(exchange: HttpExchange): string | undefined {
  return exchange.header(SESSION_HEADER)?.slice(0, MAX_LENGTH);
}
