import type { KeyInput, Rule, SourceInput } from '@toolgate/contracts';
import { expressionsOf, fieldOf } from '@toolgate/decision';
import type { Entry, Problem } from '../../changes/review';
import { conditionChecks } from './condition-checks';
import { TooManyComparisons, type KnownSources } from './known-sources';
import { labelProblem, patternProblem, toolProblem } from './name-problems';

/** An entry, and how to tell whether it selects anything. */
export interface Check extends Entry {
  run(known: KnownSources): Problem | null;
}

const SOURCE_LISTS = ['allowed_tools', 'denied_tools', 'retry_safe_tools', 'untrusted_tools'] as const;
type SourceLists = Pick<SourceInput, (typeof SOURCE_LISTS)[number]>;
export type KeyLists = Pick<KeyInput, 'tools' | 'attach'>;

export function ruleChecks(rules: readonly Rule[], stored: readonly Rule[]): Check[] {
  const names = new Set(rules.map((rule) => rule.name));
  const byName = new Map(stored.map((rule) => [rule.name, rule]));
  // A rule with a new name may be one of these, renamed.
  const dropped = entriesOf(stored.filter((rule) => !names.has(rule.name)));
  return rules.flatMap((rule, index) => {
    const { name, tools } = rule;
    const namesake = byName.get(name);
    const before = namesake ? entriesOf([namesake]) : dropped;
    const place = `the rule '${name}'`;
    return [
      ...listChecks(`rules[${index}].tools`, place, tools, before.patterns, patternProblem),
      ...expressionsOf(rule).flatMap(([role, text]) =>
        Array.from(conditionChecks(text, tools), ([key, run]) => {
          return { param: `rules[${index}].${fieldOf(role)}`, place, stored: before.conditionKeys.has(key), run };
        }),
      ),
    ];
  });
}

/** `at` is what comes before the source's fields in a `param`. */
export function sourceChecks(label: string, source: SourceLists, stored: SourceLists | null, at = ''): Check[] {
  return SOURCE_LISTS.flatMap((field) =>
    listChecks(
      at + field,
      `'${field}' of the source '${label}'`,
      source[field] ?? [],
      new Set(stored?.[field]),
      (known, tool) => (tool === '*' ? null : toolProblem(known, known.sourcesMatching(label), tool)),
    ),
  );
}

/** `owner` is such as "the key 'app'", and `prefix` is where its fields sit in the request. */
export function keyChecks(owner: string, { tools, attach }: KeyLists, stored: KeyLists | null, prefix = ''): Check[] {
  return [
    ...listChecks(`${prefix}tools`, `'tools' of ${owner}`, tools ?? [], new Set(stored?.tools), patternProblem),
    ...listChecks(`${prefix}attach`, `'attach' of ${owner}`, attach, new Set(stored?.attach), labelProblem),
  ];
}

/** In the order of the checks. New entries are run first, so that a long stored list cannot crowd them out. */
export function runChecks(checks: readonly Check[], known: KnownSources): (Check & Problem)[] {
  const problems = new Map<Check, Problem | null>();
  for (const check of [...checks.filter(({ stored }) => !stored), ...checks.filter(({ stored }) => stored)]) {
    try {
      problems.set(check, check.run(known));
    } catch (error) {
      if (!(error instanceof TooManyComparisons)) throw error;
      const text = `the check stopped at its limit, and left ${checks.length - problems.size} names unchecked.`;
      problems.set(check, { text, misspelt: false });
      break;
    }
  }
  return checks.flatMap((check) => {
    const problem = problems.get(check);
    return problem ? { ...check, ...problem } : [];
  });
}

function listChecks(
  param: string,
  place: string,
  list: readonly string[],
  stored: ReadonlySet<string>,
  problemOf: (known: KnownSources, entry: string) => Problem | null,
): Check[] {
  return list.map((entry, index) => ({
    param: `${param}[${index}]`,
    place,
    stored: stored.has(entry),
    run: (known) => problemOf(known, entry),
  }));
}

function entriesOf(rules: readonly Rule[]): { patterns: Set<string>; conditionKeys: Set<string> } {
  return {
    patterns: new Set(rules.flatMap((rule) => rule.tools)),
    conditionKeys: new Set(
      rules.flatMap((rule) => expressionsOf(rule).flatMap(([, text]) => [...conditionChecks(text, rule.tools).keys()])),
    ),
  };
}
