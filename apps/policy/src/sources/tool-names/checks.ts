import type { KeyInput, Rule, SourceInput } from '@toolgate/contracts';
import { expressionsOf, fieldOf } from '@toolgate/decision';
import type { Entry, Problem } from '../../changes/review';
import { conditionChecks } from './condition-checks';
import { TooManyComparisons, type KnownSources } from './known-sources';
import { itemProblem, labelProblem, patternProblem, toolProblem } from './name-problems';

/** An entry, and how to tell whether it selects anything. */
export interface Check extends Entry {
  run(known: KnownSources): Problem | null;
}

type ProblemOf = (known: KnownSources, entry: string) => Problem | null;

const TOOL_LISTS = ['allowed_tools', 'denied_tools', 'retry_safe_tools', 'untrusted_tools'] as const;
const ITEM_LISTS = ['allowed_resources', 'allowed_prompts'] as const;
type SourceLists = Pick<SourceInput, (typeof TOOL_LISTS | typeof ITEM_LISTS)[number]>;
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
  const checks = (field: keyof SourceLists, problemOf: ProblemOf): Check[] =>
    listChecks(
      at + field,
      `'${field}' of the source '${label}'`,
      source[field] ?? [],
      new Set(stored?.[field]),
      problemOf,
    );
  const ofTool: ProblemOf = (known, tool) =>
    tool === '*' ? null : toolProblem(known, known.sourcesMatching(label), tool);
  return [
    ...TOOL_LISTS.flatMap((field) => checks(field, ofTool)),
    ...ITEM_LISTS.flatMap((field) => checks(field, (_known, entry) => itemProblem(entry))),
  ];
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
  problemOf: ProblemOf,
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
