import { matchesPattern } from '@toolgate/decision';
import { isNearMiss, type KnownNames } from '@toolgate/naming';
import type { KnownSources } from './known-sources';

/** On each side of a separator, and before the capital of `camelCase`. */
const WORD_EDGE = /^|$|(?<=[\s_./-])|(?=[\s_./-])|(?<=\p{Ll})(?=\p{Lu})/gu;

/** For a pattern with `*` that covers none of `names`: the one that does, with one of its pieces spelt right. */
export function nearestPattern(known: KnownSources, names: KnownNames, pattern: string): string | null {
  const pieces = pattern.split('*');
  for (const name of names) {
    const edges = Array.from(name.matchAll(WORD_EDGE), ({ index }) => index);
    for (const [index, piece] of pieces.entries()) {
      if (piece === '') continue;
      const starts = index === 0 ? [0] : edges;
      const ends = index === pieces.length - 1 ? [name.length] : edges;
      known.count(starts.length * ends.length);
      const fitting = spellings(name, piece, starts, ends)
        .map((spelling) => pieces.with(index, spelling).join('*'))
        .find((candidate) => matchesPattern(candidate, name));
      if (fitting) return fitting;
    }
  }
  return null;
}

/** The parts of `name` that `piece` may stand for, likeliest first: itself in another case, or whole words near it. */
function spellings(name: string, piece: string, starts: number[], ends: number[]): string[] {
  const at = name.toLowerCase().indexOf(piece.toLowerCase());
  const words = starts
    .flatMap((start) => ends.filter((end) => end > start).map((end) => name.slice(start, end)))
    .filter((part) => isNearMiss(piece, part));
  const unlikeness = (part: string): number =>
    Number(part.at(0) !== piece.at(0)) + Number(part.at(-1) !== piece.at(-1));
  words.sort((a, b) => unlikeness(a) - unlikeness(b));
  return at === -1 ? words : [name.slice(at, at + piece.length), ...words];
}
