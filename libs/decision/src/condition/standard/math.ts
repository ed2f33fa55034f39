import type { UnsignedInt } from '@marcbachmann/cel-js/evaluator';
import { fromUnits } from '../../amount';
import { ConditionFailure } from '../condition-failure';
import { unitsOf } from '../decimal-arithmetic';
import { boundsOf, Inexact, readDouble, tooPrecise, type Double } from '../inexact';
import { numberOrder, type Numeric } from '../order';
import { int, typeOf, uint } from '../values';
import type { Definitions, Overloads } from './overloads';

const same = (value: unknown): unknown => value;

/** For a function that never falls as its operand rises. A whole number is its own result. */
function stepwise(apply: (value: number) => number): Overloads {
  const onDouble = (value: Double): number => {
    const [low, high] = boundsOf(value).map(apply) as [number, number];
    if (low !== high) throw tooPrecise();
    return low;
  };
  return { double: onDouble, int: same, uint: same };
}

function abs(value: Double): Double {
  if (!(value instanceof Inexact)) return Math.abs(value);
  if (value.text !== undefined) return Inexact.written(value.text.replace(/^-/, ''));
  if (value.low < 0 && value.high > 0) throw tooPrecise();
  return Inexact.around(Math.abs(value.low), Math.abs(value.high));
}

function sqrt(value: Numeric): Double {
  return value instanceof Inexact ? Inexact.around(...boundsOf(value).map(Math.sqrt)) : Math.sqrt(Number(value));
}

/** Takes numbers, or one list of them. `direction` is 1 for the greatest and -1 for the least. */
function extreme(direction: number): Overloads {
  const any = (...operands: unknown[]): Numeric => {
    const [first] = operands;
    const values = operands.length === 1 && Array.isArray(first) ? (first as unknown[]) : operands;
    if (values.length === 0) throw new ConditionFailure('a list is empty');
    if (!values.every((value) => ['double', 'int', 'uint'].includes(typeOf(value)))) {
      throw new ConditionFailure('a value is not a number');
    }
    return (values as Numeric[]).reduce((best, value) => (numberOrder(value, best) * direction > 0 ? value : best));
  };
  return { any };
}

/** Toolgate's own, since CEL has no way to add up a list. It adds in decimal. */
function sum(values: unknown[]): Double | undefined {
  let total = 0n;
  for (const value of values) {
    const units = unitsOf(value);
    if (units === undefined) throw new ConditionFailure('a value is not a number');
    total += units;
  }
  return readDouble(fromUnits(total));
}

export const MATH: Definitions = {
  'math.greatest': extreme(1),
  'math.least': extreme(-1),
  'math.sum': { list: sum },
  'math.ceil': stepwise(Math.ceil),
  'math.floor': stepwise(Math.floor),
  'math.trunc': stepwise(Math.trunc),
  // CEL rounds a half away from zero, and JavaScript upward.
  'math.round': stepwise((value) => Math.sign(value) * Math.round(Math.abs(value))),
  'math.sign': {
    ...stepwise(Math.sign),
    int: (value: bigint) => BigInt(Math.sign(Number(value))),
    uint: (value: UnsignedInt) => (value.value === 0n ? value : uint(1n)),
  },
  'math.abs': { double: abs, int: (value: bigint) => int(value < 0n ? -value : value), uint: same },
  'math.sqrt': { double: sqrt, int: sqrt, uint: sqrt },
  'math.isInf': { double: (value: Double) => value === Infinity || value === -Infinity },
  'math.isFinite': { double: (value: Double) => value !== Infinity && value !== -Infinity },
};
