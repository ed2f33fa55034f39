import type { ToolDefinition } from '@toolgate/conversation';
import type { Catalog } from '@toolgate/discovery';
import {
  compilePattern,
  searchByPattern,
  searchByWords,
  ToolIndex,
  type Collection,
  type SearchableTool,
} from '@toolgate/tool-search';
import { cleanDefinition } from '../content/clean-definition';
import { throttleCpu } from '../content/throttle-cpu';
import type { LoadedSource } from '../sources/loaded-source';
import { RESULTS_PER_SEARCH, type SearchOptions } from './search-tool';
import type { ShownSource } from './shown-tools';

export interface SearchedSource {
  readonly loaded: LoadedSource;
  readonly shown: ShownSource;
}

/** Each is built by the first search that needs it. */
const indexes = new WeakMap<Catalog | readonly ToolDefinition[], Promise<ToolIndex>>();

/** The best matches among the sources' shown tools and the app's deferred ones. Throws `PatternError`. */
export async function findTools(
  tenant: string,
  query: string,
  sources: readonly SearchedSource[],
  { functions = [], patterns }: SearchOptions,
): Promise<ToolDefinition[]> {
  const pace = <T>(step: () => T): T | Promise<T> => throttleCpu(tenant, step);
  const indexOf = (list: Catalog | readonly ToolDefinition[], tools: () => SearchableTool[]): Promise<ToolIndex> => {
    const index = indexes.get(list) ?? ToolIndex.of(tools(), pace);
    indexes.set(list, index);
    return index;
  };

  const collections: Collection<ToolDefinition>[] = [];
  for (const { loaded, shown } of sources) {
    if (shown.tools.length === 0) continue;
    const { catalog, request, source } = loaded;
    const index = await indexOf(catalog, () => cleanedTools(loaded));
    const about = `${request.label} ${request.description ?? source?.description ?? ''}`;
    collections.push({ index, tools: shown.byPlace, count: shown.tools.length, about });
  }
  if (functions.length > 0) {
    const index = await indexOf(functions, () => functions.map((tool) => ({ ...tool, inputSchema: tool.parameters })));
    collections.push({ index, tools: functions, count: functions.length, about: '' });
  }
  return patterns
    ? searchByPattern(await pace(() => compilePattern(query)), collections, RESULTS_PER_SEARCH, pace)
    : pace(() => searchByWords(query, collections, RESULTS_PER_SEARCH));
}

/** The cleaned text is searched, so that no query can test for a secret that was masked. */
function cleanedTools({ catalog, target }: LoadedSource): SearchableTool[] {
  return catalog.tools.map((tool) => ({ ...cleanDefinition(tool, target).definition, name: tool.name }));
}
