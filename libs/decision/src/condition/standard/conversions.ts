import { isUtf8 } from 'node:buffer';
import type { UnsignedInt } from '@marcbachmann/cel-js/evaluator';
import { ConditionFailure } from '../condition-failure';
import { boundsOf, Inexact, readDouble, tooPrecise, type Double } from '../inexact';
import { int, typeOf, typeValue, uint } from '../values';
import type { Definitions } from './overloads';

const same = (value: unknown): unknown => value;

function inconvertible(type: string): never {
  throw new ConditionFailure(`a value cannot be converted to ${type}`);
}

function readBool(text: string): boolean {
  if (['1', 't', 'T', 'true', 'True', 'TRUE'].includes(text)) return true;
  return ['0', 'f', 'F', 'false', 'False', 'FALSE'].includes(text) ? false : inconvertible('bool');
}

function readAnyDouble(text: string): Double {
  if (/^[+-]?inf(inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  return readDouble(text) ?? inconvertible('double');
}

/** Rounds toward zero. The value must lie strictly between `below` and `above`. */
function truncate(value: Double, below: number, above: number): bigint {
  const [low, high] = boundsOf(value);
  if (low <= below || high >= above) throw new ConditionFailure('numeric overflow');
  if (Math.trunc(low) !== Math.trunc(high)) throw tooPrecise();
  return BigInt(Math.trunc(low));
}

function writeDouble(value: Double): string {
  if (value instanceof Inexact) throw tooPrecise();
  return value === Infinity ? '+Inf' : value === -Infinity ? '-Inf' : String(value);
}

function integerToDouble(value: bigint | UnsignedInt): Double {
  return Number.isSafeInteger(Number(value)) ? Number(value) : readAnyDouble(String(value));
}

export const CONVERSIONS: Definitions = {
  dyn: { any: same },
  type: { any: (value: unknown) => typeValue(typeOf(value)) },
  bool: { bool: same, string: readBool },
  bytes: { bytes: same, string: (text: string) => Buffer.from(text) },
  double: { double: same, int: integerToDouble, uint: integerToDouble, string: readAnyDouble },
  int: {
    int: same,
    uint: ({ value }: UnsignedInt) => int(value),
    double: (value: Double) => truncate(value, -(2 ** 63), 2 ** 63),
    string: (text: string) => (/^[+-]?\d{1,100}$/.test(text) ? int(BigInt(text)) : inconvertible('int')),
  },
  uint: {
    uint: same,
    int: uint,
    double: (value: Double) => uint(truncate(value, -Number.MIN_VALUE, 2 ** 64)),
    string: (text: string) => (/^\+?\d{1,100}$/.test(text) ? uint(BigInt(text)) : inconvertible('uint')),
  },
  string: {
    string: same,
    bool: String,
    int: String,
    uint: String,
    double: writeDouble,
    bytes: (bytes: Uint8Array) => (isUtf8(bytes) ? Buffer.from(bytes).toString() : inconvertible('string')),
  },
};
