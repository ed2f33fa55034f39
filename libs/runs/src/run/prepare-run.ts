import { invalidField } from '@toolgate/contracts';
import { readsRun } from '@toolgate/decision';
import { scopeOf, type Caller, type Principal, type Toolset } from '@toolgate/tool-call';
import { findOrigins } from '../history/find-origins';
import { HistoryDigest } from '../history/history-digest';
import { historyFacts } from '../history/history-facts';
import { restoreRounds } from '../history/restore-rounds';
import type { StartEntry } from '../journal/journal-state';
import type { Prompt } from '../loop/loop';
import type { EngineParts } from '../ports/engine-parts';
import { reachesUntrusted } from './caller-of';
import { currentModel } from './current-model';
import type { RunRequest } from './run-request';

export interface PreparedRun {
  readonly start: StartEntry;
  /** With the hidden rounds of earlier turns put back. */
  readonly prompt: Prompt;
  readonly modelUnder: ReturnType<typeof currentModel>;
  /** Of the history as the app sent it. Null if the request involves no MCP server. */
  readonly digest: HistoryDigest | null;
  /** Whether a later turn would count this one as tainted, and a rule would see that, unless the run is kept. */
  readonly needsOrigin: boolean;
}

interface Preparing {
  readonly principal: Principal;
  readonly caller: Caller;
  readonly request: RunRequest;
  readonly toolset: Toolset;
  readonly involvesMcp: boolean;
  /** The start of the run, if an earlier request began it. */
  readonly frozen: StartEntry | undefined;
}

/** Works out what the loop starts from: the tools, the history with its facts, and the model. */
export async function prepareRun(
  { store, providers, limits }: EngineParts,
  { principal, caller, request, toolset, involvesMcp, frozen }: Preparing,
): Promise<PreparedRun> {
  const tools = frozen?.tools ?? toolset.tools;
  const definitions = tools.map(({ definition }) => definition);
  const taken = new Set(definitions.map(({ name }) => name));
  const clash = request.functions.find(({ name }) => taken.has(name));
  if (clash) throw invalidField('tools', `the function '${clash.name}' has the name of an MCP tool`);

  const policy = await principal.policy();
  const prompt = request.prompt(tools);
  const modelUnder = currentModel(
    providers,
    request,
    request.toolList?.(tools) ?? [...request.functions, ...definitions],
  );
  const { model } = modelUnder(policy.snapshot);

  const { vouched = 0 } = prompt;
  const digest = involvesMcp ? new HistoryDigest(caller.context, request.sources) : null;
  const origins = await findOrigins(prompt.turns, { store, scope: scopeOf(principal), digest, vouched });
  const { turns, warnings } = restoreRounds(prompt.turns, origins);
  const untrustedInReach = involvesMcp && (toolset.untrusted || reachesUntrusted(policy));
  const inherited = frozen?.inherited ?? historyFacts(prompt.turns, origins, { vouched, untrustedInReach });

  const start: StartEntry = {
    type: 'start',
    created: Math.floor(Date.now() / 1000),
    context: caller.context,
    labels: toolset.labels,
    tools,
    inherited,
    warnings: [...toolset.warnings, ...warnings, ...model.warnings],
    maxRounds: limits.maxRounds,
    maxCallsPerRound: limits.maxCallsPerRound,
    ...frozen,
  };
  const needsOrigin = untrustedInReach && readsRun(policy.snapshot.rules);
  return { start, prompt: { ...prompt, turns }, modelUnder, digest, needsOrigin };
}
