import { messageStartOf, type DeltaListener, type ModelRequest, type Part } from '@toolgate/conversation';
import type { SendRound } from './model';

const BETWEEN_MESSAGES = '\n\n';

/**
 * For answers of several messages. Commentary is kept out of a structured answer. A Chat Completions app gets all the
 * messages as one text, so there each starts a paragraph.
 */
export function withPhases(send: SendRound, { dialect, settings }: ModelRequest): SendRound {
  const structured = settings.responseFormat !== undefined;
  if (!structured && dialect !== 'openai') return send;

  function shownDeltas(listener: DeltaListener): DeltaListener {
    let hidden = false;
    let messages = 0;
    return (delta) => {
      if (delta.type !== 'text') return listener(delta);
      if (delta.opens) hidden = structured && delta.opens.phase === 'commentary';
      if (hidden) return;
      const follows = !structured && delta.opens && messages++ > 0;
      return listener(follows ? { ...delta, text: BETWEEN_MESSAGES + delta.text } : delta);
    };
  }

  return async (input, options) => {
    const round = await send(input, { ...options, onDelta: options.onDelta && shownDeltas(options.onDelta) });
    let messages = 0;
    const parts = round.turn.parts.map((part): Part => {
      if (part.type !== 'text' || !part.text) return part;
      if (!structured) return messages++ > 0 ? { ...part, text: BETWEEN_MESSAGES + part.text } : part;
      return messageStartOf(part)?.phase === 'commentary' ? { ...part, text: '', withheld: part.text } : part;
    });
    return { ...round, turn: { ...round.turn, parts } };
  };
}
