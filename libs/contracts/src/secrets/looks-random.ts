/** How many characters must read as neither words nor numbers. */
const MIN_OPAQUE_CHARS = 8;
/** From this many digits on, a number counts as random. Account and invoice numbers are shorter. */
const MIN_OPAQUE_DIGITS = 16;
const MAX_WORD_LENGTH = 20;

const RUN = /[a-z\d]+/gi;
/** The words and numbers of `getHTTPStatus2`. */
const PIECE = /\d+|[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g;
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;

/** Whether a value reads as generated, like a key or a UUID, and not as words, numbers, versions or dates. */
export function looksRandom(value: string): boolean {
  let opaque = 0;
  for (const [run] of value.matchAll(RUN)) {
    if (isOpaque(run) && (opaque += run.length) >= MIN_OPAQUE_CHARS) return true;
  }
  return UUID.test(value) || hasScatteredCapitals(value);
}

/** Base64 may happen to spell syllables, but words are seldom over a quarter capitals unless they are all capitals. */
function hasScatteredCapitals(value: string): boolean {
  if (!/^[\w+/=-]+$/.test(value)) return false;
  const letters = value.replace(/[^a-z]/gi, '');
  const share = letters.replace(/[a-z]/g, '').length / letters.length;
  return letters.length >= 15 && share > 0.25 && share < 0.9;
}

function isOpaque(run: string): boolean {
  if (run.length <= 3) return false;
  if (/^[\da-f]+$/i.test(run) && run.length >= MIN_OPAQUE_DIGITS) return true;
  const pieces = run.match(PIECE) ?? [];
  const numbers = pieces.filter((piece) => /^\d/.test(piece));
  if (numbers.length > 1 || run.length < pieces.length * 3) return true;
  return pieces.some((piece) => (numbers.includes(piece) ? piece.length >= MIN_OPAQUE_DIGITS : !isWord(piece)));
}

function isWord(letters: string): boolean {
  if (letters.length > MAX_WORD_LENGTH || /[^aeiouy]{6}/i.test(letters)) return false;
  return letters.length < 12 || letters.replace(/[^aeiouy]/gi, '').length >= letters.length * 0.3;
}
