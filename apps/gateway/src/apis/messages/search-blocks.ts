import { textOf } from '@toolgate/conversation';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { foundNames, foundText, SEARCH_TOOL, type CallResult } from '@toolgate/tool-call';

/* The gateway's search in the blocks of Anthropic's own, and back. */

export const REGEX_SEARCH = 'tool_search_tool_regex';
const SEARCH_NAMES: unknown[] = [REGEX_SEARCH, 'tool_search_tool_bm25'];

/** Clients check the input against that of Anthropic's tool, which for the regex one is `pattern`. */
export function searchUse(
  id: string,
  name: string,
  { query, pattern }: JsonObject,
): JsonObject & { input: JsonObject } {
  const given = query ?? pattern;
  const text = typeof given === 'string' ? given : '';
  const input = name === REGEX_SEARCH ? { pattern: text } : { query: text };
  return { type: 'server_tool_use', id, name, input, caller: { type: 'direct' } };
}

export function searchResult(id: string | undefined, { content, isError }: CallResult): JsonObject {
  const text = textOf(content);
  const tool_references = foundNames(text).map((tool_name) => ({ type: 'tool_reference', tool_name }));
  return {
    type: 'tool_search_tool_result',
    tool_use_id: id,
    content: isError
      ? { type: 'tool_search_tool_result_error', error_code: 'invalid_tool_input', error_message: text }
      : { type: 'tool_search_tool_search_result', tool_references },
  };
}

/** A block of a search, by the gateway or by Anthropic, as that of an MCP call. Any other value is left as it is. */
export function asMcpBlock(block: Json): Json {
  if (!isJsonObject(block)) return block;
  const { type, id, name, input, tool_use_id, content, cache_control } = block;
  if (type === 'server_tool_use' && SEARCH_NAMES.includes(name)) {
    const query = isJsonObject(input) ? (input.query ?? input.pattern) : undefined;
    const { label: server_name, tool } = SEARCH_TOOL;
    return { type: 'mcp_tool_use', id, server_name, name: tool, input: { query }, cache_control };
  }
  if (type !== 'tool_search_tool_result') return block;
  const { tool_references: found, error_message: message } = isJsonObject(content) ? content : ({} as JsonObject);
  const failure = typeof message === 'string' ? message : 'Error: the search failed.';
  const text = Array.isArray(found) ? foundText(found.flatMap(referredName)) : failure;
  return { type: 'mcp_tool_result', tool_use_id, content: text, is_error: !Array.isArray(found), cache_control };
}

function referredName(reference: Json): string[] {
  return isJsonObject(reference) && typeof reference.tool_name === 'string' ? [reference.tool_name] : [];
}
