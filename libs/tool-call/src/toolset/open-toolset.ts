import type { CatalogTool } from '@toolgate/discovery';
import type { CallRecorder, CallRequest, CallState } from '../call/call';
import type { Route } from '../call/check-call';
import { GuardedCalls } from '../call/guarded-calls';
import { cleanServerText } from '../content/clean-definition';
import type { Caller } from '../context/caller';
import type { ToolRuntime } from '../context/tool-runtime';
import { loadSources, type UnconnectedSource } from '../sources/load-sources';
import { isUntrusted } from '../sources/loaded-source';
import { OpenSource } from '../sources/open-source';
import type { SourceRequest } from '../sources/source-request';
import { deferTools, type FirstTools } from './defer-tools';
import { offeredInstructions, type SourceInstructions } from './instructions';
import { knownTool, type KnownTool } from './known-tool';
import type { NamedTool, OfferedTool } from './model-tools';
import { RequestSources } from './request-sources';
import { searchCall } from './search-call';
import { SEARCH_NAME, type SearchOptions } from './search-tool';

export interface Toolset {
  /** All that policy shows, deferred or not. */
  readonly tools: readonly OfferedTool[];
  /** One of those, by the name that the model knows. */
  find(name: string): OfferedTool | undefined;
  /** Those that are not deferred, and the search for the rest. `room` is how many tools may be offered. */
  firstTools(room: number): FirstTools;
  readonly instructions: readonly SourceInstructions[];
  /** The labels of the sources that answered. */
  readonly labels: readonly string[];
  readonly warnings: readonly string[];
  readonly unconnected: readonly UnconnectedSource[];
  /** Whether any of its sources is inline or marked `untrusted`. */
  readonly untrusted: boolean;
  /** The source's tool behind a name in a history, if there is one. */
  readonly toolOf: (name: string) => KnownTool | undefined;
  /** A call that fails or is denied is a result. It throws only when the run cannot go on. */
  call(request: CallRequest, recorder: CallRecorder): Promise<CallState>;
  close(): void;
}

export interface ToolsetOptions {
  /** The tools that an earlier part of the run was given, whose names must keep their meaning. */
  readonly frozen?: readonly NamedTool[];
  readonly search?: SearchOptions;
  /** Use the server's own names, and offer the tools that only its MCP Apps call. For a single source. */
  readonly unprefixed?: boolean;
  /** False leaves out the sources that the key attaches. */
  readonly attach?: boolean;
  /** The resource or prompt, of the one source, that is called in place of any tool. */
  readonly item?: CatalogTool;
}

export async function openToolset(
  runtime: ToolRuntime,
  caller: Caller,
  requests: readonly SourceRequest[],
  { frozen, search = {}, unprefixed = false, attach = true, item }: ToolsetOptions = {},
): Promise<Toolset> {
  const policy = await caller.policy();
  const warnings: string[] = [];
  const unconnected: UnconnectedSource[] = [];
  const attached = attach ? policy.key.attach : [];
  const sources = (await loadSources(runtime, caller, policy, requests, attached, { warnings, unconnected })).map(
    (loaded) => new OpenSource(runtime, caller, loaded),
  );

  const named = new RequestSources(sources, unprefixed, policy);
  const labels = sources.map(({ loaded }) => loaded.request.label);
  const kept = frozen && new Map(frozen.map((tool) => [tool.definition.name, tool]));
  const routeOf = (name: string): Route | undefined => {
    if (item) return sources[0] && { source: sources[0], tool: item.name, item };
    if (named.isWithheld(name)) return undefined;
    const earlier = kept?.get(name);
    if (!earlier || name === SEARCH_NAME) return named.routeOf(name);
    const source = sources[labels.indexOf(earlier.label)];
    return source && { source, tool: earlier.tool };
  };

  for (const { loaded } of sources) {
    for (const warning of loaded.catalog.warnings) {
      warnings.push(`MCP server '${loaded.request.label}': ${cleanServerText(warning, loaded.target)}`);
    }
  }

  const calls = new GuardedCalls(runtime, caller, routeOf);
  const find = (name: string): OfferedTool | undefined => named.shown.byName.get(name);
  const call = async (request: CallRequest, recorder: CallRecorder): Promise<CallState> => {
    const isSearch = request.name === SEARCH_NAME && !item && !find(SEARCH_NAME);
    if (!isSearch || request.refusal) return calls.call(request, recorder);
    const searched = await searchCall({ caller, sources: named, options: search }, request, recorder);
    return 'state' in searched ? searched : calls.call({ ...request, refusal: searched }, recorder);
  };
  return {
    tools: named.shown.tools,
    find,
    firstTools: (room) => deferTools(named.loaded, named.shown, search, room),
    instructions: named.loaded.flatMap((loaded, at) =>
      offeredInstructions(loaded, !!named.shown.sources[at]?.tools[0]),
    ),
    labels,
    warnings,
    unconnected,
    untrusted: sources.some(({ loaded }) => isUntrusted(loaded)),
    toolOf: (name) => knownTool(name, routeOf(name), policy),
    call,
    close: () => sources.forEach((source) => source.close()),
  };
}
