import { callsOf, type Round, type Turn } from '@toolgate/conversation';
import { withCalls } from '@toolgate/providers';
import type { JournalState } from '../journal/journal-state';
import { resultsTurn } from '../loop/results-turn';

/** The run's rounds that made MCP calls, each with its results. */
export function callingRounds(journal: JournalState): Turn[] {
  return [...journal.rounds].flatMap(([step, round]) => {
    const turns = withResults(journal, step, round, new Set());
    return turns.length > 1 ? turns : [];
  });
}

/** A round's turn, and its MCP results if it has any. A call that would have no result is left out. */
export function withResults(
  journal: JournalState,
  step: number,
  round: Round,
  answeredByApp: ReadonlySet<string>,
): Turn[] {
  const written = callsOf(round.turn);
  const calls = written.flatMap((part) => {
    const state = journal.call(step, part.id);
    return state?.state === 'settled' ? [{ part, state }] : [];
  });
  const answered = new Set([...answeredByApp, ...calls.map(({ part }) => part.id)]);
  const whole = answered.size === written.length;
  const turn = whole ? round.turn : withCalls(round.turn, ({ id }) => (answered.has(id) ? id : null));
  return calls.length > 0 ? [turn, resultsTurn({ round, calls })] : [turn];
}
