import { qualifiedName } from './name-tools';

/** What two spellings of one name have in common: `issueRefund`, `issue-refund` and `Issue_Refund` agree. */
const fold = (name: string): string => name.toLowerCase().replace(/[\s_.-]+/g, '');

const withoutDigits = (name: string): string => name.replace(/\d+/g, '');

const LIST_SEPARATORS = /[\s,;|"'()[\]{}]+/;
/** Longer than any name, label included. */
const MAX_WRITTEN_LENGTH = 10_000;

/** The names that exist, for telling what a name that does not exist was meant to be. */
export class KnownNames {
  private readonly names: ReadonlySet<string>;
  private folded: [name: string, folded: string][] | undefined;

  constructor(names: Iterable<string>) {
    this.names = new Set(names);
  }

  get size(): number {
    return this.names.size;
  }

  [Symbol.iterator](): Iterator<string> {
    return this.names.values();
  }

  has(name: string): boolean {
    return this.names.has(name);
  }

  /**
   * The closest name that `written` misspells, or null. A name that exists misspells nothing. Case and separators are
   * free; beyond them a name of 4 characters may have one slip, and a name of 8 two. Time is linear in the names.
   */
  nearest(written: string): string | null {
    if (this.names.has(written) || written.length > MAX_WRITTEN_LENGTH) return null;
    this.folded ??= Array.from(this.names, (name) => [name, fold(name)]);
    const wanted = fold(written);
    let best: { name: string; slips: number } | null = null;
    for (const [name, folded] of this.folded) {
      const slips = slipsBetween(wanted, folded);
      if (slips < (best?.slips ?? Infinity)) best = { name, slips };
    }
    return best?.name ?? null;
  }

  /** As `nearest`, for a tool's bare name, which may also have been written as `label/tool` or `label__tool`. */
  nearestTool(written: string, labels: readonly string[]): string | null {
    if (this.names.has(written)) return null;
    const bare = withoutLabel(written, labels);
    if (this.names.has(bare)) return bare;
    return this.nearest(written) ?? (bare === written ? null : this.nearest(bare));
  }
}

/** The tool's part of `label/tool` or `label__tool`. Any other name is left as it is. */
export function withoutLabel(written: string, labels: readonly string[]): string {
  const prefix = labels.map((label) => qualifiedName(label, '')).find((each) => written.startsWith(each));
  return written.slice(prefix?.length ?? written.indexOf('/') + 1);
}

export function isNearMiss(written: string, name: string): boolean {
  return written !== name && slipsBetween(fold(written), fold(name)) < Infinity;
}

/** The items of what may be a list in one string, such as `a, b` or `{a|b}`. */
export function listItems(written: string): string[] {
  return written.slice(0, MAX_WRITTEN_LENGTH).split(LIST_SEPARATORS).filter(Boolean);
}

/**
 * The number of edits between two folded names. Infinity if they are too far apart for one to be a misspelling of the
 * other.
 */
function slipsBetween(a: string, b: string): number {
  if (a === b) return 0;
  const length = Math.max(a.length, b.length);
  if (length < 3 || Math.abs(a.length - b.length) > 2) return Infinity;
  const slips = isWithin(1, a, 0, b, 0) ? 1 : length >= 8 && isWithin(2, a, 0, b, 0) ? 2 : Infinity;
  if (slips === Infinity) return slips;
  // `get` and `set` are two words, and `crm1` and `crm2` two things.
  const swapped = [...a].sort().join('') === [...b].sort().join('');
  return (length === 3 && !swapped) || withoutDigits(a) === withoutDigits(b) ? Infinity : slips;
}

/** Whether so many insertions, deletions, replacements or swaps of neighbours make `a` from `i` into `b` from `j`. */
function isWithin(edits: number, a: string, i: number, b: string, j: number): boolean {
  while (i < a.length && a[i] === b[j]) [i, j] = [i + 1, j + 1];
  if (i >= a.length || j >= b.length) return Math.max(a.length - i, b.length - j) <= edits;
  if (edits === 0) return false;
  return (
    isWithin(edits - 1, a, i + 1, b, j + 1) ||
    isWithin(edits - 1, a, i + 1, b, j) ||
    isWithin(edits - 1, a, i, b, j + 1) ||
    (a[i] === b[j + 1] && a[i + 1] === b[j] && isWithin(edits - 1, a, i + 2, b, j + 2))
  );
}
