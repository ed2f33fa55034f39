import { ConditionFailure } from './condition-failure';
import type { Evaluation } from './evaluation';

export type Step = (evaluation: Evaluation) => unknown;

/** Making an error takes as long as this many ordinary steps. */
const FAILURE_STEPS = 200;

export function asBoolean(value: unknown): boolean {
  if (typeof value !== 'boolean') throw new ConditionFailure('a value is neither true nor false');
  return value;
}

/** CEL's `||` and `exists` (`decisive` is true), `&&` and `all`: one decisive item outweighs the failures of others. */
export function shortCircuit<T>(
  decisive: boolean,
  items: readonly T[],
  test: (item: T) => unknown,
  evaluation: Evaluation,
): boolean {
  let failure: Error | undefined;
  for (const item of items) {
    try {
      if (asBoolean(test(item)) === decisive) return decisive;
    } catch (error) {
      // `spend` throws again once the budget is used up, so a later decisive item cannot hide that failure.
      evaluation.spend(FAILURE_STEPS);
      failure ??= error as Error;
    }
  }
  if (failure) throw failure;
  return !decisive;
}

type Body = (item: unknown) => unknown;
type Macro = (items: unknown[], evaluation: Evaluation, first: Body, second?: Body) => unknown;

const select = (items: unknown[], test: Body): unknown[] => items.filter((item) => asBoolean(test(item)));

export const MACROS = new Map<string, Macro>([
  ['all', (items, evaluation, test) => shortCircuit(false, items, test, evaluation)],
  ['exists', (items, evaluation, test) => shortCircuit(true, items, test, evaluation)],
  ['exists_one', (items, _, test) => select(items, test).length === 1],
  ['filter', (items, _, test) => select(items, test)],
  ['map', (items, _, first, second) => (second ? select(items, first).map(second) : items.map(first))],
]);

export function itemsOf(range: unknown, evaluation: Evaluation): unknown[] {
  if (Array.isArray(range)) return range;
  if (!(range instanceof Map)) throw new ConditionFailure('a value is not a list or a map');
  evaluation.spend(range.size);
  return [...(range as Map<unknown, unknown>).keys()];
}
