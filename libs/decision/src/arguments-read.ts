import { memoize, type Rule } from '@toolgate/contracts';
import { compileCondition } from './condition/compile-condition';
import type { ValuePath } from './condition/names-in-condition';
import { coversTool } from './patterns';

const pathsOf = memoize(({ when }: Rule): readonly ValuePath[] => {
  try {
    return when === null ? [] : compileCondition(when).argumentPaths;
  } catch {
    // A rule that does not compile matches every call, so it reads no argument.
    return [];
  }
});

/** The paths under `args` that the rules which cover a tool spell out. */
export function argumentsRead(rules: readonly Rule[], label: string, tool: string): ValuePath[] {
  return rules.flatMap((rule) => (coversTool(rule.tools, label, tool) ? pathsOf(rule) : []));
}
