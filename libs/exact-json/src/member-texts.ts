import { JsonError } from './json';
import { closingQuote } from './outline';

/** Each member's value as it is written. `text` must be a valid JSON object. A repeated key is refused. */
export function memberTexts(text: string): Map<string, string> {
  const members = new Map<string, string>();
  let depth = 0;
  let key: string | undefined;
  let start = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    if (char === '"') {
      const opening = at;
      at = closingQuote(text, at);
      key ??= JSON.parse(text.slice(opening, at + 1)) as string;
    } else if (depth === 1 && char === ':') {
      start = at + 1;
    } else if (depth === 1 && key !== undefined && (char === ',' || char === '}')) {
      if (members.has(key)) throw new JsonError('repeats a key');
      members.set(key, text.slice(start, at).trim());
      key = undefined;
    } else if (char === '{' || char === '[') {
      depth++;
    } else if (char === '}' || char === ']') {
      depth--;
    }
  }
  return members;
}

/** Each item as it is written. `text` must be a valid JSON array. */
export function itemTexts(text: string): string[] {
  const items: string[] = [];
  let depth = 0;
  let start = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    if (char === '"') {
      at = closingQuote(text, at);
    } else if (depth === 1 && (char === ',' || char === ']')) {
      const item = text.slice(start, at).trim();
      if (item !== '') items.push(item);
      start = at + 1;
    } else if (char === '{' || char === '[') {
      if (++depth === 1) start = at + 1;
    } else if (char === '}' || char === ']') {
      depth--;
    }
  }
  return items;
}
