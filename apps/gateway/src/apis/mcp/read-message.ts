import { INVALID_REQUEST, PARSE_ERROR } from '@modelcontextprotocol/server';
import {
  isJsonObject,
  itemTexts,
  JsonError,
  memberTexts,
  parseLimitedJson,
  type Json,
  type JsonObject,
} from '@toolgate/exact-json';
import { RpcError } from './rpc-errors';

const MAX_BATCH = 20;
/** The revision that MCP assumes of a client that names none. */
const DEFAULT_REVISION = '2025-03-26';

export interface Message {
  /** The message with its slips mended, and its arguments emptied: the guarded call checks those. */
  readonly envelope: JsonObject;
  readonly params: JsonObject;
  /** `params.arguments` as the client wrote them. */
  readonly argumentsText: string;
  /** Whether it was made through another tool, so that no header mirrors its arguments. */
  readonly unwrapped?: boolean;
}

/** One JSON-RPC message, or a batch. */
export function readMessages(text: string): Message | Message[] {
  try {
    const body = parseLimitedJson(text);
    if (!Array.isArray(body)) return readMessage(body, text);
    if (body.length === 0 || body.length > MAX_BATCH) {
      throw new RpcError(INVALID_REQUEST, `A batch must have 1 to ${MAX_BATCH} messages.`);
    }
    return itemTexts(text).map((item, at) => readMessage(body[at], item));
  } catch (error) {
    throw error instanceof JsonError ? new RpcError(PARSE_ERROR, `The body ${error.message}.`) : error;
  }
}

function readMessage(body: Json | undefined, text: string): Message {
  if (!isJsonObject(body)) throw new RpcError(INVALID_REQUEST, 'A JSON-RPC message must be an object.');
  const paramsText = memberTexts(text).get('params') ?? '';
  const { jsonrpc = '2.0', id, method, params: given } = body;
  if (typeof method !== 'string') return { envelope: body, params: {}, argumentsText: '{}' };

  const head = { jsonrpc, method, ...(id !== undefined && !(id === null && isNotice(method)) && { id }) };
  if (!isJsonObject(given) && !isNothing(given)) {
    return { envelope: { ...head, params: given }, params: {}, argumentsText: '{}' };
  }
  const params = isJsonObject(given) ? withoutNulls(given) : {};
  if (isJsonObject(params._meta)) params._meta = withoutNulls(params._meta);
  const written = isJsonObject(given) ? memberTexts(paramsText).get('arguments') : undefined;
  const argumentsText = argumentsIn(params.arguments, written);
  const mended = method === 'initialize' ? handshakeParams(params) : { ...params };
  if (params.arguments !== undefined && argumentsText !== null) mended.arguments = {};
  return { envelope: { ...head, params: mended }, params, argumentsText: argumentsText ?? '{}' };
}

/** Whether a method is a notification's, which some clients send with an id, or under its name in MCP's first draft. */
export function isNotice(method: Json | undefined): boolean {
  return typeof method === 'string' && (method.startsWith('notifications/') || method === 'initialized');
}

/** Null if they are no object. A client that passes on a model's arguments unparsed sends them as a string. */
export function argumentsIn(value: Json | undefined, written = '{}'): string | null {
  if (isNothing(value)) return '{}';
  if (typeof value === 'string') return /^\s*(\{|$)/.test(value) ? value.trim() || '{}' : null;
  return isJsonObject(value) ? written : null;
}

/** Only the revision is read, so a client need not describe itself. */
function handshakeParams({ protocolVersion, _meta }: JsonObject): JsonObject {
  return {
    protocolVersion: typeof protocolVersion === 'string' ? protocolVersion : DEFAULT_REVISION,
    capabilities: {},
    clientInfo: { name: 'client', version: '1' },
    ...(_meta !== undefined && { _meta }),
  };
}

/** Clients write null for a member that they lack, and PHP writes an empty object as `[]`. */
function isNothing(value: Json | undefined): boolean {
  return value === undefined || value === null || (Array.isArray(value) && value.length === 0);
}

function withoutNulls(object: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => !isNothing(value)));
}
