import { termsOf } from './terms';
import { toolText, type SearchableTool, type ToolText } from './tool-text';

/**
 * What a term counts for in each part, and how many terms such a part usually has. The lengths are fixed, not averaged,
 * so that a tool's score depends on no tool that the caller cannot see.
 */
const PARTS: Record<keyof ToolText, { weight: number; usualLength: number }> = {
  name: { weight: 3, usualLength: 3 },
  title: { weight: 2, usualLength: 4 },
  description: { weight: 1, usualLength: 20 },
  argumentNames: { weight: 0.5, usualLength: 8 },
  argumentNotes: { weight: 0.25, usualLength: 30 },
};
/** BM25's `b`: how much a longer part weakens each of its terms. */
const LENGTH_EFFECT = 0.75;

/** Runs one step of a long job, at once or after giving others a turn. */
export type Pacer = (step: () => void) => void | Promise<void>;

const TOOLS_PER_STEP = 50;

/** The terms of one list of tools. It is shared by all callers, whichever of the tools each may see. */
export class ToolIndex {
  /** By a tool's place in the list. */
  readonly texts: ToolText[] = [];
  /** By term: the places of the tools that have it, and its weight in each. */
  readonly postings = new Map<string, { places: number[]; weights: number[] }>();
  /** By a tool's name, in lower case. */
  readonly places = new Map<string, number>();

  static async of(tools: readonly SearchableTool[], pace: Pacer): Promise<ToolIndex> {
    const index = new ToolIndex();
    await inSteps(tools, pace, (tool) => index.add(toolText(tool)));
    return index;
  }

  private add(text: ToolText): void {
    const place = this.texts.push(text) - 1;
    this.places.set(text.name.toLowerCase(), place);
    const weights = new Map<string, number>();
    for (const [part, { weight, usualLength }] of Object.entries(PARTS)) {
      const terms = termsOf(text[part as keyof ToolText]);
      const each = weight / (1 - LENGTH_EFFECT + (LENGTH_EFFECT * terms.length) / usualLength);
      for (const term of terms) weights.set(term, (weights.get(term) ?? 0) + each);
    }
    for (const [term, weight] of weights) {
      let posting = this.postings.get(term);
      if (!posting) this.postings.set(term, (posting = { places: [], weights: [] }));
      posting.places.push(place);
      posting.weights.push(weight);
    }
  }
}

export async function inSteps<T>(items: readonly T[], pace: Pacer, work: (item: T) => void): Promise<void> {
  for (let from = 0; from < items.length; from += TOOLS_PER_STEP) {
    await pace(() => items.slice(from, from + TOOLS_PER_STEP).forEach(work));
  }
}
