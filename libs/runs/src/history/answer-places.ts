import type { Turn } from '@toolgate/conversation';
import type { CallContext } from '@toolgate/tool-call';
import type { HistoryDigest } from './history-digest';
import type { Answer } from './past-runs';
import { gapsOf, type Gap } from './unanswered-turns';
import { readWaitingReply, WaitingDigest } from './waiting-reply';

/** Of a history, the newest that are looked up. */
const MAX_WAITING_REPLIES = 64;
const MAX_GAPS = 64;

type Span = Pick<Answer, 'at' | 'end'> & { readonly digest: string };

/** The places of the replies that say that their run waits, each with the digest that finds that run. */
export function waitingReplies(turns: readonly Turn[], context: CallContext): { at: number; digest: string }[] {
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
export function placesOf(
  turns: readonly Turn[],
  digest: HistoryDigest,
  vouched: number,
): { spans: Span[]; gaps: Gap[] } {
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

export function spanEnd(turns: readonly Turn[], at: number): number {
  let end = at;
  while (turns[end]?.role === 'assistant') end++;
  return end;
}
