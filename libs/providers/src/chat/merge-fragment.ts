import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';

/** Text that always comes in pieces, and labels that never do. */
const PIECEWISE = new Set([
  'content',
  'refusal',
  'reasoning_content',
  'reasoning',
  'text',
  'thinking',
  'summary',
  'transcript',
  'data',
]);
const LABELS = new Set(['role', 'type', 'id', 'format']);

/** Adds one streamed fragment to what came before, unknown fields included. The fragment is not changed or shared. */
export function mergeFragment(whole: JsonObject, fragment: JsonObject): JsonObject {
  for (const key in fragment) {
    if (key !== '__proto__') whole[key] = merge(Object.hasOwn(whole, key) ? whole[key] : undefined, fragment[key], key);
  }
  return whole;
}

function merge(before: Json | undefined, next: Json | undefined, key: string): Json | undefined {
  if (next === null || next === undefined || next === '') return before ?? next;
  if (isJsonObject(next)) return mergeFragment(isJsonObject(before) ? before : {}, next);
  if (Array.isArray(next)) return append(Array.isArray(before) ? before : asContent(before), next);
  if (typeof next !== 'string') return next;
  if (Array.isArray(before)) return append(before, asContent(next));
  if (typeof before !== 'string' || LABELS.has(key)) return next;
  return before === next && !PIECEWISE.has(key) ? before : extend(before, next);
}

/**
 * Appends a piece to streamed text. V8 keeps each piece added with `+` as an object, at some 60 bytes a token. `join`
 * flattens them by copying, so it is used only each time the text has grown by about an eighth.
 */
function extend(text: string, piece: string): string {
  const step = Math.max(7, 28 - Math.clz32(text.length));
  return text.length >> step === (text.length + piece.length) >> step ? text + piece : [text, piece].join('');
}

/** An item with the `index` and `type` of the last one continues it, as in OpenRouter's `reasoning_details`. Text and thinking need no index. */
function append(list: Json[], items: readonly Json[]): Json[] {
  for (const item of items) {
    const last = list.at(-1);
    if (!isJsonObject(item)) list.push(item);
    else if (isJsonObject(last) && continues(last, item)) mergeFragment(last, item);
    else list.push(mergeFragment({}, item));
  }
  return list;
}

function continues(last: JsonObject, item: JsonObject): boolean {
  const sameId = !last.id || !item.id || last.id === item.id;
  const isPiece = typeof item.index === 'number' || item.type === 'text' || item.type === 'thinking';
  return (
    isPiece && item.index === last.index && item.type === last.type && sameId && !(last.signature && item.thinking)
  );
}

/** Some servers switch between text and a list of parts within one message. */
function asContent(text: Json | undefined): Json[] {
  return typeof text === 'string' && text !== '' ? [{ type: 'text', text }] : [];
}
