import type { ASTNode } from '@marcbachmann/cel-js';
import type { Rule } from '@toolgate/contracts';
import { childrenOf, parseCondition, textOf } from './condition/syntax';
import { patternSize } from './pattern-size';
import { expressionsOf } from './rule-program';

/** Every gateway compiles a tenant's conditions and patterns on the thread that all tenants share. */
const MAX_CONDITION_CHARACTERS = 1_000_000;
const MAX_PATTERNS_SIZE = 250_000;

const tooLarge = (patterns: string): string =>
  `${patterns} have a size of more than ${MAX_PATTERNS_SIZE} in all; use fewer patterns or smaller repeat counts`;

/** The rule with which a tenant's rules become too large to save, and why. Nothing is compiled to find out. */
export function rulesSizeProblem(
  rules: readonly Pick<Rule, 'when' | 'limit'>[],
): { index: number; message: string } | null {
  let characters = 0;
  let size = 0;
  for (const [index, rule] of rules.entries()) {
    const texts = expressionsOf(rule).map(([, text]) => text);
    for (const text of texts) characters += text.length;
    if (characters > MAX_CONDITION_CHARACTERS) {
      return {
        index,
        message: `the tenant's conditions are longer than ${MAX_CONDITION_CHARACTERS} characters in all`,
      };
    }
    for (const pattern of texts.flatMap(patternsIn)) size += patternSize(pattern);
    if (size > MAX_PATTERNS_SIZE) return { index, message: tooLarge("the patterns in the tenant's rules") };
  }
  return null;
}

/** The same for the `redact` patterns of all of a tenant's sources. Sources often share a list, which counts once. */
export function redactSizeProblem(patterns: readonly string[]): string | null {
  let size = 0;
  for (const pattern of new Set(patterns)) {
    size += patternSize(pattern);
    if (size > MAX_PATTERNS_SIZE) return tooLarge("the redact patterns of the tenant's sources");
  }
  return null;
}

/** The patterns that a condition gives to `matches`. None if it does not parse, which `checkRule` reports. */
function patternsIn(when: string): string[] {
  try {
    return when.includes('matches') ? collectPatterns(parseCondition(when).ast, []) : [];
  } catch {
    return [];
  }
}

function collectPatterns(node: ASTNode, patterns: string[]): string[] {
  const children = childrenOf(node);
  const isMatch = (node.op === 'call' || node.op === 'rcall') && node.args[0] === 'matches';
  const pattern = isMatch && children[1] ? textOf(children[1]) : null;
  if (pattern !== null) patterns.push(pattern);
  for (const child of children) collectPatterns(child, patterns);
  return patterns;
}
