import type { JsonObject } from '@toolgate/exact-json';
import { mirroredHeaders } from '@toolgate/mcp-transport';
import type { HttpExchange } from '../../http/http-exchange';
import { RpcError } from './rpc-errors';

const HEADER_MISMATCH = -32020;

/** A proxy in front may have acted on the `Mcp-Param-*` headers, so they must say what the arguments say. */
export function checkMirroredHeaders(exchange: HttpExchange, inputSchema: JsonObject, argumentsText: string): void {
  for (const [name, value] of Object.entries(mirroredHeaders(inputSchema, argumentsText))) {
    const given = exchange.reply.request.headers[name]?.toString();
    if (given === undefined || encoded(given) !== encoded(value)) {
      throw new RpcError(HEADER_MISMATCH, `The header '${name}' is missing, or differs from its argument.`);
    }
  }
}

function encoded(value: string): string {
  return /^=\?base64\?(.*)\?=$/.exec(value)?.[1] ?? Buffer.from(value).toString('base64');
}
