import { isDeepStrictEqual } from 'node:util';
import type { ConfigDiff, Rule } from '@toolgate/contracts';

export type Change = Omit<ConfigDiff['changes'][number], 'kind'> & { kind: string };

const SIGNS = { create: '+', update: '~', delete: '-' };

/** The diff as text: a line for each changed resource, and under it one for each field that is set or changes. */
export function describeChanges(changes: readonly Change[]): string[] {
  return changes
    .flatMap((change) => (change.kind === 'rules' ? ruleChanges(change) : change))
    .flatMap((change) => [`${SIGNS[change.action]} ${change.kind} ${change.name}`, ...fieldLines(change)]);
}

function fieldLines({ before, after }: Change): string[] {
  if (!after) return [];
  const { replaced = [], ...fields } = after as Record<string, unknown> & { replaced?: string[] };
  return Object.entries(fields).flatMap(([field, value]) => {
    const shown = JSON.stringify(value);
    if (!before)
      return ['null', 'false', '{}'].includes(shown) || isEmptyList(field, shown) ? [] : `    ${field}: ${shown}`;
    if (!isDeepStrictEqual(before[field], value)) return `    ${field}: ${JSON.stringify(before[field])} -> ${shown}`;
    return replaced.includes(field) ? `    ${field}: (a secret changes)` : [];
  });
}

/** An empty list is worth showing where it means "nothing", not "no exceptions". */
function isEmptyList(field: string, shown: string): boolean {
  return (
    shown === '[]' && ['fallbacks', 'denied_tools', 'retry_safe_tools', 'untrusted_tools', 'redact'].includes(field)
  );
}

/** Splits the change to the rules, which the API reports as one list, into a change for each rule. */
function ruleChanges(change: Change): Change[] {
  const [old, wanted] = [rulesByName(change.before), rulesByName(change.after)];
  const changes = [...new Set([...wanted.keys(), ...old.keys()])].flatMap((name): Change[] => {
    const [before = null, after = null] = [old.get(name), wanted.get(name)];
    const action = before ? (after ? 'update' : 'delete') : 'create';
    return isDeepStrictEqual(before, after) ? [] : [{ action, kind: 'rule', name, before, after }];
  });
  return changes.length > 0 ? changes : [{ ...change, name: '(their order)', before: null, after: null }];
}

function rulesByName(side: Change['before']): Map<string, Record<string, unknown>> {
  return new Map(((side?.rules ?? []) as Rule[]).map(({ name, ...fields }) => [name, fields]));
}
