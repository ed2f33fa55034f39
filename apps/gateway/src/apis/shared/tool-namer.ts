import { memoize } from '@toolgate/contracts';
import { nameTools } from '@toolgate/naming';
import type { OfferedTool } from '@toolgate/tool-call';

/** The model's name for a server's tool. */
export type ToolNamer = (label: string, tool: string) => string;

const namesOf = memoize(
  (tools: readonly OfferedTool[]) => new Map(tools.map((each) => [`${each.label}/${each.tool}`, each.definition.name])),
);

/** A tool that is no longer offered gets the name that it most likely had. A tool with no label keeps its bare name. */
export function toolNamer(tools: readonly OfferedTool[]): ToolNamer {
  return (label, tool) =>
    label ? (namesOf(tools).get(`${label}/${tool}`) ?? (nameTools([{ label, tool }])[0] as string)) : tool;
}
