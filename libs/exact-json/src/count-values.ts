import { closingQuote } from './outline';

/** About how many values parsing a text would make, and never too few. The text need not be valid. */
export function countValues(text: string): number {
  let values = 1;
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    if (char === '"') at = closingQuote(text, at);
    else if (char === ',' || (char === '{' && text[at + 1] !== '}') || (char === '[' && text[at + 1] !== ']')) values++;
  }
  return values;
}
