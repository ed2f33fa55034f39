import { callsOf, type ToolCallPart, type Turn } from '@toolgate/conversation';
import type { JournalState } from '../journal/journal-state';
import { callingRounds } from './journal-turns';
import { wrote } from './wrote';

/** What the model reads as its own reply. It does not see the sentence that the user saw, and so cannot copy it. */
const STILL_WAITING = 'That needs approval first, and has not been done yet.';
const DECIDED = 'That needed approval first. It has been decided since, with the result above.';
const ASKING = 'That needs an answer from the user first, and has not been finished yet.';
const ANSWERED = 'That needed an answer from the user first. It has ended since, with the result above.';
const NOT_FOUND =
  'That needed approval first. The request has since been withdrawn or lost, so I cannot tell its result.';

/** Takes the place of a waiting reply whose run was not found. */
export const ORPHANED_REPLY: Turn = { role: 'assistant', parts: [{ type: 'text', text: NOT_FOUND }] };

/** The run's rounds take the place of the reply, and of what the app has kept of them just before it. */
export function replaceWaitingReply(restored: Turn[], journal: JournalState, turns: readonly Turn[], at: number): void {
  // Some providers number their calls from zero in each round, so an id alone does not tell whose call it is.
  const keyOf = ({ id, name }: ToolCallPart): string => `${id} ${name}`;
  const calls = new Set([...journal.rounds.values()].flatMap(({ turn }) => callsOf(turn).map(keyOf)));
  const saidByRun = wrote(journal);
  const isOwn = (turn: Turn): boolean => saidByRun(turn) && callsOf(turn).every((call) => calls.has(keyOf(call)));
  for (let from = restored.length - 1; from >= 0 && isOwn(restored[from] as Turn); from--) {
    if (restored[from]?.role === 'assistant') restored.length = from;
  }

  // The calls that the app had answered are in its history already, and only their results are new.
  const results = restored.at(-1);
  if (results?.role === 'tool') {
    const parts = results.parts.map((part) => {
      const state = part.type === 'tool-result' ? journal.call(0, part.callId) : undefined;
      return state?.state === 'settled' ? { ...part, content: state.content, isError: state.isError } : part;
    });
    if (parts.some((part, index) => part !== results.parts[index])) restored.splice(-1, 1, { role: 'tool', parts });
  }

  // An app that has resumed the run may have kept that reply too, which covers the run from its start.
  const last = journal.rounds.get(journal.rounds.size)?.turn;
  const resumed = last !== undefined && callsOf(last).length === 0;
  const hasRounds = resumed && turns.slice(at).some((turn) => callsOf(turn).length > 0 && isOwn(turn));
  if (!hasRounds) restored.push(...callingRounds(journal));
  if (turns[at + 1]?.role === 'assistant') return;

  restored.push({ role: 'assistant', parts: [{ type: 'text', text: ownReply(journal) }] });
}

function ownReply(journal: JournalState): string {
  const open = journal.states().filter((state) => !('isError' in state && state.isError));
  if (open.some(({ summary }) => summary.decision === 'pending')) return STILL_WAITING;
  if (open.some(({ summary }) => summary.outcome === 'input_required')) return ASKING;
  return journal.states().some((state) => 'asked' in state) ? ANSWERED : DECIDED;
}
