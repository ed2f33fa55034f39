import { isDeepStrictEqual } from 'node:util';
import type { RunFacts, RunScope, RunStore } from '@toolgate/contracts';
import { callsOf, type Turn } from '@toolgate/conversation';
import { JournalState } from '../journal/journal-state';
import { readHandedId } from './handed-calls';
import { taintedAnswer, type HistoryDigest } from './history-digest';

/** Of a history, the newest that are looked up. */
const MAX_ANSWERS = 2048;
const MAX_HANDED_RUNS = 256;

export interface PastRun {
  readonly id: string;
  readonly journal: JournalState;
}

/** Consecutive assistant turns, from `at` up to `end`, that are the start of a run's answer. */
export interface Answer {
  readonly at: number;
  readonly end: number;
  /** The run that gave it, or two of the several that did. */
  readonly runs: readonly PastRun[];
  /** Where several runs fit, what holds whichever of them it was. */
  readonly commonFacts?: RunFacts;
}

export interface Origins {
  /** By the place of their first turn. */
  readonly answers: ReadonlyMap<number, Answer>;
  /** By id, the runs that the ids of function calls lead to. Null for one that was not found. */
  readonly handed: ReadonlyMap<string, PastRun | null>;
}

export interface Search {
  readonly store: RunStore;
  readonly scope: RunScope;
  /** It is advanced over all the turns. Without it, only the ids of function calls are followed. */
  readonly digest: HistoryDigest | null;
  /** How many of the first turns need no looking up. */
  readonly vouched: number;
}

/** Finds the runs that wrote a history's assistant turns. A history with none costs no read. */
export async function findOrigins(turns: readonly Turn[], { store, scope, digest, vouched }: Search): Promise<Origins> {
  const spans = digest ? answerSpans(turns, digest).filter(({ at }) => at >= vouched) : [];
  const wanted = spans.reverse().slice(0, MAX_ANSWERS);
  const handedIds = [...new Set(turns.flatMap((turn) => handedRunOf(turn) ?? []))].reverse();
  if (wanted.length + handedIds.length === 0) return { answers: new Map(), handed: new Map() };

  const found = await store.recall({
    scope,
    answers: wanted.map((span) => span.digest),
    run_ids: handedIds.slice(0, MAX_HANDED_RUNS),
  });
  const runs = new Map(
    found.journals.map(({ run_id: id, entries }) => [id, { id, journal: JournalState.read(entries) }]),
  );
  const givers = new Map<string, (PastRun | undefined)[]>();
  for (const { answer, run_id } of found.answers) givers.set(answer, [...(givers.get(answer) ?? []), runs.get(run_id)]);
  const shared = [...givers].flatMap(([answer, all]) => (all.length > 1 ? taintedAnswer(answer) : []));
  const tainted = shared.length > 0 ? (await store.recall({ scope, answers: shared, run_ids: [] })).answers : [];
  const taintedDigests = new Set(tainted.map(({ answer }) => answer));

  const answers = new Map<number, Answer>();
  for (const { at, end, digest } of wanted) {
    const all = givers.get(digest);
    if (!all?.every((run) => run !== undefined)) continue;
    const [one, other] = all.map(({ journal }) => journal.facts().called);
    const commonFacts = other && {
      called: isDeepStrictEqual(one, other) ? other : [],
      tainted: taintedDigests.has(taintedAnswer(digest)),
    };
    answers.set(at, { at, end, runs: all, commonFacts });
  }
  return { answers, handed: new Map(handedIds.map((id) => [id, runs.get(id) ?? null])) };
}

/** The run that handed out the turn's function calls after hidden rounds, if one did. */
export function handedRunOf(turn: Turn): string | undefined {
  const [first] = turn.role === 'assistant' ? callsOf(turn) : [];
  return first && readHandedId(first.id)?.runId;
}

function answerSpans(turns: readonly Turn[], digest: HistoryDigest): { at: number; end: number; digest: string }[] {
  return turns.flatMap((turn, at) => {
    let end = at;
    if (turns[at - 1]?.role !== 'assistant') while (turns[end]?.role === 'assistant') end++;
    const span = end > at ? [{ at, end, digest: digest.ofTurns(turns.slice(at, end)) }] : [];
    digest.add(turn);
    return span;
  });
}
