import { hash } from 'node:crypto';
import { memoize, type Snapshot } from '@toolgate/contracts';
import type { ToolDefinition } from '@toolgate/conversation';
import { visibility } from '@toolgate/decision';
import { isAppOnly } from '../content/results';
import { subjectOf, type LoadedSource } from '../sources/loaded-source';
import { offeredTool, type OfferedTool, type ToolTable } from './model-tools';

/** What policy shows of one source. */
export interface ShownSource {
  readonly tools: OfferedTool[];
  /** By the server's name. */
  readonly byTool: Map<string, OfferedTool>;
  /** By their place in the catalog. Undefined for a tool that no search may find. */
  readonly byPlace: (ToolDefinition | undefined)[];
}

export interface ShownTools {
  readonly tools: readonly OfferedTool[];
  /** By the name that the model knows. */
  readonly byName: ReadonlyMap<string, OfferedTool>;
  /** In the order of the request's sources. */
  readonly sources: readonly ShownSource[];
}

interface View {
  /** All that decides it beside the snapshot and the table. */
  readonly terms: readonly unknown[];
  readonly shown: ShownTools;
}

const VIEWS_PER_TABLE = 16;
const viewsOf = memoize<Snapshot, (table: ToolTable) => View[]>(() => memoize((): View[] => []));
const scopeOf = memoize((patterns: readonly string[]) => JSON.stringify(patterns));

/**
 * The tools that policy and the request show. They are kept for the next request that asks for the same under the same
 * snapshot, so that a turn costs no more with thousands of tools. A call is always checked anew. `withApps`, which must
 * be the same for one table, adds the tools that only MCP Apps call.
 */
export function shownTools(
  snapshot: Snapshot,
  sources: readonly LoadedSource[],
  table: ToolTable,
  withApps: boolean,
): ShownTools {
  const terms = sources.flatMap(termsOf);
  const views = viewsOf(snapshot)(table);
  const known = views.find((view) => view.terms.every((term, at) => term === terms[at]));
  if (known) return known.shown;

  const shown = show(snapshot, sources, table, withApps);
  if (views.unshift({ terms, shown }) > VIEWS_PER_TABLE) views.pop();
  return shown;
}

function termsOf({ request: { label, description, allows, allowsKey }, policy, source }: LoadedSource): unknown[] {
  const filter = allows && (allowsKey === undefined ? allows : hash('sha256', allowsKey, 'base64'));
  return [source, label, description, filter, policy.key.tools && scopeOf(policy.key.tools)];
}

function show(snapshot: Snapshot, loaded: readonly LoadedSource[], table: ToolTable, withApps: boolean): ShownTools {
  const sources = loaded.map((): ShownSource => ({ tools: [], byTool: new Map(), byPlace: [] }));
  const byName = new Map<string, OfferedTool>();
  table.forEach(({ at, entry }, name) => {
    const [source, { tools, byTool, byPlace }] = [loaded[at] as LoadedSource, sources[at] as ShownSource];
    const isForApps = isAppOnly(entry.definition);
    const isShown = (withApps || !isForApps) && visibility(snapshot, subjectOf(source, entry)).visible;
    const tool = isShown ? offeredTool(source, entry, name) : undefined;
    byPlace.push(isForApps ? undefined : tool?.definition);
    if (!tool) return;
    tools.push(tool);
    byTool.set(tool.tool, tool);
    byName.set(name, tool);
  });
  return { tools: [...byName.values()], byName, sources };
}
