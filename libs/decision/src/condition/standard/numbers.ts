import type { UnsignedInt } from '@marcbachmann/cel-js/evaluator';
import { ConditionFailure } from '../condition-failure';
import { boundsOf, Inexact, tooPrecise, type Double } from '../inexact';
import { int, uint } from '../values';
import type { Definitions, Overloads } from './overloads';

type OnDoubles = (a: Double, b: Double) => Double;

/** JSON numbers are doubles and `2` is an int, which CEL would not mix in `args.amount * 2`. Here they mix. */
function arithmetic(onIntegers: (a: bigint, b: bigint) => bigint, onDoubles: OnDoubles): Overloads {
  return {
    'int int': (a: bigint, b: bigint) => int(onIntegers(a, b)),
    'uint uint': (a: UnsignedInt, b: UnsignedInt) => uint(onIntegers(a.value, b.value)),
    'double double': onDoubles,
    'double int': (a: Double, b: bigint) => onDoubles(a, exactDouble(b)),
    'int double': (a: bigint, b: Double) => onDoubles(exactDouble(a), b),
  };
}

function exactDouble(value: bigint): number {
  if (Number.isSafeInteger(Number(value))) return Number(value);
  throw new ConditionFailure('an integer is too large to mix with a double');
}

/** For an operation whose result is least and greatest where its operands are at their bounds. */
function overBounds(apply: (a: number, b: number) => number): OnDoubles {
  return (a, b) => {
    if (typeof a === 'number' && typeof b === 'number') return apply(a, b);
    return Inexact.around(...boundsOf(a).flatMap((left) => boundsOf(b).map((right) => apply(left, right))));
  };
}

const multiply = overBounds((a, b) => a * b);
const quotient = overBounds((a, b) => a / b);

function divide(a: Double, b: Double): Double {
  if (b instanceof Inexact && b.low <= 0 && b.high >= 0) throw tooPrecise();
  return quotient(a, b);
}

function remainder(a: Double, b: Double): number {
  if (a instanceof Inexact || b instanceof Inexact) throw tooPrecise();
  return a % b;
}

function divisor(value: bigint): bigint {
  if (value === 0n) throw new ConditionFailure('division by zero');
  return value;
}

export const NUMBERS: Definitions = {
  '+': arithmetic(
    (a, b) => a + b,
    overBounds((a, b) => a + b),
  ),
  '-': arithmetic(
    (a, b) => a - b,
    overBounds((a, b) => a - b),
  ),
  '*': arithmetic((a, b) => a * b, multiply),
  '/': arithmetic((a, b) => a / divisor(b), divide),
  '%': arithmetic((a, b) => a % divisor(b), remainder),
  '-_': { int: (value: bigint) => int(-value), double: (value: Double) => multiply(value, -1) },
};
