import type { ToolDefinition } from '@toolgate/conversation';
import type { OfferedTool } from '@toolgate/tool-call';
import { cacheMark } from './content-blocks';
import type { ToolEntry } from './message-tools';

/** What the model is offered. A cache mark covers all that comes before it, so each toolset stands where it was put. */
export function toolList(entries: readonly ToolEntry[], offered: readonly OfferedTool[]): ToolDefinition[] {
  const unplaced = new Set(offered);
  const placed = entries.flatMap((entry) => {
    if ('definition' in entry) return entry.definition;
    const own = offered.filter((tool) => tool.label === entry.label && unplaced.delete(tool));
    const options = cacheMark(entry);
    return own.map(({ definition }, index) =>
      options && index === own.length - 1 ? { ...definition, options } : definition,
    );
  });
  return [...placed, ...Array.from(unplaced, ({ definition }) => definition)];
}
