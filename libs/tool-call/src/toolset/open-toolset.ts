import { visibility } from '@toolgate/decision';
import type { CatalogTool } from '@toolgate/discovery';
import type { CallRecorder, CallRequest, CallState } from '../call/call';
import type { Route } from '../call/check-call';
import { GuardedCalls } from '../call/guarded-calls';
import { cleanServerText } from '../content/clean-definition';
import { isAppOnly } from '../content/results';
import type { Caller } from '../context/caller';
import type { ToolRuntime } from '../context/tool-runtime';
import { loadSources, type UnconnectedSource } from '../sources/load-sources';
import { isUntrusted, subjectOf } from '../sources/loaded-source';
import { OpenSource } from '../sources/open-source';
import type { SourceRequest } from '../sources/source-request';
import { offeredInstructions, type SourceInstructions } from './instructions';
import { knownTool, type KnownTool } from './known-tool';
import { offeredTool, toolTable, unprefixedTable, type OfferedTool } from './model-tools';

export interface Toolset {
  readonly tools: readonly OfferedTool[];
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
  readonly frozen?: readonly OfferedTool[];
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
  { frozen, unprefixed = false, attach = true, item }: ToolsetOptions = {},
): Promise<Toolset> {
  const policy = await caller.policy();
  const warnings: string[] = [];
  const unconnected: UnconnectedSource[] = [];
  const attached = attach ? policy.key.attach : [];
  const sources = (await loadSources(runtime, caller, policy, requests, attached, { warnings, unconnected })).map(
    (loaded) => new OpenSource(runtime, caller, loaded),
  );

  const listings = sources.map(({ loaded }) => ({ label: loaded.request.label, catalog: loaded.catalog }));
  const table = unprefixed ? unprefixedTable(listings) : toolTable(listings);
  const tools: OfferedTool[] = [];
  table.forEach(({ at, entry }, name) => {
    const { loaded } = sources[at] as OpenSource;
    if (!unprefixed && isAppOnly(entry.definition)) return;
    if (visibility(policy.snapshot, subjectOf(loaded, entry)).visible) tools.push(offeredTool(loaded, entry, name));
  });

  const kept = frozen && new Map(frozen.map((tool) => [tool.definition.name, tool]));
  const routeOf = (name: string): Route | undefined => {
    if (item) return sources[0] && { source: sources[0], tool: item.name, item };
    const [earlier, row] = [kept?.get(name), table.get(name)];
    if (!unprefixed && row && isAppOnly(row.entry.definition)) return undefined;
    const source = sources[earlier ? listings.findIndex(({ label }) => label === earlier.label) : (row?.at ?? -1)];
    const tool = earlier?.tool ?? row?.entry.name;
    return source && tool !== undefined ? { source, tool } : undefined;
  };

  for (const { loaded } of sources) {
    for (const warning of loaded.catalog.warnings) {
      warnings.push(`MCP server '${loaded.request.label}': ${cleanServerText(warning, loaded.target)}`);
    }
  }

  const calls = new GuardedCalls(runtime, caller, routeOf);
  return {
    tools,
    instructions: sources.flatMap(({ loaded }) => offeredInstructions(loaded, tools)),
    labels: listings.map(({ label }) => label),
    warnings,
    unconnected,
    untrusted: sources.some(({ loaded }) => isUntrusted(loaded)),
    toolOf: (name) => knownTool(name, routeOf(name), policy),
    call: (request, recorder) => calls.call(request, recorder),
    close: () => sources.forEach((source) => source.close()),
  };
}
