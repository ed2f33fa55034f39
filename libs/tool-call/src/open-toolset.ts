import { visibility } from '@toolgate/decision';
import { nameTools } from '@toolgate/naming';
import { subjectOf } from './bind-source';
import { bindSources } from './bind-sources';
import type { CallLedger, CallRequest, CallState } from './call';
import type { Caller } from './caller';
import { GuardedCalls } from './guarded-calls';
import type { Route } from './judge-call';
import { offeredTool, type OfferedTool } from './offered-tool';
import { OpenSource } from './open-source';
import { shownText } from './shown-tool';
import type { SourceRequest } from './source-request';
import type { ToolRuntime } from './tool-runtime';

export interface Toolset {
  readonly tools: readonly OfferedTool[];
  /** The labels of the sources that answered. */
  readonly labels: readonly string[];
  readonly warnings: readonly string[];
  /** A call that fails or is denied is a result. It throws only when the run cannot go on. */
  call(request: CallRequest, ledger: CallLedger): Promise<CallState>;
  close(): void;
}

export interface ToolsetOptions {
  /** The tools that an earlier part of the run was given, whose names must keep their meaning. */
  readonly frozen?: readonly OfferedTool[];
  /** Use the server's own names. For a single source. */
  readonly unprefixed?: boolean;
  /** False leaves out the sources that the key attaches. */
  readonly attach?: boolean;
}

export async function openToolset(
  runtime: ToolRuntime,
  caller: Caller,
  requests: readonly SourceRequest[],
  { frozen = [], unprefixed = false, attach = true }: ToolsetOptions = {},
): Promise<Toolset> {
  const policy = await caller.policy();
  const warnings: string[] = [];
  const sources = (await bindSources(runtime, policy, requests, attach ? policy.key.attach : [], warnings)).map(
    (bound) => new OpenSource(runtime, caller, bound),
  );

  // Hidden tools are named too, so that a call to one is logged under its source and policy cannot shift a name.
  const listed = sources.flatMap((source) =>
    source.bound.catalog.tools.map((entry) => ({ source, entry, label: source.bound.request.label, tool: entry.name })),
  );
  const names = unprefixed ? listed.map(({ tool }) => tool) : nameTools(listed);
  const routes = new Map<string, Route>();
  const tools: OfferedTool[] = [];
  listed.forEach((route, index) => {
    const name = names[index] as string;
    const { bound } = route.source;
    routes.set(name, route);
    if (visibility(policy.snapshot, subjectOf(bound, route.entry)).visible) {
      tools.push(offeredTool(bound, route.entry, name));
    }
  });
  for (const { label, tool, definition } of frozen) {
    const source = sources.find(({ bound }) => bound.request.label === label);
    if (source) routes.set(definition.name, { source, tool });
    else routes.delete(definition.name);
  }

  for (const { bound } of sources) {
    for (const warning of bound.catalog.warnings) {
      warnings.push(`MCP server '${bound.request.label}': ${shownText(warning, bound.target)}`);
    }
  }

  const calls = new GuardedCalls(runtime, caller, routes);
  return {
    tools,
    labels: sources.map(({ bound }) => bound.request.label),
    warnings,
    call: (request, ledger) => calls.call(request, ledger),
    close: () => sources.forEach((source) => source.close()),
  };
}
