import { UnsignedInt } from '@marcbachmann/cel-js/evaluator';
import { Decimal, isJsonObject } from '@toolgate/exact-json';
import { ConditionFailure } from './condition-failure';
import { Inexact } from './inexact';

const YEAR_1 = -62_135_596_800_000_000_000n;
const YEAR_10000 = 253_402_300_800_000_000_000n;

export class Timestamp {
  /** `nanos` count from 1970 in UTC. */
  constructor(readonly nanos: bigint) {
    if (nanos < YEAR_1 || nanos >= YEAR_10000) throw new ConditionFailure('a timestamp is out of range');
  }
}

export class Duration {
  constructor(readonly nanos: bigint) {
    if (nanos !== BigInt.asIntN(64, nanos)) throw new ConditionFailure('a duration is out of range');
  }
}

export function int(value: bigint): bigint {
  if (value !== BigInt.asIntN(64, value)) throw new ConditionFailure('numeric overflow');
  return value;
}

export function uint(value: bigint): UnsignedInt {
  if (value !== BigInt.asUintN(64, value)) throw new ConditionFailure('numeric overflow');
  return new UnsignedInt(value);
}

/** The name of a value's CEL type. */
export function typeOf(value: unknown): string {
  if (typeof value === 'string') return 'string';
  if (typeof value === 'number') return 'double';
  if (typeof value === 'bigint') return 'int';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'symbol') return 'type';
  if (Array.isArray(value)) return 'list';
  if (value instanceof Map) return 'map';
  if (value instanceof Inexact) return 'double';
  if (value instanceof UnsignedInt) return 'uint';
  if (value instanceof Uint8Array) return 'bytes';
  if (value instanceof Timestamp) return 'timestamp';
  return value instanceof Duration ? 'duration' : 'null_type';
}

/** A type as a value, which is what `type(x)` and the name `int` give. */
export function typeValue(name: string): symbol {
  return Symbol.for(name);
}

/** The value of a name that the checker knows and that is not a variable. */
export function constant(name: string): unknown {
  if (name !== 'google') return typeValue(name);
  return fromJson({ protobuf: { Timestamp: typeValue('timestamp'), Duration: typeValue('duration') } });
}

/** An object becomes a `Map`, in which `constructor` and `__proto__` are keys like any other. */
export function fromJson(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(fromJson);
  if (value instanceof Decimal) return Inexact.written(value.text);
  if (!isJsonObject(value) || value instanceof Timestamp) return value;
  const map = new Map<string, unknown>();
  for (const key of Object.keys(value)) if (value[key] !== undefined) map.set(key, fromJson(value[key]));
  return map;
}
