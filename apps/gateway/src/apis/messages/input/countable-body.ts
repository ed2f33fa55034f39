import type { ToolDefinition } from '@toolgate/conversation';
import { isJsonObject, stringifyJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { carriesState } from '../carried-state';
import { asMcpBlock } from '../search-blocks';

/** A request with MCP as one that Anthropic can count: with the tools spelt out, and no word of the servers. */
export function countableBody(
  body: JsonObject,
  messages: readonly Json[],
  tools: readonly ToolDefinition[],
): JsonObject {
  const { mcp_servers, metadata, tool_choice: choice, ...fields } = body;
  return {
    ...fields,
    // A choice may name an MCP tool in a way that only the gateway knows.
    tool_choice: isJsonObject(choice) && choice.type === 'tool' ? { type: 'any' } : choice,
    tools: tools.map(
      ({ name, description, parameters, native }): JsonObject =>
        native?.value ?? { name, description, input_schema: parameters },
    ),
    messages: messages.filter(isJsonObject).flatMap((message): JsonObject[] => {
      if (message.role !== 'assistant' || !Array.isArray(message.content)) return [message];
      const content = message.content.map(asMcpBlock).filter(isJsonObject).flatMap(countableBlock);
      return content.length > 0 ? [{ ...message, content }] : [];
    }),
  };
}

function countableBlock(block: JsonObject): JsonObject[] {
  if (block.type === 'mcp_tool_listing' || carriesState(block.signature)) return [];
  if (block.type === 'mcp_tool_use')
    return [{ type: 'text', text: stringifyJson({ name: block.name, input: block.input }) }];
  if (block.type !== 'mcp_tool_result') return [block];
  const texts = [block.content].flat().map((each) => (isJsonObject(each) ? each.text : each));
  return texts.flatMap((text) => (typeof text === 'string' && text.trim() ? { type: 'text', text } : []));
}
