import { isJsonObject, type Json } from '@toolgate/exact-json';
import type { HttpExchange } from '../../../http/http-exchange';
import { carriesState } from '../carried-state';
import type { MessageEnvelope } from './message-request';

/** Whether the request has anything that only the gateway understands, so that Anthropic cannot be sent it as it is. */
export function needsRun(exchange: HttpExchange, { mcp_servers, tools, messages }: MessageEnvelope): boolean {
  return (
    mcp_servers !== undefined ||
    exchange.policy.key.attach.length > 0 ||
    exchange.header('idempotency-key') !== undefined ||
    exchange.header('x-toolgate-run') !== undefined ||
    (tools?.some(needsGateway) ?? false) ||
    messages.some(
      (message) => isJsonObject(message) && Array.isArray(message.content) && message.content.some(needsGateway),
    )
  );
}

function needsGateway(entry: Json): boolean {
  if (!isJsonObject(entry)) return false;
  return (typeof entry.type === 'string' && entry.type.startsWith('mcp_')) || carriesState(entry.id ?? entry.signature);
}
