import { RE2JS } from 're2js';

const MAX_LENGTH = 1000;
/** Matching may take this many steps for each character of the text. */
const MAX_INSTRUCTIONS = 3000;

/** Compiles an RE2 pattern, or throws an error whose message says what is wrong with it. */
export function compileRegex(pattern: string): RE2JS {
  if (pattern.length > MAX_LENGTH) throw new Error(`the pattern is longer than ${MAX_LENGTH} characters`);
  const regex = RE2JS.compile(pattern);
  if (regex.programSize() > MAX_INSTRUCTIONS) throw new Error('the pattern is too complex; use smaller repeat counts');
  return regex;
}

/** Why a source's `redact` entry cannot be used, if it cannot. */
export function redactPatternProblem(pattern: string): string | null {
  try {
    return compileRegex(pattern).testExact('') ? 'the pattern matches empty text; use + in place of *' : null;
  } catch (error) {
    return `${(error as Error).message} (RE2 syntax, without look-around or back-references)`;
  }
}
