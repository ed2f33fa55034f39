import type { ASTNode } from '@marcbachmann/cel-js';
import { isMember } from './compare';
import { ConditionFailure } from './condition-failure';
import { CHARACTERS_PER_STEP, type Evaluation } from './evaluation';
import { shortCircuit } from './macros';
import type { StandardCall } from './standard-call';

/** A list, and whether the rule spells it out. */
interface Side {
  readonly items: unknown[];
  readonly spelledOut: boolean;
}

type Relation = (a: Side, b: Side, evaluation: Evaluation) => boolean;

/** CEL's `in` on this list. Strings are looked up, so that two long lists of them do not cost their product. */
function membership({ items, spelledOut }: Side, evaluation: Evaluation): (value: unknown) => boolean {
  const payFor = (value: unknown): void =>
    evaluation.spend(1 + (typeof value === 'string' ? value.length / CHARACTERS_PER_STEP : 0));
  items.forEach(payFor);
  const strings = items.every((item) => typeof item === 'string') ? new Set(items) : undefined;
  return (value) => {
    payFor(value);
    return strings && typeof value === 'string' ? strings.has(value) : isMember(value, items, spelledOut, evaluation);
  };
}

const contains: Relation = (a, b, evaluation) => shortCircuit(false, b.items, membership(a, evaluation), evaluation);

const RELATIONS = new Map<string, Relation>([
  ['sets.contains', contains],
  ['sets.equivalent', (a, b, evaluation) => contains(a, b, evaluation) && contains(b, a, evaluation)],
  ['sets.intersects', (a, b, evaluation) => shortCircuit(true, a.items, membership(b, evaluation), evaluation)],
]);

export const SET_FUNCTIONS = [...RELATIONS.keys()];

/** One of CEL's set functions, which pay as they compare. Undefined for any other name. */
export function setCall(name: string, nodes: readonly ASTNode[]): StandardCall | undefined {
  const relation = RELATIONS.get(name);
  if (!relation) return undefined;
  return (operands, evaluation) => {
    const [a, b] = operands.map((items, index) => {
      if (!Array.isArray(items)) throw new ConditionFailure(`${name}() needs two lists`);
      return { items, spelledOut: nodes[index]?.op === 'list' };
    }) as [Side, Side];
    return relation(a, b, evaluation);
  };
}
