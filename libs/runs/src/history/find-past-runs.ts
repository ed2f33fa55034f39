import { isDeepStrictEqual } from 'node:util';
import type { RunScope, RunStore } from '@toolgate/contracts';
import { callsOf, type Turn } from '@toolgate/conversation';
import type { CallContext } from '@toolgate/tool-call';
import { JournalState } from '../journal/journal-state';
import { placesOf, spanEnd, waitingReplies } from './answer-places';
import { taintedAnswer, type HistoryDigest } from './history-digest';
import { lastPrompt } from './last-prompt';
import { handedRunOf, namedWriter } from './named-runs';
import type { Answer, PastRun, PastRuns, Unanswered, WaitingReply } from './past-runs';
import type { Gap } from './unanswered-turns';
import { wrote } from './wrote';

/** Of a history, the newest that are looked up. */
const MAX_ANSWERS = 2048;
const MAX_HANDED_RUNS = 256;

const NO_RUNS: PastRuns = {
  answers: new Map(),
  waiting: new Map(),
  orphaned: new Set(),
  unanswered: [],
  handed: new Map(),
};

export interface Search {
  readonly store: RunStore;
  readonly scope: RunScope;
  /** It is advanced over all the turns. Without it, only the ids of function calls are followed. */
  readonly digest: HistoryDigest | null;
  readonly context: CallContext;
  /** How many of the first turns need no looking up. */
  readonly vouched: number;
}

/** Finds the runs that wrote a history's assistant turns. A history of one message costs no read. */
export async function findPastRuns(turns: readonly Turn[], search: Search): Promise<PastRuns> {
  const { store, scope, digest, context, vouched } = search;
  const replies = digest ? waitingReplies(turns, context) : [];
  const { spans, gaps } = digest ? placesOf(turns, digest, vouched) : { spans: [], gaps: [] };
  const wanted = spans.reverse().slice(0, MAX_ANSWERS);
  const handedIds = [...new Set(turns.flatMap((turn) => handedRunOf(turn) ?? []))].reverse();
  const writerOf = ({ end }: { end: number }): string | undefined => namedWriter(turns[end - 1] as Turn);
  const writers = wanted.flatMap((span) => writerOf(span) ?? []);
  if (wanted.length + handedIds.length + replies.length + gaps.length === 0) return NO_RUNS;

  const found = await store.recall({
    scope,
    answers: [...replies, ...wanted].map((span) => span.digest),
    unanswered: gaps.map((gap) => gap.digest),
    run_ids: [...handedIds.slice(0, MAX_HANDED_RUNS), ...writers],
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
    const writer = runs.get(writerOf({ end }) ?? '');
    const all = writer ? [writer] : givers.get(digest);
    if (!all?.every((run) => run !== undefined)) continue;
    const [one, other] = all.map(({ journal }) => journal.facts().called);
    const commonFacts = other && {
      called: isDeepStrictEqual(one, other) ? other : [],
      tainted: taintedDigests.has(taintedAnswer(digest)),
    };
    answers.set(at, { at, end, runs: all, commonFacts });
  }
  const waiting = new Map<number, WaitingReply>();
  for (const { at, digest } of replies) {
    const run = givers.get(digest)?.[0];
    if (run) waiting.set(at, { at, run, prompt: () => lastPrompt(turns.slice(0, at)) });
  }
  const orphaned = new Set(replies.flatMap(({ at }) => (waiting.has(at) ? [] : at)));
  const handed = new Map(handedIds.map((id) => [id, runs.get(id) ?? null]));

  const explained = new Set<number>();
  for (const { at, end } of answers.values()) for (let place = at; place < end; place++) explained.add(place);
  for (const { at } of replies) explained.add(at);
  const unanswered = gaps.flatMap((gap): Unanswered[] => {
    const [run, other] = givers.get(gap.digest) ?? [];
    return run && !other && run.journal.calls.size > 0 ? unansweredAt(turns, gap, run, explained) : [];
  });
  return { answers, waiting, orphaned, unanswered, handed };
}

/** Nothing if the assistant turns at the gap are another run's, or are ones that the app wants the model to continue. */
function unansweredAt(turns: readonly Turn[], { at, part }: Gap, run: PastRun, explained: Set<number>): Unanswered[] {
  const kept = turns.slice(at, spanEnd(turns, at));
  if (kept.some((turn, index) => explained.has(at + index) || callsOf(turn).length > 0)) return [];
  const end = kept[0] && wrote(run.journal)(kept[0]) ? at + kept.length : at;
  if (end === at && at + kept.length === turns.length) return [];
  const { role, parts } = turns[at] as Turn;
  const asked = [...turns.slice(0, at), ...(part > 0 ? [{ role, parts: parts.slice(0, part) }] : [])];
  return [{ at, part, end, run, prompt: () => lastPrompt(asked) }];
}
