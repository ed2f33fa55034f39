import { callsOf, textOf, type Turn } from '@toolgate/conversation';
import type { JournalState } from '../journal/journal-state';
import { readWaitingReply } from './waiting-reply';
import { withoutSpace } from './without-space';

/** Tells whether a turn has only calls, results and words of the run's rounds. */
export function wrote(journal: JournalState): (turn: Turn) => boolean {
  let written: { text: string; callIds: Set<string> } | undefined;
  return (turn) => {
    if (!written) {
      const own = Array.from(journal.rounds.values(), (round) => round.turn);
      const text = withoutSpace(own.map(({ parts }) => textOf(parts)).join(''));
      written = { text, callIds: new Set(own.flatMap(callsOf).map((call) => call.id)) };
    }
    const { text, callIds } = written;
    if (turn.role === 'tool')
      return turn.parts.every((part) => part.type === 'tool-result' && callIds.has(part.callId));
    const said = withoutSpace(readWaitingReply(turn)?.before ?? textOf(turn.parts));
    return turn.role === 'assistant' && callsOf(turn).every((call) => callIds.has(call.id)) && text.includes(said);
  };
}
