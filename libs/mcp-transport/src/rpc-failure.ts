import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import type { Deadline } from './deadline';
import { McpFailure } from './mcp-failure';
import type { Secrets } from './secrets';

export const HEADER_MISMATCH = -32020;
export const CAPABILITY_REQUIRED = -32021;
export const VERSION_UNSUPPORTED = -32022;

export interface RpcError {
  code: number | undefined;
  message: string;
  data?: JsonObject;
}

export function readRpcError(error: Json | undefined): RpcError {
  const { code, message, data }: JsonObject = isJsonObject(error) ? error : { message: error };
  return {
    code: typeof code === 'number' ? code : undefined,
    message: typeof message === 'string' ? message : '',
    data: isJsonObject(data) ? data : undefined,
  };
}

export function rpcFailure({ code, message, data }: RpcError, deadline: Deadline, secrets: Secrets): McpFailure {
  const named = code === undefined ? 'an error' : `error ${code}`;
  const text = `The server answered with ${named}: ${secrets.quote(message)}`;
  return withData(deadline.failure('rpc', text, 'answered', code), data);
}

export function withData({ message, kind, step, delivery, code }: McpFailure, data?: JsonObject): McpFailure {
  return new McpFailure(message, { kind, step, delivery, code, data });
}
