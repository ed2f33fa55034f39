import { textOf, type Delta } from '@toolgate/conversation';
import type { Json, JsonObject } from '@toolgate/exact-json';
import { contentParts, reasoningOf, withReasoningApart } from './chat-messages-to-turns';

/**
 * The deltas for a streamed choice that has no calls or finish reason; none if it says nothing. An app that speaks this
 * dialect forwards `native`, so it gets one delta even for a chunk with both reasoning and text.
 */
export function chatDeltas(choice: JsonObject, forwarded: boolean): Delta[] {
  const delta = withReasoningApart(choice.delta as JsonObject);
  const native = { dialect: 'openai', value: delta === choice.delta ? choice : { ...choice, delta } } as const;
  const text = typeof delta.content === 'string' ? delta.content : textOf(contentParts(delta.content));
  const reasoning = reasoningOf(delta);
  const deltas: Delta[] = [];
  if (reasoning && !(text && forwarded)) deltas.push({ type: 'reasoning', text: reasoning, native });
  if (text) deltas.push({ type: 'text', text, native });
  if (deltas.length > 0) return deltas;
  const saysMore = choice.logprobs || Object.entries(delta).some(([key, value]) => key !== 'role' && !isBlank(value));
  return saysMore ? [{ type: 'other', native }] : [];
}

function isBlank(value: Json | undefined): boolean {
  return Array.isArray(value) ? value.length === 0 : !value;
}
