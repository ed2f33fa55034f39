import { patternSize } from '@toolgate/decision';
import { RE2JS } from 're2js';
import { searchByWords, type Collection } from './search-by-words';
import { inSteps, type Pacer } from './tool-index';

/** Anthropic's limit. */
const MAX_LENGTH = 200;
const MAX_SIZE = 400;
/** Characters read, times the size of the pattern. Past this, the remaining descriptions are not read. */
const MAX_STEPS = 20_000_000;

/** Its message says what is wrong with a pattern, without quoting it. */
export class PatternError extends Error {}

export function compilePattern(pattern: string): RE2JS {
  if (pattern.length > MAX_LENGTH) throw new PatternError(`the pattern is longer than ${MAX_LENGTH} characters`);
  if (patternSize(pattern) > MAX_SIZE) throw new PatternError('the pattern is too complex; use smaller repeat counts');
  try {
    return RE2JS.compile(pattern, RE2JS.CASE_INSENSITIVE);
  } catch {
    throw new PatternError('the pattern is not valid in RE2 syntax, which has no look-around or back-references');
  }
}

/**
 * The tools whose name matches, then those whose description or arguments do. The pattern's words order each group, and
 * are searched for if nothing matches: a model that was not trained on patterns writes words.
 */
export async function searchByPattern<Tool extends { readonly name: string }>(
  pattern: RE2JS,
  collections: readonly Collection<Tool>[],
  limit: number,
  pace: Pacer,
): Promise<Tool[]> {
  const words = pattern.pattern().replace(/\\.|\(\?\w*[:)]/g, ' ');
  const ranked = searchByWords(words, collections, 10 * limit);
  const ranks = new Map(ranked.map((tool, rank) => [tool, rank]));
  const rankOf = (tool: Tool): number => ranks.get(tool) ?? ranked.length;
  const candidates = collections
    .flatMap(({ index, tools }) => index.texts.flatMap((text, at) => (tools[at] ? { tool: tools[at], text } : [])))
    .sort((a, b) => rankOf(a.tool) - rankOf(b.tool));

  const found = new Set<Tool>();
  let steps = 0;
  const tryTexts = (tool: Tool, ...texts: string[]): void => {
    if (found.size >= limit || steps > MAX_STEPS) return;
    for (const text of texts) steps += text.length * pattern.programSize();
    if (texts.some((text) => text !== '' && pattern.test(text))) found.add(tool);
  };
  await inSteps(candidates, pace, ({ tool, text }) => tryTexts(tool, text.name, tool.name));
  await inSteps(candidates, pace, ({ tool, text }) => tryTexts(tool, text.title, text.description, text.argumentNames));
  return found.size > 0 ? [...found] : ranked.slice(0, limit);
}
