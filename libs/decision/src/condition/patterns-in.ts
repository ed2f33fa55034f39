import type { ASTNode } from '@marcbachmann/cel-js';
import { childrenOf, parseCondition, textOf } from './syntax';

/** The patterns that a condition gives to `matches`. None if it does not parse, which `checkRule` reports. */
export function patternsIn(when: string): string[] {
  try {
    return when.includes('matches') ? collect(parseCondition(when).ast, []) : [];
  } catch {
    return [];
  }
}

function collect(node: ASTNode, patterns: string[]): string[] {
  const children = childrenOf(node);
  const isMatch = (node.op === 'call' || node.op === 'rcall') && node.args[0] === 'matches';
  const pattern = isMatch && children[1] ? textOf(children[1]) : null;
  if (pattern !== null) patterns.push(pattern);
  for (const child of children) collect(child, patterns);
  return patterns;
}
