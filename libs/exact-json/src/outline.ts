import { fitsDouble } from './decimal';
import { JsonError, MAX_JSON_DEPTH, MAX_JSON_VALUES, TooManyValues } from './json';

export interface Outline {
  /** How many object members the text spells out, repeated keys included. */
  members: number;
  /** Start and end of each number that would lose digits in a double. */
  longNumbers: { start: number; end: number }[];
}

const NUMBER = /-?\d+(\.\d+)?([eE][+-]?\d+)?/y;
const SAFE_DIGITS = 15;
/** What a number that would lose digits counts as, since it takes a second parse and an object of its own. */
const LONG_NUMBER_VALUES = 4;
/** Converting digits to a `bigint` and back takes more than linear time. */
const MAX_NUMBER_LENGTH = 300;

/**
 * One pass over the text outside its strings. It refuses deep nesting, and if `limited` too many values, before
 * anything is allocated for them.
 */
export function outline(text: string, { limited }: { limited: boolean }): Outline {
  const found: Outline = { members: 0, longNumbers: [] };
  let depth = 0;
  let valuesAndKeys = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    if (char === '"') {
      at = closingQuote(text, at);
      valuesAndKeys++;
    } else if (char === ':') {
      found.members++;
    } else if (char === '{' || char === '[') {
      if (++depth > MAX_JSON_DEPTH) throw new JsonError(`is nested more than ${MAX_JSON_DEPTH} levels deep`);
      valuesAndKeys++;
    } else if (char === '}' || char === ']') {
      depth--;
    } else if (char === 't' || char === 'f' || char === 'n') {
      valuesAndKeys++;
    } else if (char === '-' || (char >= '0' && char <= '9')) {
      NUMBER.lastIndex = at;
      const [literal, fraction, exponent] = NUMBER.exec(text) ?? [char];
      if (literal.length > MAX_NUMBER_LENGTH || (exponent && !Number.isFinite(Number(literal)))) {
        throw new JsonError('has a number that is too large');
      }
      const suspect = literal.length > SAFE_DIGITS || exponent;
      if (suspect && !(fraction || exponent ? fitsDouble(literal) : Number.isSafeInteger(Number(literal)))) {
        found.longNumbers.push({ start: at, end: at + literal.length });
        valuesAndKeys += LONG_NUMBER_VALUES - 1;
      }
      at += literal.length - 1;
      valuesAndKeys++;
    }
    if (limited && valuesAndKeys - found.members > MAX_JSON_VALUES) throw new TooManyValues();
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
