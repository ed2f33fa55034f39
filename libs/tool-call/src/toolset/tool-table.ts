import type { Catalog, CatalogTool } from '@toolgate/discovery';
import { nameTools } from '@toolgate/naming';

interface Listing {
  readonly label: string;
  readonly catalog: Catalog;
}

/** From the name that a model knows to a tool, and to the place of its source among the listings. */
export type ToolTable = ReadonlyMap<string, { readonly at: number; readonly entry: CatalogTool }>;

/** The latest table that began with each catalog. */
const latest = new WeakMap<Catalog, { listings: readonly Listing[]; table: ToolTable }>();

/** Hidden tools are named too, so that a call to one is logged under its source and policy cannot shift a name. */
export function toolTable(listings: readonly Listing[]): ToolTable {
  const first = listings[0]?.catalog;
  const known = first && latest.get(first);
  const isSame = ({ label, catalog }: Listing, at: number): boolean =>
    label === listings[at]?.label && catalog === listings[at].catalog;
  if (known?.listings.length === listings.length && known.listings.every(isSame)) return known.table;

  const rows = listings.flatMap(({ label, catalog }, at) =>
    catalog.tools.map((entry) => ({ at, entry, label, tool: entry.name })),
  );
  const names = nameTools(rows);
  const table = new Map(rows.map((row, index) => [names[index] as string, row]));
  if (first) latest.set(first, { listings, table });
  return table;
}

/** For a single source, whose tools keep their own names. */
export function unprefixedTable([only]: readonly Listing[]): ToolTable {
  return new Map(only?.catalog.tools.map((entry) => [entry.name, { at: 0, entry }]));
}
