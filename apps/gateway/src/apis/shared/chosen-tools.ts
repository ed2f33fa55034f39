import { invalidField } from '@toolgate/contracts';
import type { ToolChoice, ToolDefinition } from '@toolgate/conversation';
import type { OfferedTool } from '@toolgate/tool-call';

/** A tool by the name that the model knows, or a source's tools: all of them, or one by the server's name for it. */
export type ToolReference = { name: string; label?: undefined } | { label: string; name?: string | null };

/** A choice that names no tool. `spelling` is the request's own word for the mode. */
export function chosenMode(mode: ToolChoice['mode'], toolCount: number, spelling: string = mode): ToolChoice {
  if (mode === 'required' && toolCount === 0) {
    throw invalidField('tool_choice', `is '${spelling}', but this request has no tool that it may use`);
  }
  return { mode };
}

/** The model's names for what a tool choice refers to. A hidden tool and one that does not exist get the same 400. */
export function chosenTools(
  references: readonly ToolReference[],
  functions: readonly ToolDefinition[],
  offered: readonly OfferedTool[],
): string[] {
  const all = new Set([...functions, ...offered.map(({ definition }) => definition)].map(({ name }) => name));
  const names = references.flatMap(({ label, name }) => {
    const found =
      label === undefined
        ? [name].filter((candidate) => all.has(candidate))
        : offered.flatMap((tool) =>
            tool.label === label && (name ?? tool.tool) === tool.tool ? tool.definition.name : [],
          );
    if (found.length > 0) return found;
    throw invalidField('tool_choice', `'${[label, name].filter(Boolean).join('/')}' is not among this request's tools`);
  });
  return [...new Set(names)];
}
