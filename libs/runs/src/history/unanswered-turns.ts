import { callsOf, textOf, type Turn } from '@toolgate/conversation';
import type { JournalState } from '../journal/journal-state';
import type { HistoryDigest } from './history-digest';
import { callingRounds } from './journal-turns';

/** What the model reads as its own reply to a request that failed. */
const CUT_OFF = 'My reply was cut off here. The calls above were made as shown.';

/** A place in a history where a request may have ended whose reply never arrived whole. */
export interface Gap {
  readonly at: number;
  /** Clients join consecutive user messages, so the place may be inside a turn. */
  readonly part: number;
  readonly digest: string;
}

/** Adds the turn to the digest, and gives the gaps in front of it and inside it. */
export function gapsOf(turns: readonly Turn[], at: number, digest: HistoryDigest): Gap[] {
  const { role, parts } = turns[at] as Turn;
  const before = turns[at - 1]?.role;
  const follows =
    role === 'assistant' ? before !== undefined : role === 'user' && (before === 'user' || before === 'tool');
  const gaps = follows ? [{ at, part: 0, digest: digest.ofNoAnswer() }] : [];
  parts.forEach((each, part) => {
    if (role === 'user' && part > 0 && each.type === 'text') gaps.push({ at, part, digest: digest.ofNoAnswer() });
    digest.add({ role, parts: [each] });
  });
  return gaps;
}

/** The rounds of a run that lost its reply, and with `closed` an answer after them, so that a user can speak next. */
export function unansweredTurns(journal: JournalState, closed: boolean): Turn[] {
  const last = journal.rounds.get(journal.rounds.size)?.turn;
  const text = (last && callsOf(last).length === 0 && textOf(last.parts)) || CUT_OFF;
  return [
    ...callingRounds(journal),
    ...(closed ? [{ role: 'assistant', parts: [{ type: 'text', text }] } as const] : []),
  ];
}
