import { JsonError, MAX_JSON_DEPTH } from './json';

export interface Outline {
  /** How many object members the text spells out, repeated keys included. */
  members: number;
  /** Start and end of each integer literal that is long enough to lose digits in a double. */
  longIntegers: { start: number; end: number }[];
}

const NUMBER = /-?\d+(\.\d+)?([eE][+-]?\d+)?/y;
const SAFE_DIGITS = 15;
/** Converting digits to a `bigint` and back takes more than linear time. */
const MAX_NUMBER_LENGTH = 300;

/** One pass over the text outside its strings. It refuses deep nesting before anything is allocated for it. */
export function outline(text: string): Outline {
  const found: Outline = { members: 0, longIntegers: [] };
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    if (char === '"') {
      at = closingQuote(text, at);
    } else if (char === ':') {
      found.members++;
    } else if (char === '{' || char === '[') {
      if (++depth > MAX_JSON_DEPTH) throw new JsonError(`is nested more than ${MAX_JSON_DEPTH} levels deep`);
    } else if (char === '}' || char === ']') {
      depth--;
    } else if (char === '-' || (char >= '0' && char <= '9')) {
      NUMBER.lastIndex = at;
      const [literal, fraction, exponent] = NUMBER.exec(text) ?? [char];
      if (literal.length > MAX_NUMBER_LENGTH || (exponent && !Number.isFinite(Number(literal)))) {
        throw new JsonError('has a number that is too large');
      }
      if (literal.length > SAFE_DIGITS && !fraction && !exponent) {
        found.longIntegers.push({ start: at, end: at + literal.length });
      }
      at += literal.length - 1;
    }
  }
  return found;
}

export function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charAt(at - 1 - backslashes) === '\\') backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}
