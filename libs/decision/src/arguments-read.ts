import type { Rule } from '@toolgate/contracts';
import type { ValuePath } from './condition/names-in-condition';
import { coversTool } from './patterns';
import { enforced, programOf } from './rule-program';

/** The paths under `args` that the enforced rules which cover a tool spell out. */
export function argumentsRead(rules: readonly Rule[], label: string, tool: string): ValuePath[] {
  return enforced(rules)
    .filter((rule) => coversTool(rule.tools, label, tool))
    .flatMap((rule) => Object.values(programOf(rule)).flatMap(({ argumentPaths }) => argumentPaths));
}
