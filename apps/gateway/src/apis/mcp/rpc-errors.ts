import { INTERNAL_ERROR, INVALID_REQUEST, type RequestId } from '@modelcontextprotocol/server';
import { ToolgateError } from '@toolgate/contracts';
import { stringifyJson } from '@toolgate/exact-json';
import type { ErrorFormat } from '../../http/route-config';

/** A refusal for which JSON-RPC or MCP has a code of its own. */
export class RpcError extends ToolgateError {
  constructor(
    readonly rpcCode: number,
    message: string,
    override readonly status = 400,
    readonly data: object = {},
  ) {
    super('invalid_request', message);
  }
}

export function rpcEvent(message: object): string {
  return `event: message\ndata: ${stringifyJson(message)}\n\n`;
}

/** Errors as answers to the request `id`. The gateway's stable code is in `data`. */
export function rpcErrors(id: RequestId | null): ErrorFormat {
  const body = (error: ToolgateError): object => ({
    jsonrpc: '2.0',
    id,
    error: { code: rpcCodeOf(error), message: error.message, data: dataOf(error) },
  });
  return { body, event: (error) => rpcEvent(body(error)) };
}

function dataOf(error: ToolgateError): object {
  return { code: error.code, param: error.param, ...(error instanceof RpcError && error.data) };
}

function rpcCodeOf(error: ToolgateError): number {
  if (error instanceof RpcError) return error.rpcCode;
  return error.status < 424 ? INVALID_REQUEST : INTERNAL_ERROR;
}
