import { matchesAnyPattern } from '@toolgate/decision';
import { KnownNames } from '@toolgate/naming';
import type { KnownTool } from '../catalog/known-tool';

/** For one save. It bounds how long the check holds the thread that all tenants share. */
const MAX_COMPARISONS = 2_000_000;

export class TooManyComparisons extends Error {}

/** The sources that one label or label pattern covers. */
export interface MatchedSources {
  readonly labels: readonly string[];
  /** Those whose tools are not known. */
  readonly unlisted: readonly string[];
  readonly names: KnownNames;
  /** A name has several definitions when several sources list it. */
  readonly tools: ReadonlyMap<string, readonly KnownTool[]>;
}

/** A tenant's sources as they will be after a save, with the tools of those that have been listed. */
export class KnownSources {
  readonly labels: KnownNames;
  /** The labels whose tools a check has asked for. */
  readonly asked = new Set<string>();
  private readonly matchedByPattern = new Map<string, MatchedSources>();
  private comparisons = 0;

  constructor(
    labels: readonly string[],
    private readonly listed: ReadonlyMap<string, readonly KnownTool[]>,
  ) {
    this.labels = new KnownNames(labels);
  }

  sourcesMatching(labelPattern: string): MatchedSources {
    let matched = this.matchedByPattern.get(labelPattern);
    if (!matched)
      this.matchedByPattern.set(labelPattern, (matched = this.collect(this.matching(this.labels, labelPattern))));
    return matched;
  }

  /** The names that a pattern with `*` covers. */
  matching(names: KnownNames, pattern: string): string[] {
    if (!pattern.includes('*')) return names.has(pattern) ? [pattern] : [];
    this.count(names.size);
    const patterns = [pattern];
    return [...names].filter((name) => matchesAnyPattern(patterns, name));
  }

  /** Throws `TooManyComparisons` once the save has made its share. */
  count(comparisons: number): void {
    this.comparisons += comparisons;
    if (this.comparisons > MAX_COMPARISONS) throw new TooManyComparisons();
  }

  private collect(labels: string[]): MatchedSources {
    const tools = new Map<string, KnownTool[]>();
    for (const label of labels) {
      this.asked.add(label);
      const listed = this.listed.get(label) ?? [];
      this.count(listed.length);
      for (const tool of listed) {
        const namesakes = tools.get(tool.name);
        if (namesakes) namesakes.push(tool);
        else tools.set(tool.name, [tool]);
      }
    }
    const unlisted = labels.filter((label) => !this.listed.has(label));
    return { labels, unlisted, names: new KnownNames(tools.keys()), tools };
  }
}
