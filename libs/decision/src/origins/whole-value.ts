import type { Scalar } from './scalars';

/** Scripts that put no space between words, so that a Latin address or a number beside one of their letters is whole. */
const UNSPACED = String.raw`[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{scx=Hang}\p{scx=Thai}\p{scx=Laoo}\p{scx=Khmr}\p{scx=Mymr}]`;
const LETTER = String.raw`[\p{L}\p{N}\p{M}_]`;
const WORD = `(?:(?!${UNSPACED})${LETTER})`;
/** What joins the parts of an address, a path, a number or an id. */
const JOINER = String.raw`[-.+/@~%?#&=:\p{Cf}]`;
/** In JSON text, the letter of an escaped line break or tab is no part of a word. */
const NO_ESCAPE = String.raw`(?<!\\[nrt])`;
/** Such as `IBAN:` or `order#`. */
const LABEL = String.raw`(?:^|\\[nrt]|(?!${JOINER}|${WORD})[^])(?:${WORD}|${UNSPACED}){0,40}\p{L}[:=#]`;
/** A comma between digits groups thousands or starts the cents, unless it is in a list such as `[101,102]`. */
const IN_LIST = String.raw`\[[-\d.,]{1,500}`;

const JOINED_BEFORE = new RegExp(
  [
    `(?<=${WORD}${NO_ESCAPE})`,
    `(?<=${UNSPACED})(?<=${LETTER})(?=${UNSPACED})`,
    String.raw`(?<=[-.+/@~%\\])`,
    `(?<=${LETTER}${NO_ESCAPE}${JOINER}{1,16})(?<!${LABEL})`,
    `(?<=${WORD}${NO_ESCAPE}['’])`,
    String.raw`(?<=\d,)(?=\d{2,3}(?!\d))(?<!${IN_LIST})`,
  ].join('|'),
  'uy',
);

const JOINED_AFTER = new RegExp(
  [
    WORD,
    `(?<=${UNSPACED})(?=${UNSPACED})${LETTER}`,
    String.raw`(?:${JOINER}|\\(?![nrt"])){1,16}${LETTER}`,
    `['’](?!s(?!${LETTER}|${JOINER}+${LETTER}))${WORD}`,
    String.raw`(?<=\d)(?=,\d{2,3}(?!\d))(?<!${IN_LIST})`,
  ].join('|'),
  'uy',
);

const ZERO_FRACTION = /(?:\.0{1,20}(?!\d))?/y;
const ZEROS = /0{0,20}/y;

/** Only this much of a value is searched for, which keeps a search linear in the text. */
const HEAD_LENGTH = 64;
/** Starting on a text, or checking one place in it, costs as much as reading this many characters. */
const STEP_COST = 200;

/** Takes work, in characters read. It throws to end the search. */
export type Spend = (characters: number) => void;

/** Tells whether a text has the value whole: not as a part of a longer word, number, address or path. */
export function wholeValueFinder(value: Scalar, spend: Spend): (text: string) => boolean {
  const spellings = [...new Set(typeof value === 'string' ? spellingsOfText(value) : spellingsOfNumber(String(value)))];
  const tail = typeof value === 'string' ? null : String(value).includes('.') ? ZEROS : ZERO_FRACTION;

  const isWholeAt = (text: string, start: number, end: number): boolean =>
    !matchesAt(JOINED_BEFORE, text, start) &&
    !matchesAt(JOINED_AFTER, text, tail && matchesAt(tail, text, end) ? tail.lastIndex : end);

  return (text) =>
    spellings.some((spelling) => {
      spend(STEP_COST + text.length);
      const head = spelling.slice(0, HEAD_LENGTH);
      for (let at = text.indexOf(head); at !== -1; at = text.indexOf(head, at + 1)) {
        spend(STEP_COST + spelling.length);
        if (text.startsWith(spelling, at) && isWholeAt(text, at, at + spelling.length)) return true;
      }
      return false;
    });
}

function matchesAt(pattern: RegExp, text: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(text);
}

/** A result is often JSON, whose writers escape more or less of a string. */
function spellingsOfText(text: string): string[] {
  const escaped = JSON.stringify(text).slice(1, -1);
  const ascii = escaped.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return [text, escaped, ascii, ascii.replaceAll('/', '\\/')];
}

function spellingsOfNumber(digits: string): string[] {
  return [digits, digits.replace(/^-?\d{4,30}(?=\.|$)/, (whole) => BigInt(whole).toLocaleString('en-US'))];
}
