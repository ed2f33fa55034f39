import type { Part, Turn } from '@toolgate/conversation';
import type { Json } from '@toolgate/exact-json';

/* Provider-specific fields that must return to the provider, although the app keeps its history in another dialect. */

const PLAIN_CHAT_FIELDS = new Set(['role', 'content', 'tool_calls', 'refusal', 'annotations']);

/** The fields of a Chat Completions message beside its text and calls. */
export function extraChatFields({ native }: Turn): [string, Json | undefined][] {
  const fields = Object.entries(native?.dialect === 'openai' ? native.value : {});
  return fields.filter(([name, value]) => value && !PLAIN_CHAT_FIELDS.has(name));
}

export function thoughtSignature(options: Turn['options']): string | undefined {
  const signature = options?.google?.thoughtSignature;
  return typeof signature === 'string' ? signature : undefined;
}

/**
 * OpenAI gives one part for each summary of a reasoning item, and the last has the content. Its id is left out, since
 * OpenAI would then demand the ids of the items that follow.
 */
export function withoutItemIds<T extends Part>(parts: readonly T[]): T[] {
  return parts.flatMap((part, index) => {
    if (!part.options?.openai) return [part];
    const { itemId, reasoningEncryptedContent } = part.options.openai;
    if (itemId && parts[index + 1]?.options?.openai?.itemId === itemId) return [];
    return [{ ...part, options: { openai: { reasoningEncryptedContent } } }];
  });
}
