import { fieldName, invalidField } from '@toolgate/contracts';
import type { Dialect } from '@toolgate/conversation';
import { parseAppTool, type AppTool } from './app-tool';
import type { SystemMessage } from './message-schema';

type ChangeBlock = Exclude<NonNullable<SystemMessage['content']>[number], { type: 'text' }>;

/** A block of a system message, or a tool that the app's own search has found. */
export type ToolChange = (ChangeBlock & { at: readonly PropertyKey[] }) | { type: 'loaded'; name: string };

export interface CurrentTools {
  /** The request's own, and those that its history defines. */
  readonly all: readonly AppTool[];
  /** Those that the model is to see now. */
  readonly visible: readonly AppTool[];
}

/** Works out from a history what Anthropic does: which of the app's tools have been loaded, added or removed. */
export function applyToolChanges(
  declared: readonly AppTool[],
  changes: readonly ToolChange[],
  kind: Dialect,
): CurrentTools {
  if (changes.length === 0) return { all: declared, visible: declared.filter(({ deferred }) => !deferred) };
  const byName = new Map(declared.map((tool) => [tool.definition.name, tool]));
  const visible = new Set(declared.flatMap(({ definition, deferred }) => (deferred ? [] : definition.name)));
  for (const change of changes) {
    if (change.type === 'loaded') {
      visible.add(change.name);
    } else if (change.tool.type === 'tool_definition') {
      const tool = parseAppTool(change.tool.definition, [...change.at, 'definition'], kind);
      byName.set(tool.definition.name, tool);
      visible.add(tool.definition.name);
    } else if (!byName.has(change.tool.name)) {
      throw invalidField(fieldName([...change.at, 'name']), "it is not one of the app's own tools");
    } else if (change.type === 'tool_addition') {
      visible.add(change.tool.name);
    } else {
      visible.delete(change.tool.name);
    }
  }
  return { all: [...byName.values()], visible: [...visible].flatMap((name) => byName.get(name) ?? []) };
}
