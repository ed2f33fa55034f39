import { invalidField, type Rule } from '@toolgate/contracts';
import { checkRule, rulesSizeProblem } from '@toolgate/decision';

/** Throws a 400 for patterns that are too large together, for a repeated name, or for a condition that does not compile, with its position from 0. */
export function requireValidRules(rules: readonly Rule[]): void {
  const tooLarge = rulesSizeProblem(rules);
  if (tooLarge) throw invalidField(`rules[${tooLarge.index}].when`, tooLarge.message);
  const names = new Set<string>();
  for (const [index, { name, when }] of rules.entries()) {
    if (names.has(name)) throw invalidField(`rules[${index}].name`, `another rule is named '${name}'`);
    names.add(name);
    const problem = when === null ? null : checkRule(when);
    if (problem) throw invalidField(`rules[${index}].when`, `${problem.message} (at position ${problem.position})`);
  }
}
