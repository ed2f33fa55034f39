const SUSPECT = /[\ufe00-\ufe0f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]/;

const tags = (letters: string): string =>
  String.fromCodePoint(...[...letters].map((letter) => 0xe0000 + letter.charCodeAt(0)));

/** The only emoji that Unicode spells with tags. Any other such sequence shows as a bare black flag. */
const FLAGS = ['gbeng', 'gbsct', 'gbwls'].map((region) => `\u{1f3f4}${tags(region)}\u{e007f}`).join('|');
const CONTROLS = new RegExp(`(${FLAGS})|[\\u202a-\\u202e\\u2066-\\u2069\\u{e0000}-\\u{e007f}]{1,1000}`, 'gu');

const DIRECTION_MARKS = /[\u061c\u200e\u200f]{1,1000}/g;
const RIGHT_TO_LEFT = /[\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
/** A character takes one selector. A run of them can spell a hidden message. */
const SURPLUS_SELECTORS = /(?<=\p{Variation_Selector})\p{Variation_Selector}{1,1000}/gu;

/**
 * Removes characters that show a person one text and a model another: tags, and bidi embeddings, overrides and
 * isolates. Joiners, flags, variation selectors and the direction marks of right-to-left text stay.
 */
export function cleanText(text: string): string {
  if (!SUSPECT.test(text)) return text;
  // Lone surrogates go first, or a removal between two of them could join them into a tag.
  let clean = text.replace(/\p{Surrogate}/gu, '\ufffd').replace(CONTROLS, '$1');
  if (!RIGHT_TO_LEFT.test(clean)) clean = clean.replace(DIRECTION_MARKS, '');
  return clean.replace(SURPLUS_SELECTORS, '');
}
