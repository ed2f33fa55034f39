import { stem } from 'porter2';

/** English words that say nothing about what a tool does. */
const STOP_WORDS = new Set(
  `a about after also am an and any are as at be been before being both but by can could did do does each for from had
  has have he her here him his how i if in into is it its just may me might must my need no nor not of on only or our
  please s shall she should so some such t than that the their them then there these they this those through to too us
  very want was we were what when where whether which while who whom whose why will with would you your`.split(/\s+/),
);

/** A longer run of letters is an id or encoded data. */
const MAX_WORD_LENGTH = 40;

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\u30fc\p{sc=Hangul}\p{sc=Thai}`;
const RUN = new RegExp(String.raw`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}])+`, 'gu');
/** Inside `getUser` and `HTTPServer`, but not `IDs`. */
const CASE_CHANGE = /(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
const LATIN_ACCENT = /(?<=[a-z])\p{M}+/giu;

/**
 * What a text is searched by: its words, in lower case, stemmed and without accents. A word in mixed case counts whole
 * and in parts, so `github` and `hub` both find `GitHub`. A script without spaces gives each pair of characters.
 */
export function termsOf(text: string): string[] {
  const plain = text.normalize('NFKD').replace(LATIN_ACCENT, '').normalize('NFC');
  const terms: string[] = [];
  for (const [run, unspaced] of plain.matchAll(RUN)) {
    if (unspaced) {
      terms.push(...pairsOf([...unspaced]));
      continue;
    }
    const parts = run.split(CASE_CHANGE);
    for (const part of parts.length > 1 ? [...parts, run] : parts) {
      const word = part.toLowerCase();
      if (word.length <= MAX_WORD_LENGTH && !STOP_WORDS.has(word)) terms.push(stem(word));
    }
  }
  return terms;
}

function pairsOf(characters: string[]): string[] {
  return characters.length === 1 ? characters : characters.slice(1).map((each, at) => `${characters[at]}${each}`);
}
