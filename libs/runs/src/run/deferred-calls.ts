import type { ToolCallPart } from '@toolgate/conversation';
import type { NamedTool, Toolset } from '@toolgate/tool-call';

/** The tools of these calls that are not among the `known` ones, if there are any. */
export function deferredCalls(
  calls: readonly ToolCallPart[],
  toolset: Toolset,
  known: readonly NamedTool[],
): NamedTool[] | undefined {
  const names = new Set(calls.map(({ name }) => name));
  if (names.size > 0) for (const { definition } of known) names.delete(definition.name);
  const tools = [...names].flatMap((name) => toolset.find(name) ?? []);
  if (tools.length === 0) return undefined;
  return tools.map(({ label, tool, definition: { name } }) => ({ label, tool, definition: { name } }));
}
