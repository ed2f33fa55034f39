import { FORCE_HINT, invalidField, type Warned } from '@toolgate/contracts';
import type { Change } from './config-changes';

const MAX_WARNINGS = 100;

/** Why a name selects nothing. */
export interface Problem {
  /** One or more sentences, which start with the name as it was written. */
  text: string;
  /** Whether it is certainly a misspelling of a name that exists. */
  misspelt: boolean;
}

/** One name in what is being saved. */
export interface Entry {
  /** Its field, such as `rules[0].tools[1]`. */
  param: string;
  /** The same for a reader, such as `the rule 'large-refund'`. */
  place: string;
  /** Whether it was already there. A stored entry never blocks a save. */
  stored: boolean;
}

export type Finding = Entry & Problem;

/** The outcome of checking a save that was not refused. */
export interface Review {
  warnings: string[];
  /** Those of the warnings that would have been a refusal without `force`. */
  forced: string[];
  /** To be awaited once the save is stored. */
  afterCommit?: () => Promise<void>;
}

export const NO_WARNINGS: Review = { warnings: [], forced: [] };

export function didYouMean(meant: string | null): string {
  return meant === null ? '' : ` Did you mean '${meant}'?`;
}

/** Throws a 400 for the first new misspelling, unless `force` is set. */
export function toReview(findings: readonly Finding[], force: boolean): Review {
  const misspelt = findings.filter((finding) => finding.misspelt && !finding.stored);
  const [first] = misspelt;
  if (first && !force) {
    const others = misspelt.length > 1 ? ` It is the first of ${misspelt.length} that look misspelt.` : '';
    throw invalidField(first.param, `${first.text}${others} ${FORCE_HINT}`);
  }
  return { warnings: sentences(findings), forced: sentences(misspelt) };
}

function sentences(findings: readonly Finding[]): string[] {
  const all = [...new Set(findings.map(({ place, text }) => `In ${place}, ${text}`))];
  const unshown = all.length - MAX_WARNINGS;
  return unshown > 0 ? [...all.slice(0, MAX_WARNINGS), `${unshown} more warnings are not shown.`] : all;
}

export function withWarnings<T extends object>(body: T, { warnings }: Review): T & Warned {
  return warnings.length > 0 ? { ...body, warnings } : body;
}

/** Logs that a member overrode a refusal. */
export function recordForce(change: Change, kind: string, name: string, { forced }: Review): void {
  if (forced.length > 0) change.record({ action: 'force', kind, name, after: { warnings: forced } });
}
