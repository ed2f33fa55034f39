import type { Json, JsonObject } from '@toolgate/exact-json';
import type { HttpExchange } from '../../http/http-exchange';
import { rpcEvent } from './rpc-errors';

/** Passes progress on under the client's own token. A client that is behind misses some, so that none piles up. */
export function progressSender(exchange: HttpExchange, progressToken: Json): (progress: JsonObject) => void {
  let behind: Promise<unknown> | undefined;
  return (progress) => {
    // A call that has asked a question may go on after its request was answered.
    if (behind || exchange.reply.raw.writableEnded) return;
    const notice = { jsonrpc: '2.0', method: 'notifications/progress', params: { ...progress, progressToken } };
    behind = exchange.events.write(rpcEvent(notice))?.then(() => (behind = undefined));
  };
}
