import type { RunFacts } from '@toolgate/contracts';
import type { Turn } from '@toolgate/conversation';
import { readsRun } from '@toolgate/decision';
import { toolLimit } from '@toolgate/providers';
import {
  instructionsText,
  reachesUntrusted,
  scopeOf,
  sumFacts,
  type Caller,
  type Principal,
  type Toolset,
} from '@toolgate/tool-call';
import { findPastRuns } from '../history/find-past-runs';
import { HistoryDigest } from '../history/history-digest';
import { historyFacts, lateFacts } from '../history/history-facts';
import { restoreRounds } from '../history/restore-rounds';
import type { Journal } from '../journal/journal';
import type { StartEntry } from '../journal/journal-state';
import type { Prompt } from '../loop/loop';
import type { Client } from '../ports/client';
import type { EngineParts } from '../ports/engine-parts';
import { continueWaiting } from './continue-waiting';
import { currentModel } from './current-model';
import { deferredCalls } from './deferred-calls';
import { refuseRepeats } from './refuse-repeats';
import type { RunRequest } from './run-request';
import { ToolOffer } from './tool-offer';

export interface PreparedRun {
  readonly start: StartEntry;
  /** With the hidden rounds of earlier turns put back, and the sources' instructions. */
  readonly prompt: Prompt;
  /** The app's history with every earlier round put back, however many of them the model is shown. */
  readonly history: () => readonly Turn[];
  readonly offer: ToolOffer;
  readonly modelUnder: ReturnType<typeof currentModel>;
  /** What rules see as `run` before the first call. */
  readonly facts: RunFacts;
  readonly refusalOf: ReturnType<typeof refuseRepeats>;
  /** Of the history as the app sent it. Null if the request involves no MCP server. */
  readonly digest: HistoryDigest | null;
  /** Whether a later turn would count this one as tainted, and a rule would see that, unless the run is kept. */
  readonly mustBeKept: boolean;
}

interface Preparing {
  readonly principal: Principal;
  readonly caller: Caller;
  readonly request: RunRequest;
  readonly toolset: Toolset;
  readonly involvesMcp: boolean;
  readonly client: Client;
  readonly journal: Journal;
}

/**
 * Works out what the loop starts from: the tools, the history with its facts, and the model. On the way it makes the
 * held calls of earlier turns that have been approved since.
 */
export async function prepareRun(
  engine: EngineParts,
  { principal, caller, request, toolset, involvesMcp, client, journal }: Preparing,
): Promise<PreparedRun> {
  const { store, models, limits } = engine;
  // Set if an earlier request began the run.
  const frozen = journal.state.start;
  const policy = await principal.policy();
  const offer = new ToolOffer(request, toolset, toolLimit(policy, request.model.model), frozen?.tools);
  const prompt = { ...request.prompt(offer.all), toolChoice: offer.toolChoice() };
  const runId = involvesMcp ? journal.runId : undefined;
  const modelUnder = currentModel(models, { user: principal.user, client, runId }, request);
  const model = modelUnder(policy, offer.round(prompt).tools);

  const { vouched = 0 } = prompt;
  const digest = involvesMcp ? new HistoryDigest(caller.context, request.sources) : null;
  const { context } = caller;
  const past = await findPastRuns(prompt.turns, { store, scope: scopeOf(principal), digest, context, vouched });
  const untrustedInReach = involvesMcp && (toolset.untrusted || reachesUntrusted(policy));
  const ofHistory = (): RunFacts => historyFacts(prompt.turns, past, { vouched, untrustedInReach });
  const allFacts = (inherited: RunFacts): RunFacts =>
    sumFacts([request.facts ?? [], inherited, lateFacts(past, vouched)].flat());

  const history = (): readonly Turn[] => restoreRounds(prompt.turns, past, Infinity).turns;

  const { labels } = toolset;
  const later = { principal, request, client, journal, labels, history, facts: () => allFacts(ofHistory()) };
  const open = [...past.waiting.values(), ...past.unanswered].sort((a, b) => a.at - b.at);
  const { ended, pending, asking } = await continueWaiting(engine, later, open);
  const { turns, warnings } = restoreRounds(prompt.turns, past);
  const inherited = frozen?.inherited ?? ofHistory();

  const start: StartEntry = {
    type: 'start',
    created: Math.floor(Date.now() / 1000),
    context,
    labels,
    tools: offer.first,
    deferred: deferredCalls(prompt.answered?.calls.map(({ part }) => part) ?? [], toolset, offer.first),
    instructions: frozen ? undefined : instructionsText(toolset.instructions),
    inherited,
    earlierCalls: ended.length > 0 ? ended : undefined,
    earlierAsking: asking.length > 0 ? asking : undefined,
    warnings: [...toolset.warnings, ...offer.warnings, ...warnings, ...model.warnings],
    maxRounds: limits.maxRounds,
    maxCallsPerRound: limits.maxCallsPerRound,
    ...frozen,
  };
  const mustBeKept = untrustedInReach && readsRun(policy.snapshot.rules);
  const [facts, refusalOf] = [allFacts(inherited), refuseRepeats(pending)];
  return {
    start,
    prompt: { ...prompt, turns: withInstructions(turns, start) },
    // A round that was left out for its size causes a warning.
    history: warnings.length > 0 ? history : () => turns,
    offer,
    modelUnder,
    facts,
    refusalOf,
    digest,
    mustBeKept,
  };
}

/** The sources' instructions follow the app's own. No digest covers them, since the app's history never has them. */
function withInstructions(turns: readonly Turn[], { instructions: text }: StartEntry): readonly Turn[] {
  if (text === undefined) return turns;
  const first = turns.findIndex(({ role }) => role !== 'system');
  const at = first === -1 ? turns.length : first;
  return [...turns.slice(0, at), { role: 'system', parts: [{ type: 'text', text }] }, ...turns.slice(at)];
}
