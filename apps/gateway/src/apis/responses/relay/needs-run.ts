import type { JsonObject } from '@toolgate/exact-json';
import type { HttpExchange } from '../../../http/http-exchange';
import { isSummary } from '../compaction/summary';
import { readItemId } from '../item-id';
import type { Envelope } from '../response-envelope';
import { isRoundState } from '../round-state';
import type { Conversation } from '../stored/stored-responses';
import { isMcpEntry } from '../tools/response-tools';

/** Whether the request has anything that only the gateway understands, so that no provider can be sent it as it is. */
export function needsRun(exchange: HttpExchange, { tools }: Envelope, { earlier, input }: Conversation): boolean {
  return (
    exchange.policy.key.attach.length > 0 ||
    exchange.header('idempotency-key') !== undefined ||
    exchange.header('x-toolgate-run') !== undefined ||
    (tools?.some(isMcpEntry) ?? false) ||
    earlier.some(isGateways) ||
    input.some(isGateways)
  );
}

function isGateways({ type, id, call_id, encrypted_content: content }: JsonObject): boolean {
  if (typeof type === 'string' && type.startsWith('mcp_')) return true;
  if (typeof content === 'string' && (isRoundState(content) || isSummary(content))) return true;
  return (readItemId(id) ?? readItemId(call_id)) !== undefined;
}
