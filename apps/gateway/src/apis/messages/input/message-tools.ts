import { fieldName, invalidField } from '@toolgate/contracts';
import type { Dialect, ToolDefinition } from '@toolgate/conversation';
import { isJsonObject, type Json } from '@toolgate/exact-json';
import { parseAppTool, type AppTool } from './app-tool';
import { parseToolset, type McpToolset } from './mcp-servers';
import { applyToolChanges, type ToolChange } from './tool-changes';

const TOOL_SEARCH = /^(tool_search_tool_(?:regex|bm25))(_\d+)?$/;

export type ToolEntry = AppTool | McpToolset;

export interface MessageTools {
  /** What the provider is sent, in order. */
  readonly entries: readonly ToolEntry[];
  /** The tools whose calls go to the app. */
  readonly functions: readonly ToolDefinition[];
  /** The app's tools that a tool choice may name. */
  readonly choices: readonly ToolDefinition[];
  readonly toolsets: readonly McpToolset[];
  /** The fields that no other provider can honour. */
  readonly anthropicOnly: readonly string[];
  /** The functions that are offered only once the gateway's search has found them. */
  readonly findable: readonly ToolDefinition[];
  readonly searchName: string | undefined;
}

/** Anthropic gets the tools as they were declared, and follows the changes itself. Any other gets their outcome. */
export function parseTools(tools: readonly Json[], changes: readonly ToolChange[], kind: Dialect): MessageTools {
  const { declared, findable, searchName } = readEntries(tools, changes, kind);
  const { all, visible } = applyToolChanges(
    declared.filter((entry) => 'definition' in entry),
    changes,
    kind,
  );
  const functions = [...all.flatMap(({ definition }) => (definition.hosted ? [] : definition)), ...findable];
  const toolsets = declared.filter((entry) => 'label' in entry);
  // Claude Code makes each web search such a request, and would present a made-up answer as its results.
  if (kind !== 'anthropic' && all.length > 0 && functions.length + toolsets.length === 0) {
    throw invalidField(
      'tools[0].type',
      `a request whose only tools are run by Anthropic needs a provider of kind 'anthropic'`,
    );
  }
  const sent = kind === 'anthropic' ? all : visible.filter(({ definition }) => !definition.hosted);
  return {
    entries: kind === 'anthropic' ? declared : visible,
    functions,
    choices: [...sent.map(({ definition }) => definition), ...findable],
    toolsets,
    anthropicOnly: sent.flatMap(({ anthropicOnly }) => anthropicOnly),
    findable,
    searchName,
  };
}

/**
 * With one of Anthropic's search tools, the gateway searches in its place for any provider, so that it can cover the
 * MCP tools. The app's deferred tools are then kept from the provider, but for those that the history has changed.
 */
function readEntries(
  tools: readonly Json[],
  changes: readonly ToolChange[],
  kind: Dialect,
): Pick<MessageTools, 'findable' | 'searchName'> & { declared: ToolEntry[] } {
  const searchName = tools.map(searchNameOf).find(Boolean);
  const changed = new Set(changes.map(changedName));
  const findable: ToolDefinition[] = [];
  const declared = tools.flatMap((value, index): ToolEntry[] => {
    const at = ['tools', index];
    if (!isJsonObject(value)) throw invalidField(fieldName(at), 'must be an object');
    if (searchNameOf(value)) return [];
    if (value.type === 'mcp_toolset') return [parseToolset(value, at)];
    if (!searchName || value.defer_loading !== true) return [parseAppTool(value, at, kind)];
    const tool = parseAppTool({ ...value, defer_loading: undefined }, at, kind);
    if (tool.definition.hosted || tool.anthropicOnly.length > 0 || changed.has(tool.definition.name)) return [tool];
    findable.push(tool.definition);
    return [];
  });
  return { declared, findable, searchName };
}

function searchNameOf(tool: Json): string | undefined {
  return isJsonObject(tool) && typeof tool.type === 'string' ? TOOL_SEARCH.exec(tool.type)?.[1] : undefined;
}

function changedName(change: ToolChange): Json | undefined {
  if (change.type === 'loaded') return change.name;
  return change.tool.type === 'tool_definition' ? change.tool.definition.name : change.tool.name;
}
