import { unescape } from 'node:querystring';
import { memoize, type Passage } from '@toolgate/contracts';
import { isJsonObject, tryParseJson, type Json } from '@toolgate/exact-json';
import type { Scalar } from './scalars';
import type { Spend } from './whole-value';

/** A value with fewer letters and digits turns up inside others by chance, so it must be a word of its own. */
const MIN_LENGTH_AS_PART = 6;

/** The letters and digits of a text in lower case, as words with a space around each, and run together. */
function reduced(text: string): { words: string; joined: string } {
  const plain = unescape(text).normalize('NFKC').toLowerCase();
  const words = ` ${plain} `.replace(/[^\p{L}\p{N}]+/gu, ' ').replace(/ 0+(?=\d)/g, ' ');
  return { words, joined: plain.replace(/[^\p{L}\p{N}]+/gu, '') };
}

/** Values come before keys, so that a value that was sent in several fields stays in one piece. */
const reducedArguments = memoize(({ text }: Passage) => {
  const [values, keys]: [string[], string[]] = [[], []];
  const collect = (value: Json | undefined): void => {
    if (Array.isArray(value)) return value.forEach(collect);
    if (!isJsonObject(value)) return void values.push(String(value));
    for (const [key, member] of Object.entries(value)) {
      keys.push(key);
      collect(member);
    }
  };
  collect(tryParseJson(text) ?? text);
  return reduced(values.concat(keys).join(' '));
});

/**
 * Tells whether a call's arguments held the value. A server may tidy what it repeats, so case, spaces, punctuation and
 * percent escapes make no difference, and a part of an argument counts.
 */
export function sentValueFinder(value: Scalar, spend: Spend): (sent: Passage) => boolean {
  const { words, joined } = reduced(String(value));
  const form = joined.length < MIN_LENGTH_AS_PART ? 'words' : 'joined';
  const wanted = (form === 'words' ? words : joined).slice(0, 200);
  return (sent) => {
    spend(sent.text.length);
    return reducedArguments(sent)[form].includes(wanted);
  };
}
