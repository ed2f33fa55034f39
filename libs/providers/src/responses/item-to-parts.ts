import type { ReasoningPart, TextPart } from '@toolgate/conversation';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { asInput, asText, carrying } from './call-items';

/**
 * The parts of an output item that is not a call. An item that only its provider can read, such as a web search, is a
 * reasoning part with no text.
 */
export function itemToParts(item: JsonObject): (TextPart | ReasoningPart)[] {
  if (item.type === 'message') return messageParts(item);
  if (item.type === 'reasoning') return reasoningParts(item);
  return [{ type: 'reasoning', text: '', options: carrying([asInput(item)]) }];
}

export function refusalIn({ type, content }: JsonObject): string {
  return type === 'message' ? textsOf(content, 'refusal').join('') : '';
}

function messageParts({ id, phase, content }: JsonObject): TextPart[] {
  const text = textsOf(content).join('');
  if (text === '') return [];
  const annotations = objectsOf(content).flatMap((part) => objectsOf(part.annotations));
  const openai = { itemId: id ?? 'unnamed', phase, annotations: annotations.length > 0 ? annotations : undefined };
  return [{ type: 'text', text, options: { openai } }];
}

function reasoningParts({ summary, content, encrypted_content }: JsonObject): ReasoningPart[] {
  const parts = textsOf(summary).map((text): ReasoningPart => ({ type: 'reasoning', text }));
  const text = textsOf(content).join('');
  if (!encrypted_content) {
    // Open models show their reasoning, and want it back as it was.
    return text ? [{ type: 'reasoning', text, options: { responses: { reasoningText: true } } }] : parts;
  }
  const options = { openai: { reasoningEncryptedContent: encrypted_content } };
  return [...parts.slice(0, -1), { type: 'reasoning', text: parts.at(-1)?.text ?? text, options }];
}

function textsOf(parts: Json | undefined, field = 'text'): string[] {
  return objectsOf(parts).flatMap((part) => asText(part[field]) || []);
}

export function objectsOf(list: Json | undefined): JsonObject[] {
  return Array.isArray(list) ? list.filter(isJsonObject) : [];
}
