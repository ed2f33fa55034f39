import { newId } from '@toolgate/contracts';
import { elicitationOf, type Elicitation } from '@toolgate/mcp-transport';
import type { HttpExchange } from '../../http/http-exchange';

export const SESSION_HEADER = 'mcp-session-id';
const MAX_LENGTH = 128;

/**
 * An id for a client with a handshake. It joins the client's requests to its stream of notices, and spells out how its
 * user can be asked. It proves nothing, and no replica has to know it.
 */
export function newSessionId(elicitation: Elicitation = []): string {
  return [newId('ses'), ...elicitation].join('.');
}

export function sessionElicitation(exchange: HttpExchange): Elicitation | undefined {
  return elicitationOf(sessionIdOf(exchange)?.split('.') ?? []);
}

export function sessionIdOf(exchange: HttpExchange): string | undefined {
  return exchange.header(SESSION_HEADER)?.slice(0, MAX_LENGTH);
}
