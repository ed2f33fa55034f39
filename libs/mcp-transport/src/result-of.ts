import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import type { Deadline } from './deadline';

/** A result as an object. Some servers answer with the list or the text that belongs inside one, or with null. */
export function resultOf(method: string, result: Json | undefined, deadline: Deadline): JsonObject {
  if (isJsonObject(result)) return result;
  if (method === 'tools/list' && Array.isArray(result)) return { tools: result };
  if (method === 'tools/call' && (result === null || typeof result === 'string' || Array.isArray(result))) {
    return { content: result };
  }
  throw deadline.failure('protocol', "The server's answer has no result.", 'unknown');
}
