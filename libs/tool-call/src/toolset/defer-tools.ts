import { invalidField } from '@toolgate/contracts';
import type { ToolDefinition } from '@toolgate/conversation';
import type { LoadedSource } from '../sources/loaded-source';
import type { OfferedTool } from './model-tools';
import { RESULTS_PER_SEARCH, SEARCH_NAME, searchTool, type SearchOptions } from './search-tool';
import type { ShownSource, ShownTools } from './shown-tools';

/** What a model is offered before it has searched. */
export interface FirstTools {
  /** The search comes last, if anything is left for it to find. */
  readonly tools: readonly OfferedTool[];
  /** The labels of the sources that were deferred only for lack of room. */
  readonly crowdedOut: readonly string[];
}

interface Share {
  readonly loaded: LoadedSource;
  readonly shown: ShownSource;
  /** Those that are offered at once. */
  atOnce: readonly OfferedTool[];
}

/** What deferring for lack of room tries to leave free. */
const ROOM_FOR_FOUND = 4 * RESULTS_PER_SEARCH;
const MAX_SUBJECT_CHARS = 200;
const MAX_NAMED_SOURCES = 24;

/**
 * Leaves out the tools that the request or the operator defers. If more than `room` remain, whole sources are deferred
 * too, the largest first. With no room for a search and one result, nothing is.
 */
export function deferTools(
  sources: readonly LoadedSource[],
  all: ShownTools,
  search: SearchOptions,
  room: number,
): FirstTools {
  const shares = sources.map((loaded, at): Share => {
    const shown = all.sources[at] as ShownSource;
    const defers = loaded.request.deferral?.all ?? loaded.source?.defer_loading ?? false;
    return { loaded, shown, atOnce: offeredAtOnce(loaded, shown, defers) };
  });
  const count = (): number => shares.reduce((sum, { atOnce }) => sum + atOnce.length, 0);
  const { functions = [] } = search;
  const asked = functions.length > 0 || count() < all.tools.length;
  if (!asked && count() <= room) return { tools: all.tools, crowdedOut: [] };

  const crowdedOut: string[] = [];
  const isCrowded = count() + 1 + RESULTS_PER_SEARCH > room;
  for (const share of isCrowded ? shares.toSorted((a, b) => b.atOnce.length - a.atOnce.length) : []) {
    const { loaded, shown, atOnce } = share;
    if (count() + 1 + ROOM_FOR_FOUND <= room) break;
    if (loaded.request.deferral?.all === false) continue;
    share.atOnce = offeredAtOnce(loaded, shown, true);
    if (share.atOnce.length < atOnce.length) crowdedOut.push(loaded.request.label);
  }
  if (count() + 2 > room) return { tools: all.tools, crowdedOut: [] };
  if (all.byName.has(SEARCH_NAME)) {
    throw invalidField('tools', `a source's tool is called '${SEARCH_NAME}', as the search is. Hide it, or defer none`);
  }
  const tool = searchTool([...sourceSubjects(shares), ...appSubject(functions)], search);
  return { tools: [...shares.flatMap(({ atOnce }) => atOnce), tool], crowdedOut };
}

function offeredAtOnce({ request }: LoadedSource, shown: ShownSource, defers: boolean): readonly OfferedTool[] {
  const byTool = request.deferral?.byTool;
  if (!defers) return byTool?.size ? shown.tools.filter(({ tool }) => byTool.get(tool) !== true) : shown.tools;
  return [...(byTool ?? [])].flatMap(([tool, deferred]) => (deferred ? [] : (shown.byTool.get(tool) ?? [])));
}

function sourceSubjects(shares: readonly Share[]): string[] {
  const deferred = shares.filter(({ shown, atOnce }) => atOnce.length < shown.tools.length);
  const subjects = deferred.slice(0, MAX_NAMED_SOURCES).map(({ loaded, shown, atOnce }) => {
    const about = loaded.request.description ?? loaded.source?.description;
    return cut(`${loaded.request.label} (${shown.tools.length - atOnce.length})${about ? `: ${about}` : ''}`);
  });
  const more = deferred.slice(MAX_NAMED_SOURCES).map(({ loaded }) => loaded.request.label);
  return more.length > 0 ? [...subjects, cut(more.join(', '))] : subjects;
}

function appSubject(functions: readonly ToolDefinition[]): string[] {
  return functions.length > 0
    ? [cut(`this app (${functions.length}): ${functions.map(({ name }) => name).join(', ')}`)]
    : [];
}

function cut(text: string): string {
  const line = text.slice(0, MAX_SUBJECT_CHARS).replace(/\s+/g, ' ');
  return text.length > MAX_SUBJECT_CHARS ? `${line.replace(/\p{Surrogate}$/u, '')}…` : line;
}
