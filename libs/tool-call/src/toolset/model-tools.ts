import type { ToolDefinition } from '@toolgate/conversation';
import type { CatalogTool } from '@toolgate/discovery';
import type { JsonObject } from '@toolgate/exact-json';
import { shownTool } from '../content/clean-definition';
import type { BoundSource } from '../sources/loaded-source';

/** A tool that policy shows. Plain data, so that a journal can freeze it. */
export interface OfferedTool {
  /** The label that the request gave its source. */
  readonly label: string;
  /** The server's name for it. */
  readonly tool: string;
  /** What the model is given. */
  readonly definition: ToolDefinition;
  /** The server's whole definition, cleaned, for APIs that list tools. */
  readonly listed: JsonObject;
}

const VARIANTS_PER_TOOL = 4;
const variants = new WeakMap<CatalogTool, { prefix: string; offered: OfferedTool }[]>();

/** The same object from request to request, which lets providers reuse their conversion of it. */
export function offeredTool({ request, source, target }: BoundSource, tool: CatalogTool, name: string): OfferedTool {
  const { label } = request;
  const prefix = request.description ?? source?.description ?? '';
  const known = variants.get(tool) ?? [];
  const match = known.find(
    ({ offered, prefix: its }) => offered.definition.name === name && offered.label === label && its === prefix,
  );
  if (match) return match.offered;

  const shown = shownTool(tool, target);
  const description = [prefix, shown.description].filter(Boolean).join('\n\n');
  const offered = {
    label,
    tool: tool.name,
    definition: { name, description, parameters: shown.inputSchema, source: label },
    listed: shown.definition,
  };
  variants.set(tool, [{ prefix, offered }, ...known.slice(0, VARIANTS_PER_TOOL - 1)]);
  return offered;
}
