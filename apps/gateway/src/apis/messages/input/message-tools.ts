import { fieldName, invalidField } from '@toolgate/contracts';
import type { Dialect, ToolDefinition } from '@toolgate/conversation';
import { isJsonObject, type Json } from '@toolgate/exact-json';
import { parseAppTool, type AppTool } from './app-tool';
import { parseToolset, type McpToolset } from './mcp-servers';
import { applyToolChanges, type ToolChange } from './tool-changes';

const TOOL_SEARCH = /^tool_search_tool_(regex|bm25)(_\d+)?$/;

export type ToolEntry = AppTool | McpToolset;

interface MessageTools {
  /** What the provider is sent, in order. */
  readonly entries: readonly ToolEntry[];
  /** The tools whose calls go to the app. */
  readonly functions: readonly ToolDefinition[];
  /** The app's tools that a tool choice may name. */
  readonly choices: readonly ToolDefinition[];
  readonly toolsets: readonly McpToolset[];
  /** The fields that no other provider can honour. */
  readonly anthropicOnly: readonly string[];
  /** The fields that no provider receives. */
  readonly dropped: readonly string[];
}

/** Anthropic gets the tools as they were declared, and follows the changes itself. Any other gets their outcome. */
export function parseTools(tools: readonly Json[], changes: readonly ToolChange[], kind: Dialect): MessageTools {
  const { declared, dropped } = readEntries(tools, kind);
  const { all, visible } = applyToolChanges(
    declared.filter((entry) => 'definition' in entry),
    changes,
    kind,
  );
  const functions = all.flatMap(({ definition }) => (definition.hosted ? [] : definition));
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
    choices: sent.map(({ definition }) => definition),
    toolsets,
    anthropicOnly: sent.flatMap(({ anthropicOnly }) => anthropicOnly),
    dropped,
  };
}

/** Anthropic's tool search answers in blocks that a run cannot hand on, so every tool is offered in its place. */
function readEntries(tools: readonly Json[], kind: Dialect): { declared: ToolEntry[]; dropped: string[] } {
  const dropped: string[] = [];
  const searches = tools.some(isToolSearch);
  const declared = tools.flatMap((value, index): ToolEntry[] => {
    const at = ['tools', index];
    if (!isJsonObject(value)) throw invalidField(fieldName(at), 'must be an object');
    if (isToolSearch(value)) {
      dropped.push(fieldName(at));
      return [];
    }
    if (value.type !== 'mcp_toolset') {
      return [parseAppTool(searches ? { ...value, defer_loading: undefined } : value, at, kind)];
    }
    const toolset = parseToolset(value, at);
    if (toolset.defers) dropped.push(fieldName([...at, 'defer_loading']));
    return [toolset];
  });
  return { declared, dropped };
}

function isToolSearch(tool: Json): boolean {
  return isJsonObject(tool) && typeof tool.type === 'string' && TOOL_SEARCH.test(tool.type);
}
