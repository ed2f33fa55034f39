import { UnsignedInt } from '@marcbachmann/cel-js/evaluator';
import { fromUnits, MAX_UNITS, ONE, toUnits } from '../amount';
import { ConditionFailure } from './condition-failure';
import { Inexact, readDouble, tooPrecise } from './inexact';
import type { StandardCall } from './standard-call';
import { typeOf } from './values';

/** What one operation in decimal costs. */
export const DECIMAL_STEPS = 40;

function divisor(units: bigint): bigint {
  if (units === 0n) throw new ConditionFailure('division by zero');
  return units;
}

const OPERATIONS = new Map<string, (a: bigint, b: bigint) => bigint>([
  ['+', (a, b) => a + b],
  ['-', (a, b) => a - b],
  ['*', (a, b) => (a * b) / ONE],
  ['/', (a, b) => (a * ONE) / divisor(b)],
  ['%', (a, b) => a % divisor(b)],
]);

/** The exact value of a CEL number. Undefined for a value of another type. */
export function unitsOf(value: unknown): bigint | undefined {
  if (value instanceof Inexact && value.text === undefined) throw tooPrecise();
  const number = value instanceof Inexact ? value.text : value instanceof UnsignedInt ? value.value : value;
  if (!['double', 'int', 'uint'].includes(typeOf(value))) return undefined;
  const units = number === Infinity || number === -Infinity ? MAX_UNITS : toUnits(number as number | bigint | string);
  if (units >= MAX_UNITS || units <= -MAX_UNITS) throw new ConditionFailure('numeric overflow');
  return units;
}

/** In a limit's `sum`, arithmetic with a double is decimal: 3 times 0.1 is 0.3. Any other call is left as it is. */
export function inDecimal(name: string, call: StandardCall): StandardCall {
  const operate = OPERATIONS.get(name);
  if (!operate) return call;
  return (operands, evaluation) => {
    const [a, b] = operands.some((operand) => typeOf(operand) === 'double') ? operands.map(unitsOf) : [];
    if (a === undefined || b === undefined) return call(operands, evaluation);
    evaluation.spend(DECIMAL_STEPS);
    return readDouble(fromUnits(operate(a, b)));
  };
}
