import type { Part, Turn } from '@toolgate/conversation';
import { carriedItems } from '../responses/call-items';

/** The turn without its reasoning and signatures, for a provider that no longer accepts them. */
export function withoutReasoning(turn: Turn): Turn {
  if (turn.role !== 'assistant') return turn;
  const parts = turn.parts.flatMap((part): Part[] => {
    const { google, openai, ...options } = part.options ?? {};
    // A reasoning part may also carry another item of the Responses API, such as a compacted history.
    if (part.type === 'reasoning') return carriedItems(part) ? [part] : [];
    // OpenAI refuses an item's id without the reasoning that came before it.
    return [{ ...part, options: openai?.phase ? { ...options, openai: { phase: openai.phase } } : options }];
  });
  return { role: turn.role, parts, refusal: turn.refusal, options: turn.options };
}
