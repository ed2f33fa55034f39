import { memoize } from '@toolgate/contracts';
import type { ToolDefinition } from '@toolgate/conversation';
import type { Catalog, CatalogTool } from '@toolgate/discovery';
import type { JsonObject } from '@toolgate/exact-json';
import { nameTools } from '@toolgate/naming';
import { cleanDefinition } from '../content/clean-definition';
import type { LoadedSource } from '../sources/loaded-source';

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

/** Which source and tool a name that the model knows stands for. */
export interface NamedTool extends Pick<OfferedTool, 'label' | 'tool'> {
  readonly definition: Pick<ToolDefinition, 'name'>;
}

const VARIANTS_PER_TOOL = 4;
const variants = new WeakMap<CatalogTool, { prefix: string; offered: OfferedTool }[]>();

/**
 * The tool as the model is offered it. It is the same object from request to request, which lets providers reuse their
 * conversion of it.
 */
export function offeredTool({ request, source, target }: LoadedSource, tool: CatalogTool, name: string): OfferedTool {
  const { label } = request;
  const prefix = request.description ?? source?.description ?? '';
  const known = variants.get(tool) ?? [];
  const match = known.find(
    ({ offered, prefix: its }) => offered.definition.name === name && offered.label === label && its === prefix,
  );
  if (match) return match.offered;

  const cleaned = cleanDefinition(tool, target);
  const description = [prefix, cleaned.description].filter(Boolean).join('\n\n');
  const offered = {
    label,
    tool: tool.name,
    definition: { name, description, parameters: cleaned.inputSchema, source: label },
    listed: cleaned.definition,
  };
  variants.set(tool, [{ prefix, offered }, ...known.slice(0, VARIANTS_PER_TOOL - 1)]);
  return offered;
}

interface Listing {
  readonly label: string;
  readonly catalog: Catalog;
}

/** From the name that a model knows to a tool, and to the place of its source among the listings. */
export type ToolTable = ReadonlyMap<string, { readonly at: number; readonly entry: CatalogTool }>;

const TABLES_PER_CATALOG = 4;
/** The latest tables for each first catalog, since most requests name the same sources as one before them. */
const latest = new WeakMap<Catalog, { listings: readonly Listing[]; table: ToolTable }[]>();

/** Hidden tools are named too, so that a call to one is logged under its source and policy cannot shift a name. */
export function toolTable(listings: readonly Listing[]): ToolTable {
  const first = listings[0]?.catalog;
  const tables = (first && latest.get(first)) ?? [];
  const isSame = ({ label, catalog }: Listing, at: number): boolean =>
    label === listings[at]?.label && catalog === listings[at].catalog;
  const known = tables.find((each) => each.listings.length === listings.length && each.listings.every(isSame));
  if (known) return known.table;

  const rows = listings.flatMap(({ label, catalog }, at) =>
    catalog.tools.map((entry) => ({ at, entry, label, tool: entry.name })),
  );
  const names = nameTools(rows);
  const table = new Map(rows.map((row, index) => [names[index] as string, row]));
  if (first) latest.set(first, [{ listings, table }, ...tables.slice(0, TABLES_PER_CATALOG - 1)]);
  return table;
}

const byOwnName = memoize(
  ({ tools }: Catalog): ToolTable => new Map(tools.map((entry) => [entry.name, { at: 0, entry }])),
);

/** For a single source, whose tools keep their own names. */
export function unprefixedTable([only]: readonly Listing[]): ToolTable {
  return only ? byOwnName(only.catalog) : new Map();
}
