import { UnsignedInt } from '@marcbachmann/cel-js/evaluator';
import { Decimal, type Json } from '@toolgate/exact-json';
import { ConditionFailure } from './condition-failure';
import { CHARACTERS_PER_STEP, type Evaluation } from './evaluation';
import { Inexact, tooPrecise } from './inexact';

type Scalar = number | bigint | Decimal | boolean;

/** A CEL value as JSON, paid for by its size. `scalar` may rewrite each number and boolean. */
export function toJson(value: unknown, evaluation: Evaluation, scalar: (value: Scalar) => Json = (same) => same): Json {
  const convert = (each: unknown): Json => {
    evaluation.spend(typeof each === 'string' ? 1 + each.length / CHARACTERS_PER_STEP : 1);
    if (each === null || typeof each === 'string') return each;
    if (Array.isArray(each)) return each.map(convert);
    if (each instanceof Map)
      return Object.fromEntries([...each].map(([key, member]) => [String(key), convert(member)]));
    return scalar(scalarOf(each));
  };
  return convert(value);
}

function scalarOf(value: unknown): Scalar {
  if (typeof value === 'bigint' || typeof value === 'boolean') return value;
  if (typeof value === 'number' && Number.isFinite(value)) return value;
  if (value instanceof UnsignedInt) return value.value;
  if (!(value instanceof Inexact)) throw new ConditionFailure('a value has no form in JSON; use string()');
  if (value.text === undefined) throw tooPrecise();
  return new Decimal(value.text);
}
