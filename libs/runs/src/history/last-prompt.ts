import { textOf, type Turn } from '@toolgate/conversation';

const MAX_PROMPT_CHARS = 16_384;

/** The user's latest message, as the log and an approver are shown it. */
export function lastPrompt(turns: readonly Turn[]): string | null {
  const turn = turns.findLast(({ role }) => role === 'user');
  return turn ? textOf(turn.parts).slice(0, MAX_PROMPT_CHARS) : null;
}
