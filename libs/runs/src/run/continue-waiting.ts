import { ToolgateError, type CallSummary, type RunFacts } from '@toolgate/contracts';
import type { ToolCallPart, Turn } from '@toolgate/conversation';
import {
  isAsking,
  openToolset,
  scopeOf,
  sumFacts,
  type AskingCall,
  type CallState,
  type Principal,
} from '@toolgate/tool-call';
import { callingRounds } from '../history/journal-turns';
import type { WaitingReply } from '../history/past-runs';
import { CallRecorders } from '../journal/call-recorders';
import type { Journal } from '../journal/journal';
import { approverOf, awaitedBy, type JournalState, type StartEntry } from '../journal/journal-state';
import type { Client } from '../ports/client';
import type { EngineParts } from '../ports/engine-parts';
import { answeredCalls } from './await-decision';
import { callInJournal } from './call-in-journal';
import { callerOf } from './caller-of';
import type { RunRequest } from './run-request';
import { Transcript } from './transcript';

/** What the model reads as the result of a held call that has none. */
const NO_RESULT = {
  pending:
    'The call has not run: it is still waiting for approval. It runs by itself once that is given, so do not make it again.',
  asking:
    "The call has not finished: it is waiting for the user's answer to a question. It goes on by itself once that is given, so do not make it again.",
  unasked: "The call has not run: it needs the user's consent, which was not asked for. Make it again if it is wanted.",
  run_withdrawn: 'The call has not run, and will not: its request was withdrawn.',
  run_unknown: 'The record of this call was lost, so it may have run. Do not make it again before checking.',
};

/** The later turn, whose sources and credentials the calls go out with. */
export interface LaterTurn {
  readonly principal: Principal;
  readonly request: RunRequest;
  readonly client: Client;
  readonly journal: Journal;
  /** The labels of its sources that answered. */
  readonly labels: readonly string[];
  /** What rules see as `run`, given the journals as they stand. */
  facts(): RunFacts;
  /** Its history with the rounds of those journals put back. */
  readonly history: () => readonly Turn[];
}

export interface Continued {
  /** The calls that this turn brought to an end. */
  readonly ended: CallSummary[];
  readonly pending: ToolCallPart[];
  /** Those of the pending calls that wait for the user. */
  readonly asking: AskingCall[];
}

/**
 * Carries out the decisions on the held calls of a chat's earlier turns. Each call stays in its own run, whose lease and
 * journal make it happen once. Afterwards every call of `replies` has a result that a model can read.
 */
export async function continueWaiting(
  engine: EngineParts,
  turn: LaterTurn,
  replies: readonly WaitingReply[],
): Promise<Continued> {
  const continued: Continued = { ended: [], pending: [], asking: [] };
  const ids = replies.flatMap(({ run }) => run.journal.states().flatMap((state) => approverOf(state) ?? []));
  const approvals = ids.length > 0 ? await engine.store.approvals({ scope: scopeOf(turn.principal), ids }) : [];
  const pendingIds = new Set(approvals.flatMap(({ id, status }) => (status === 'pending' ? id : [])));
  const states = replies.flatMap(({ run }) => run.journal.states());
  const answered = await answeredCalls(engine, scopeOf(turn.principal), states);
  // An intent reads as `unknown` while its call is under way, and claiming the run waits for the outcome.
  const isDue = (state: CallState): boolean => {
    if (isAsking(state)) return answered.includes(state);
    const id = approverOf(state);
    return id === undefined ? state.summary.outcome === 'unknown' : !pendingIds.has(id);
  };

  for (const reply of new Map(replies.map((each) => [each.run.id, each])).values()) {
    let ending: string | undefined;
    try {
      if (reply.run.journal.states().some(isDue)) continued.ended.push(...(await takeUp(engine, turn, reply)));
    } catch (error) {
      if (!(error instanceof ToolgateError) || (error.code !== 'run_withdrawn' && error.code !== 'run_unknown'))
        throw error;
      ending = NO_RESULT[error.code];
    }
    if (ending === undefined) continued.asking.push(...reply.run.journal.states().filter(isAsking));
    continued.pending.push(...explainHeld(reply.run.journal, ending));
  }
  return continued;
}

async function takeUp(engine: EngineParts, turn: LaterTurn, { run, prompt }: WaitingReply): Promise<CallSummary[]> {
  const { principal, request } = turn;
  const client = actingFor(turn.client, run.id);
  const journal = turn.journal.another(client);
  await journal.claim({ waitingRunId: run.id }, client.startedAt + engine.limits.maxWaitMs);
  run.journal = journal.state;
  if (journal.finished) return [];

  const { context } = journal.state.start as StartEntry;
  const tools = journal.state.namedTools();
  const recorders = new CallRecorders(engine, client, scopeOf(principal), context.conversation);
  const inReach = new Set(
    tools.flatMap(({ label, definition }) => (turn.labels.includes(label) ? definition.name : [])),
  );
  const ended: CallSummary[] = [];
  try {
    const transcript: Transcript = new Transcript(engine, principal, context, {
      history: turn.history,
      toolOf: (name) => toolset.toolOf(name),
    });
    const { model } = request.model;
    const caller = callerOf(engine.store, principal, {
      runId: run.id,
      context,
      model,
      prompt,
      transcript: transcript.read,
    });
    caller.memory.add(turn.facts());
    const toolset = await openToolset(engine.tools, caller, request.sources, { frozen: tools });
    try {
      const calling = { observer: engine.observer, span: client.span, toolset, recorders, journal };
      for (const { state, ...call } of journal.state.held()) {
        if (awaitedBy(state) === undefined || !inReach.has(call.part.name)) continue;
        const result = await callInJournal(calling, call);
        if (result.state === 'settled') ended.push(result.summary);
      }
    } finally {
      toolset.close();
      await transcript.saveTurns(() => callingRounds(journal.state));
    }
  } finally {
    await recorders.flush();
    await journal.giveUp();
  }
  return ended;
}

/** Gives each held call a result in memory, and returns those that still wait for an approver or the user. */
function explainHeld(journal: JournalState, ending: string | undefined): ToolCallPart[] {
  return journal.held().flatMap(({ step, part, state }) => {
    const waits = awaitedBy(state) !== undefined;
    const text = ending ?? NO_RESULT[isAsking(state) ? 'asking' : waits ? 'pending' : 'unasked'];
    const result = {
      summary: state.summary,
      isError: ending !== undefined,
      facts: isAsking(state) ? state.facts : sumFacts([]),
    };
    const content = [{ type: 'text', text } as const];
    journal.apply({ type: 'call', step, part: part.id, state: { state: 'settled', content, ...result } });
    return waits && ending === undefined ? part : [];
  });
}

/** The same client, as the holder of another run. */
function actingFor(client: Client, runId: string): Client {
  const { startedAt, signal, span } = client;
  return {
    startedAt,
    signal,
    span,
    runId,
    dispatched: false,
    state: () => client.state(),
    onEnd: (listener) => client.onEnd(listener),
    mayWaitUntil: (deadline) => client.mayWaitUntil(deadline),
  };
}
