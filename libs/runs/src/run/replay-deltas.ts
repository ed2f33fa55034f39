import { messageStartOf, refusalOf, type Delta, type Round } from '@toolgate/conversation';
import type { RunListener } from './run-request';

/** Streams a round from the journal as if it were arriving. */
export async function replayDeltas(round: Round, listener: RunListener): Promise<void> {
  listener.underWay?.();
  for (const delta of deltasOf(round)) await listener.delta?.(delta);
}

export function* deltasOf({ turn }: Round): Generator<Delta> {
  for (const part of turn.parts) {
    if (part.type !== 'text' && part.type !== 'reasoning') continue;
    const opens = part.type === 'text' ? messageStartOf(part) : undefined;
    if (part.text) yield { type: part.type, text: part.text, opens };
    const annotations = part.text && part.options?.openai?.annotations;
    if (annotations) yield { type: 'other', native: { dialect: 'openai-responses', value: { annotations } } };
    if (part.type === 'reasoning') yield { type: 'reasoning-end', options: part.options };
  }
  const refusal = refusalOf(turn);
  if (refusal) yield { type: 'other', native: { dialect: 'openai', value: { delta: { refusal } } } };
}
