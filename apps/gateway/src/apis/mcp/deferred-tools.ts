import { INVALID_PARAMS } from '@modelcontextprotocol/server';
import { textOf } from '@toolgate/conversation';
import { isJsonObject, memberTexts, stringifyJson, tryParseJson, type JsonObject } from '@toolgate/exact-json';
import { qualifiedName } from '@toolgate/naming';
import type { ToolListing } from '@toolgate/runs';
import { foundNames, SEARCH_NAME, SEARCH_TOOL, type CallState, type OfferedTool } from '@toolgate/tool-call';
import { listedTool } from './listed-tool';
import { argumentsIn, type Message } from './read-message';
import { RpcError } from './rpc-errors';

/*
 * A client's list does not grow with a search, and many clients let their model call only what is listed. So a search
 * gives whole definitions, and a second built-in tool calls any of them.
 */

const CALL_NAME = qualifiedName(SEARCH_TOOL.label, 'call_tool');

const CALL_TOOL: JsonObject = {
  name: CALL_NAME,
  description: `Calls a tool that ${SEARCH_NAME} has found.`,
  inputSchema: {
    type: 'object',
    properties: {
      name: { type: 'string', description: "The tool's name." },
      arguments: { type: 'object', description: 'As its inputSchema describes them.', additionalProperties: true },
    },
    required: ['name'],
  },
};

/** What `tools/list` gives: the tools that are not deferred, and the two that stand in for the rest. */
export function listedTools(listing: ToolListing, asListed: (tool: OfferedTool) => object): JsonObject[] {
  const { tools } = listing.firstTools(Infinity);
  return [...(tools.map(asListed) as JsonObject[]), ...(tools === listing.tools ? [] : [CALL_TOOL])];
}

/** The call that a call to `toolgate__call_tool` stands for. Its arguments keep their text. Any other is left as it is. */
export function innerCall(message: Message): Message {
  const { params, argumentsText } = message;
  if (params.name !== CALL_NAME) return message;
  const outer = tryParseJson(argumentsText);
  const inner = isJsonObject(outer) ? argumentsIn(outer.arguments, memberTexts(argumentsText).get('arguments')) : null;
  if (!isJsonObject(outer) || typeof outer.name !== 'string' || inner === null) {
    throw new RpcError(INVALID_PARAMS, `${CALL_NAME} takes a tool's 'name', and its 'arguments' as an object.`, 200);
  }
  return { ...message, params: { ...params, name: outer.name }, argumentsText: inner, unwrapped: true };
}

/** The fields that give a search's result whole definitions. Nothing for one that failed. */
export function foundDefinitions(state: CallState, listing: ToolListing): JsonObject | undefined {
  if (state.state !== 'settled' || state.isError) return undefined;
  const tools = foundNames(textOf(state.content)).flatMap((name) => listing.find(name) ?? []);
  const structuredContent = { tools: tools.map(listedTool) as JsonObject[] };
  return { content: [{ type: 'text', text: stringifyJson(structuredContent) }], structuredContent };
}
