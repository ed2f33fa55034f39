/** One piece of RE2 syntax: quoted text, a class, an escape, a counted repeat, or a character. */
const TOKEN =
  /\\Q.*?(?:\\E|$)|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*\]?|\\[pPx]\{\^?\w*\}|\\.|\{(\d+)(?:,(\d*))?\}|\(\?[a-zA-Z-]*\)|./gsu;
const UNICODE_CLASS = /\\[pP]/g;
const UNICODE_CLASS_SIZE = 100;
const IGNORES_CASE = /\(\?[a-zA-Z]*i/;
const RANGE_END = /-(?:\\x\{([\da-fA-F]{1,8})\}|(\P{ASCII}))/gu;
/** Ignoring case in a range takes a look at each of its characters. */
const RANGE_CHARACTERS_PER_UNIT = 32;
const LAST_CASED_CHARACTER = 0x1e943;

/**
 * What a pattern costs to compile, in units of about one instruction: its length with each counted repeat written
 * out, and more for Unicode tables. It is read from the text, since a short pattern can take a second to compile.
 */
export function patternSize(pattern: string): number {
  return writtenOutLength(pattern) + tablesSize(pattern);
}

function writtenOutLength(pattern: string): number {
  const enclosing: number[] = [];
  let size = 0;
  /** The size of what a repeat would apply to. */
  let last = 0;
  for (const [token, min, max] of pattern.matchAll(TOKEN)) {
    if (min !== undefined) {
      const added = last * (Math.max(Number(max || min), 1) - 1);
      size += added;
      last += added;
    } else if (token === '(') {
      enclosing.push(size);
      size = last = 0;
    } else if (token === ')') {
      last = size + 1;
      size = last + (enclosing.pop() ?? 0);
    } else if (token.startsWith('\\Q') || token.startsWith('(?') || '*+?'.includes(token)) {
      // None of these need be an item of its own, so a repeat may reach past it.
      size += token.length;
      last += 1;
    } else {
      size += last = 1;
    }
  }
  const total = enclosing.reduce((sum, outer) => sum + outer, size);
  return Number.isNaN(total) ? Infinity : total;
}

function tablesSize(pattern: string): number {
  let size = (pattern.match(UNICODE_CLASS)?.length ?? 0) * UNICODE_CLASS_SIZE;
  if (!IGNORES_CASE.test(pattern)) return size;
  for (const [, hex, character] of pattern.matchAll(RANGE_END)) {
    const end = hex ? parseInt(hex, 16) : (character?.codePointAt(0) ?? 0);
    size += Math.ceil(Math.min(end, LAST_CASED_CHARACTER) / RANGE_CHARACTERS_PER_UNIT);
  }
  return size;
}
