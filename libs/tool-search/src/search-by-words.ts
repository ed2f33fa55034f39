import { termsOf } from './terms';
import type { ToolIndex } from './tool-index';

/** One source's tools, as one caller sees them. */
export interface Collection<Tool> {
  readonly index: ToolIndex;
  /** By their place in the index. A tool that is undefined here is neither found nor counted. */
  readonly tools: readonly (Tool | undefined)[];
  /** How many are defined. */
  readonly count: number;
  /** Words that hold for all of them, such as the source's label. */
  readonly about: string;
}

/** The rest of a longer query is not read. */
const MAX_QUERY_CHARS = 2000;
const MAX_ABOUT_CHARS = 300;
const ABOUT_WEIGHT = 1;
/** BM25's `k1`: how slowly more of the same term stops counting. */
const SATURATION = 1.2;
/** More than any query's words can score. */
const NAMED_SCORE = 1e6;

interface Scored<Tool> extends Collection<Tool> {
  readonly scores: Float64Array;
  readonly aboutTerms: ReadonlySet<string>;
}

/** The best matches by BM25F, best first, after any tools that the query names. Ties keep the order of the lists. */
export function searchByWords<Tool>(query: string, collections: readonly Collection<Tool>[], limit: number): Tool[] {
  const text = query.slice(0, MAX_QUERY_CHARS);
  const scored = collections.map((collection) => ({
    ...collection,
    scores: new Float64Array(collection.tools.length),
    aboutTerms: new Set(termsOf(collection.about.slice(0, MAX_ABOUT_CHARS))),
  }));
  for (const term of new Set(termsOf(text))) addTerm(term, scored);
  for (const name of namesIn(text)) {
    for (const { index, scores } of scored) {
      const place = index.places.get(name);
      if (place !== undefined) scores[place] = (scores[place] as number) + NAMED_SCORE;
    }
  }
  return best(scored, limit);
}

function addTerm<Tool>(term: string, collections: readonly Scored<Tool>[]): void {
  let all = 0;
  let having = 0;
  for (const { index, tools, count, aboutTerms } of collections) {
    all += count;
    if (aboutTerms.has(term)) having += count;
    else for (const place of index.postings.get(term)?.places ?? []) if (tools[place] !== undefined) having++;
  }
  const rarity = Math.log(1 + (all - having + 0.5) / (having + 0.5));
  const scoreOf = (weight: number): number => (rarity * weight) / (weight + SATURATION);

  for (const { index, scores, aboutTerms } of collections) {
    const shared = aboutTerms.has(term) ? ABOUT_WEIGHT : 0;
    const base = scoreOf(shared);
    if (shared > 0) scores.forEach((score, place) => (scores[place] = score + base));
    const posting = index.postings.get(term);
    posting?.places.forEach((place, at) => {
      scores[place] = (scores[place] as number) + scoreOf(shared + (posting.weights[at] as number)) - base;
    });
  }
}

/** The words that may be a tool's name, with or without a label. A plain word is one only if it is the whole query. */
function namesIn(query: string): Set<string> {
  const words: string[] = query.match(/[\w./-]*\w/g) ?? [];
  const names = words.filter((word) => words.length === 1 || /[_./-]|[a-z][A-Z]/.test(word));
  return new Set(names.flatMap((name) => [name.toLowerCase(), name.toLowerCase().replace(/^.*?(__|\/)/, '')]));
}

function best<Tool>(collections: readonly Scored<Tool>[], limit: number): Tool[] {
  const top: { tool: Tool; score: number }[] = [];
  for (const { tools, scores } of collections) {
    scores.forEach((score, place) => {
      const tool = tools[place];
      if (tool === undefined || score <= (top[limit - 1]?.score ?? 0)) return;
      top.splice(top.findLastIndex((other) => other.score >= score) + 1, 0, { tool, score });
      top.length = Math.min(top.length, limit);
    });
  }
  return top.map(({ tool }) => tool);
}
