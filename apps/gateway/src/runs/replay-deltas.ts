import type { Round } from '@toolgate/conversation';
import type { RunListener } from './run-request';

/** Streams a round from the journal as if it were arriving. */
export async function replayDeltas({ turn }: Round, listener: RunListener): Promise<void> {
  listener.underWay?.();
  for (const part of turn.parts) {
    if (part.type !== 'text' && part.type !== 'reasoning') continue;
    if (part.text) await listener.delta?.({ type: part.type, text: part.text });
    if (part.type === 'reasoning') await listener.delta?.({ type: 'reasoning-end', options: part.options });
  }
}
