import type { Route } from '../call/check-call';
import { isAppOnly } from '../content/results';
import type { Policy } from '../context/principal';
import type { LoadedSource } from '../sources/loaded-source';
import type { OpenSource } from '../sources/open-source';
import type { SearchedSource } from './find-tools';
import { toolTable, unprefixedTable, type ToolTable } from './model-tools';
import { shownTools, type ShownSource, type ShownTools } from './shown-tools';

/** A request's open sources, with the names of their tools and what policy shows of them. */
export class RequestSources {
  /** These three change together, and only in `refresh`. */
  loaded!: readonly LoadedSource[];
  shown!: ShownTools;
  private table!: ToolTable;

  constructor(
    private readonly sources: readonly OpenSource[],
    private readonly unprefixed: boolean,
    policy: Policy,
  ) {
    this.name(policy);
  }

  /** Hidden tools have a route too, so that a call to one is logged under its source. */
  routeOf(name: string): Route | undefined {
    const row = this.table.get(name);
    return row && { source: this.sources[row.at] as OpenSource, tool: row.entry.name };
  }

  /** Whether only a source's MCP App may call the tool, and this request is no host of one. */
  isWithheld(name: string): boolean {
    const row = this.table.get(name);
    return !this.unprefixed && row !== undefined && isAppOnly(row.entry.definition);
  }

  /** Catches up with `policy`, and gives the sources that can still be called. */
  async refresh(policy: Policy): Promise<SearchedSource[]> {
    const current = await Promise.all(this.sources.map((source) => source.loadedUnder(policy)));
    this.name(policy);
    return this.loaded.flatMap((loaded, at) =>
      'reason' in (current[at] as object) ? [] : { loaded, shown: this.shown.sources[at] as ShownSource },
    );
  }

  private name({ snapshot }: Policy): void {
    this.loaded = this.sources.map(({ loaded }) => loaded);
    const listings = this.loaded.map(({ request, catalog }) => ({ label: request.label, catalog }));
    this.table = this.unprefixed ? unprefixedTable(listings) : toolTable(listings);
    this.shown = shownTools(snapshot, this.loaded, this.table, this.unprefixed);
  }
}
