import { textOf, type ToolCallPart } from '@toolgate/conversation';
import { isJsonObject, stringifyJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { nameTools } from '@toolgate/naming';
import { functionName, joinNamespaces, replayableArguments } from '@toolgate/providers';
import { foundNames, foundText, SEARCH_TOOL, type CallResult } from '@toolgate/tool-call';
import type { ItemOf } from './input/item';
import type { AppTools } from './tools/app-tools';

/* The gateway's search in the items of OpenAI's hosted `tool_search`, and back. */

/** OpenAI lists an MCP server's tools in a namespace that is this and its label. The Agents SDK looks for that. */
const MCP_PREFIX = 'mcp_';
const HOSTED = { call_id: null, execution: 'server' };

export function searchCallItem({ arguments: written }: ToolCallPart): JsonObject {
  return { type: 'tool_search_call', ...HOSTED, arguments: replayableArguments(written) ?? {} };
}

export function searchOutputItem({ content, found = [] }: CallResult, app: AppTools): JsonObject {
  const entries = foundNames(textOf(content)).flatMap((name): Json[] => {
    const own = app.deferredEntry(name);
    const match = found.find(({ definition }) => definition.name === name);
    if (own || !match) return own ? [own] : [];
    const { description, parameters } = match.definition;
    const tool = { type: 'function', name: match.tool, description, parameters, strict: false, defer_loading: true };
    return [
      { type: 'namespace', name: `${MCP_PREFIX}${match.label}`, description: aboutServer(match.label), tools: [tool] },
    ];
  });
  return { type: 'tool_search_output', ...HOSTED, tools: joinNamespaces(entries) };
}

/** A hosted search of a history, by the gateway or by OpenAI, as an MCP call with no output yet. */
export function pastSearch(id: string, { arguments: given }: JsonObject): ItemOf<'mcp_call'> {
  const { label: server_label, tool: name } = SEARCH_TOOL;
  return { type: 'mcp_call', id, server_label, name, arguments: stringifyJson(isJsonObject(given) ? given : {}) };
}

/** What the model reads for a hosted search's output. */
export function pastSearchOutput({ tools }: JsonObject): string {
  return foundText(Array.isArray(tools) ? tools.flatMap((tool) => namesIn(tool, undefined)) : []);
}

/** An app's own namespace may begin with `mcp_` too, so only the gateway's description tells that it is a server's. */
function namesIn(tool: Json, group: JsonObject | undefined): string[] {
  if (!isJsonObject(tool) || typeof tool.name !== 'string') return [];
  if (!group && Array.isArray(tool.tools)) return tool.tools.flatMap((member) => namesIn(member, tool));
  const label = (group?.name as string | undefined)?.slice(MCP_PREFIX.length);
  if (label === undefined || group?.description !== aboutServer(label)) return [functionName(tool.name, group?.name)];
  return nameTools([{ label, tool: tool.name }]);
}

function aboutServer(label: string): string {
  return `The tools of the MCP server '${label}'.`;
}
