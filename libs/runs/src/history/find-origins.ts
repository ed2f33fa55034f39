import { isDeepStrictEqual } from 'node:util';
import type { RunFacts, RunScope, RunStore } from '@toolgate/contracts';
import { callsOf, type Turn } from '@toolgate/conversation';
import type { CallContext } from '@toolgate/tool-call';
import { JournalState } from '../journal/journal-state';
import { readHandedId } from './handed-calls';
import { taintedAnswer, type HistoryDigest } from './history-digest';
import { lastPrompt } from './last-prompt';
import { gapsOf, type Gap } from './unanswered-turns';
import { readWaitingReply, WaitingDigest } from './waiting-reply';
import { wrote } from './wrote';

/** Of a history, the newest that are looked up. */
const MAX_ANSWERS = 2048;
const MAX_HANDED_RUNS = 256;
const MAX_WAITING_REPLIES = 64;
const MAX_GAPS = 64;

const NO_ORIGINS: Origins = {
  answers: new Map(),
  waiting: new Map(),
  orphaned: new Set(),
  unanswered: [],
  handed: new Map(),
};

export interface PastRun {
  readonly id: string;
  /** Replaced if the request takes the run up. */
  journal: JournalState;
}

/** An assistant turn that says that its run waits for an approver. */
export interface WaitingReply {
  readonly at: number;
  readonly run: PastRun;
  /** The user's message that the run was answering. */
  readonly prompt: () => string | null;
}

/** A run whose reply the app never had whole. The assistant turns from `at` up to `end` are what it has of it. */
export interface Unanswered extends WaitingReply, Pick<Gap, 'part'> {
  readonly end: number;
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

type Span = Pick<Answer, 'at' | 'end'> & { readonly digest: string };

export interface Origins {
  /** By the place of their first turn. */
  readonly answers: ReadonlyMap<number, Answer>;
  /** By their place, oldest first. */
  readonly waiting: ReadonlyMap<number, WaitingReply>;
  /** The places of the waiting replies whose run was not found. */
  readonly orphaned: ReadonlySet<number>;
  /** Oldest first. */
  readonly unanswered: readonly Unanswered[];
  /** By id, the runs that the ids of function calls lead to. Null for one that was not found. */
  readonly handed: ReadonlyMap<string, PastRun | null>;
}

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
export async function findOrigins(turns: readonly Turn[], search: Search): Promise<Origins> {
  const { store, scope, digest, context, vouched } = search;
  const replies = digest ? waitingReplies(turns, context) : [];
  const { spans, gaps } = digest ? placesOf(turns, digest, vouched) : { spans: [], gaps: [] };
  const wanted = spans.reverse().slice(0, MAX_ANSWERS);
  const handedIds = [...new Set(turns.flatMap((turn) => handedRunOf(turn) ?? []))].reverse();
  const writerOf = ({ end }: { end: number }): string | undefined => namedWriter(turns[end - 1] as Turn);
  const writers = wanted.flatMap((span) => writerOf(span) ?? []);
  if (wanted.length + handedIds.length + replies.length + gaps.length === 0) return NO_ORIGINS;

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

/** An answer that names its run, on an API whose answers have ids. It is found even if the history before it changed. */
export function writtenBy(runId: string, turn: Turn): Turn {
  return { ...turn, options: { ...turn.options, toolgate: { runId } } };
}

/** A run that is asked for by its id is given only once it has finished, so one that waits must not be named. */
function namedWriter(turn: Turn): string | undefined {
  const runId = turn.options?.toolgate?.runId;
  return typeof runId === 'string' && !readWaitingReply(turn) ? runId : undefined;
}

/** The run that handed out the turn's function calls after hidden rounds, if one did. */
export function handedRunOf(turn: Turn): string | undefined {
  const [first] = turn.role === 'assistant' ? callsOf(turn) : [];
  return first && readHandedId(first.id)?.runId;
}

function waitingReplies(turns: readonly Turn[], context: CallContext): { at: number; digest: string }[] {
  const runIds = turns.map((turn) => readWaitingReply(turn)?.runId);
  const digest = new WaitingDigest(context);
  const replies = turns.slice(0, runIds.findLastIndex(Boolean) + 1).flatMap((turn, at) => {
    digest.add(turn);
    const runId = runIds[at];
    return runId ? { at, digest: digest.of(runId) } : [];
  });
  return replies.slice(-MAX_WAITING_REPLIES);
}

/** Advances the digest over the turns, and gives the places after the vouched ones where a run's answer may stand. */
function placesOf(turns: readonly Turn[], digest: HistoryDigest, vouched: number): { spans: Span[]; gaps: Gap[] } {
  const spans: Span[] = [];
  const gaps = turns.flatMap((turn, at) => {
    const end = at < vouched || turns[at - 1]?.role === 'assistant' ? at : spanEnd(turns, at);
    if (end > at) spans.push({ at, end, digest: digest.ofTurns(turns.slice(at, end)) });
    if (at >= Math.max(vouched, turns.length - MAX_GAPS) && turn.parts.length <= MAX_GAPS)
      return gapsOf(turns, at, digest);
    digest.add(turn);
    return [];
  });
  return { spans, gaps: gaps.slice(-MAX_GAPS) };
}

function spanEnd(turns: readonly Turn[], at: number): number {
  let end = at;
  while (turns[end]?.role === 'assistant') end++;
  return end;
}
