import { callsOf, textOf, type Turn } from '@toolgate/conversation';
import type { JournalState } from '../journal/journal-state';
import { readHandedId } from './handed-calls';
import { callingRounds, withResults } from './journal-turns';
import { handedRunOf } from './named-runs';
import type { Answer, PastRuns, Unanswered } from './past-runs';
import { ORPHANED_REPLY, replaceWaitingReply } from './replace-waiting-reply';
import { endOfKeptSearches } from './searches-only';
import { unansweredTurns } from './unanswered-turns';
import { withoutSpace } from './without-space';

/**
 * Of the results that are put back in front of text answers, newest first. The app cannot see them, and so cannot trim
 * them to fit the model's context. The newest run's are put back whatever their size.
 */
const MAX_RESTORED_CHARS = 200_000;
/** A file costs a model far less than its size in text would. */
const FILE_CHARS_PER_CHAR = 50;

export interface Restored {
  readonly turns: readonly Turn[];
  readonly warnings: readonly string[];
}

/**
 * Puts the MCP rounds back that a history lacks: in front of a text answer or of a function call that was handed out,
 * in place of a reply that said that its run waits, and where a reply never arrived.
 */
export function restoreRounds(turns: readonly Turn[], past: PastRuns, maxChars = MAX_RESTORED_CHARS): Restored {
  const lacking = [...past.answers.values()].filter(
    ({ at, end, runs }) =>
      turns.slice(at, end).every((turn, index) => callsOf(turn).length === 0 && !past.waiting.has(at + index)) &&
      runs.some(({ journal }) => journal.calls.size > 0),
  );
  for (const { at, run } of past.waiting.values()) lacking.push({ at, end: at + 1, runs: [run] });
  const certain = lacking.filter(({ runs }) => runs.length === 1);
  const chosen = withinBudget(certain, maxChars);
  const unused = new Map(past.handed);
  const originalIds = new Map<string, string>();
  const replaced = new Set<JournalState>();
  const restored: Turn[] = [];
  let previous: Turn | undefined;
  for (let at = 0; at < turns.length; at++) {
    const turn = turns[at] as Turn;
    const lost = past.unanswered.filter((each) => each.at === at);
    if (lost.length > 0) {
      at = restoreUnanswered(restored, turns, lost, past.unanswered) - 1;
      continue;
    }
    const [writer, rival] = past.answers.get(at)?.runs ?? [];
    const searchesEnd = writer && !rival ? endOfKeptSearches(turns, at, writer.journal) : undefined;
    if (writer && searchesEnd) {
      restored.push(...callingRounds(writer.journal));
      unused.delete(writer.id);
      at = searchesEnd - 1;
      continue;
    }
    const answer = chosen.get(at);
    const runId = handedRunOf(turn) ?? '';
    const journal = unused.get(runId)?.journal;
    // A run is restored once, however often a request names it.
    unused.delete(runId);
    if (answer && past.waiting.has(at)) {
      if (!replaced.has(answer.journal)) replaceWaitingReply(restored, answer.journal, turns, at);
      replaced.add(answer.journal);
    } else if (answer) {
      restored.push(...beforeText(answer.journal, turns.slice(at, answer.end)));
      at = answer.end - 1;
    } else if (past.orphaned.has(at)) {
      restored.push(ORPHANED_REPLY);
    } else if (journal && !isSpeltOut(journal, previous)) {
      restored.push(...beforeHandedCalls(journal, turn, originalIds));
    } else {
      restored.push(withOriginalIds(turn, originalIds));
    }
    if (turn.role === 'assistant') previous = turn;
  }

  const missing: [number, string][] = [
    [[...past.handed.values()].filter((run) => !run).length, 'function call(s) have expired or were not found'],
    [past.orphaned.size, 'waiting reply(s) were withdrawn, have expired or were not found'],
    [lacking.length - certain.length, 'answer(s) could be those of several runs'],
    [certain.length - chosen.size, `answer(s) are past the latest ${maxChars} characters of results`],
  ];
  const warnings = missing.flatMap(([count, why]) =>
    count > 0 ? `The MCP rounds before ${count} earlier ${why}, so the model does not see them.` : [],
  );
  return { turns: restored, warnings };
}

/** Adds the turn at which the `lost` runs stand, with their rounds, and returns the place of the next turn to add. */
function restoreUnanswered(
  restored: Turn[],
  turns: readonly Turn[],
  lost: readonly Unanswered[],
  all: readonly Unanswered[],
): number {
  const [{ at, end, run }] = lost as [Unanswered];
  if (end > at) {
    const next = Math.min(end, all.find((each) => each.at > at)?.at ?? end);
    restored.push(...unansweredTurns(run.journal, turns[next]?.role === 'user'));
    return next;
  }
  const turn = turns[at] as Turn;
  let from = 0;
  for (const { part, run } of lost) {
    if (part > 0) restored.push({ role: 'user', parts: turn.parts.slice(from, part) });
    restored.push(...unansweredTurns(run.journal, turn.role === 'user'));
    from = part;
  }
  restored.push(from === 0 ? turn : { role: 'user', parts: turn.parts.slice(from) });
  return at + 1;
}

function withinBudget(
  answers: readonly Answer[],
  maxChars: number,
): Map<number, { end: number; journal: JournalState }> {
  const chosen = new Map<number, { end: number; journal: JournalState }>();
  let size = 0;
  for (const { at, end, runs } of answers.toSorted((a, b) => b.at - a.at)) {
    for (const { journal } of runs) {
      size += resultChars(journal);
      if (chosen.size > 0 && size > maxChars) return chosen;
      chosen.set(at, { end, journal });
    }
  }
  return chosen;
}

function resultChars(journal: JournalState): number {
  let size = 0;
  for (const part of journal.states().flatMap((state) => (state.state === 'settled' ? state.content : []))) {
    if (part.type === 'text') size += part.text.length;
    else if ('base64' in part.source) size += part.source.base64.length / FILE_CHARS_PER_CHAR;
  }
  return size;
}

/** The rounds that made calls, and then the answer. A streamed answer also holds the text of those rounds. */
function beforeText(journal: JournalState, kept: readonly Turn[]): Turn[] {
  const last = journal.rounds.get(journal.rounds.size)?.turn;
  const text = last && callsOf(last).length === 0 ? textOf(last.parts) : '';
  const asKept = text === '' || withoutSpace(text) === withoutSpace(textOf(kept.flatMap(({ parts }) => parts)));
  return [
    ...callingRounds(journal),
    ...(asKept ? kept : [{ role: 'assistant', parts: [{ type: 'text', text }] } as const]),
  ];
}

/** Every round of the run as the model wrote it. The app's results follow the last. */
function beforeHandedCalls(journal: JournalState, handed: Turn, originalIds: Map<string, string>): Turn[] {
  return [...journal.rounds].flatMap(([step, round]) => {
    const answeredByApp = new Set<string>();
    for (const { id } of step === journal.rounds.size ? callsOf(handed) : []) {
      const original = callsOf(round.turn)[readHandedId(id)?.index ?? -1]?.id;
      if (original === undefined || answeredByApp.has(original) || journal.call(step, original)) continue;
      originalIds.set(id, original);
      answeredByApp.add(original);
    }
    return withResults(journal, step, round, answeredByApp);
  });
}

/** Whether the app asked for the hidden rounds, and has put them in its history itself. */
function isSpeltOut({ calls, rounds }: JournalState, previous: Turn | undefined): boolean {
  const last = [...calls.values()].at(-1);
  const turn = last && rounds.get(last.step)?.turn;
  const call = turn && callsOf(turn).find(({ id }) => id === last.part);
  return previous !== undefined && callsOf(previous).some(({ id, name }) => id === call?.id && name === call.name);
}

function withOriginalIds(turn: Turn, originalIds: ReadonlyMap<string, string>): Turn {
  if (!turn.parts.some((part) => part.type === 'tool-result' && originalIds.has(part.callId))) return turn;
  const parts = turn.parts.map((part) =>
    part.type === 'tool-result' ? { ...part, callId: originalIds.get(part.callId) ?? part.callId } : part,
  );
  return { role: turn.role, parts, options: turn.options };
}
