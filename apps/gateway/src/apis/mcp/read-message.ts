import { INVALID_REQUEST, PARSE_ERROR } from '@modelcontextprotocol/server';
import { isJsonObject, JsonError, memberTexts, parseLimitedJson, type JsonObject } from '@toolgate/exact-json';
import { RpcError } from './rpc-errors';

export interface Message {
  /** The message with its arguments emptied: the guarded call checks those. */
  readonly envelope: JsonObject;
  readonly params: JsonObject;
  /** `params.arguments` as the client wrote them. */
  readonly argumentsText: string;
}

export function readMessage(text: string): Message {
  try {
    const body = parseLimitedJson(text);
    if (!isJsonObject(body)) throw new RpcError(INVALID_REQUEST, 'Send one JSON-RPC message; a batch is not accepted.');
    const paramsText = memberTexts(text).get('params') ?? '';
    const { params } = body;
    if (!isJsonObject(params)) return { envelope: body, params: {}, argumentsText: '{}' };

    const written = memberTexts(paramsText).get('arguments') ?? 'null';
    // Some clients write null for a call without arguments.
    const emptied = params.arguments === null || isJsonObject(params.arguments);
    return {
      envelope: emptied ? { ...body, params: { ...params, arguments: {} } } : body,
      params,
      argumentsText: written === 'null' ? '{}' : written,
    };
  } catch (error) {
    throw error instanceof JsonError ? new RpcError(PARSE_ERROR, `The body ${error.message}.`) : error;
  }
}
