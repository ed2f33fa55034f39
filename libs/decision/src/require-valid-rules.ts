import { invalidField, type Rule } from '@toolgate/contracts';
import { checkRule } from './condition/compile-condition';
import { rulesSizeProblem } from './program-size';
import { expressionsOf, fieldOf } from './rule-program';

/** Throws a 400 for patterns that are too large together, for a repeated name, or for an expression that does not compile, with its position from 0. */
export function requireValidRules(rules: readonly Rule[]): void {
  const tooLarge = rulesSizeProblem(rules);
  if (tooLarge) throw invalidField(`rules[${tooLarge.index}].when`, tooLarge.message);
  const names = new Set<string>();
  for (const [index, rule] of rules.entries()) {
    const { name } = rule;
    if (names.has(name)) throw invalidField(`rules[${index}].name`, `another rule is named '${name}'`);
    names.add(name);
    for (const [role, text] of expressionsOf(rule)) {
      const problem = checkRule(text, role);
      const field = `rules[${index}].${fieldOf(role)}`;
      if (problem) throw invalidField(field, `${problem.message} (at position ${problem.position})`);
    }
  }
}
