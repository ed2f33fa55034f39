import { isJsonObject, type Json } from '@toolgate/exact-json';
import type { Deadline } from './deadline';
import type { McpFailure } from './mcp-failure';
import type { Secrets } from './secrets';

export const HEADER_MISMATCH = -32020;
export const CAPABILITY_REQUIRED = -32021;
export const VERSION_UNSUPPORTED = -32022;

export interface RpcError {
  code: number | undefined;
  message: string;
}

export function readRpcError(error: Json | undefined): RpcError {
  const { code, message } = isJsonObject(error) ? error : { code: undefined, message: error };
  return { code: typeof code === 'number' ? code : undefined, message: typeof message === 'string' ? message : '' };
}

export function rpcFailure({ code, message }: RpcError, deadline: Deadline, secrets: Secrets): McpFailure {
  const named = code === undefined ? 'an error' : `error ${code}`;
  return deadline.failure('rpc', `The server answered with ${named}: ${secrets.quote(message)}`, 'answered', code);
}
