import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import { patternSize } from './pattern-size';

const MAX_LENGTH = 1000;
/** Matching may take this many steps for each character of the text. */
const MAX_INSTRUCTIONS = 3000;
/** A pattern of this `patternSize` is refused on saving, without the cost of compiling it. */
const MAX_SIZE = 30_000;
const TOO_COMPLEX = 'the pattern is too complex; use smaller repeat counts';
/** In units of `patternSize`, which take about 100 bytes each. */
const CACHE_SIZE = 1_000_000;
const ENTRY_SIZE = 100;

/** Compiles an RE2 pattern, or throws an error whose message says what is wrong with it. */
export function compileRegex(pattern: string): RE2JS {
  if (pattern.length > MAX_LENGTH) throw new Error(`the pattern is longer than ${MAX_LENGTH} characters`);
  const regex = RE2JS.compile(pattern);
  if (regex.programSize() > MAX_INSTRUCTIONS) throw new Error(TOO_COMPLEX);
  return regex;
}

/**
 * `compileRegex` with a bounded cache by text. A compiled pattern changes as it matches, so code that can be stopped
 * midway needs a cache of its own, and must drop it then.
 */
export function cachingCompiler(): (pattern: string) => RE2JS {
  const cache = new LRUCache<string, RE2JS>({
    maxSize: CACHE_SIZE,
    sizeCalculation: (_, pattern) => ENTRY_SIZE + patternSize(pattern),
    memoMethod: (pattern) => compileRegex(pattern),
  });
  return (pattern) => cache.memo(pattern);
}

export const cachedRegex = cachingCompiler();

/** Why a source's `redact` entry cannot be used, if it cannot. */
export function redactPatternProblem(pattern: string): string | null {
  if (patternSize(pattern) > MAX_SIZE) return TOO_COMPLEX;
  try {
    return cachedRegex(pattern).testExact('') ? 'the pattern matches empty text; use + in place of *' : null;
  } catch (error) {
    return `${(error as Error).message} (RE2 syntax, without look-around or back-references)`;
  }
}
