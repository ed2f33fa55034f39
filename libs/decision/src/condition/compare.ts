import { UnsignedInt } from '@marcbachmann/cel-js/evaluator';
import { ConditionFailure } from './condition-failure';
import { CHARACTERS_PER_STEP, type Evaluation } from './evaluation';
import { Inexact, tooPrecise } from './inexact';
import { numberOrder, type Numeric } from './order';
import { Duration, Timestamp, typeOf } from './values';

function kindOf(value: unknown): string {
  if (value === null) return 'null';
  const type = typeOf(value);
  return type === 'int' || type === 'uint' || type === 'double' ? 'number' : type === 'bool' ? 'boolean' : type;
}

/**
 * CEL says that `"4200" == 4200` is false, yet many servers would read that string as the number. So here values of
 * different types have no answer, and only null compares with everything.
 */
export function equals(a: unknown, b: unknown, evaluation: Evaluation): boolean {
  evaluation.spend(1);
  if (a === null || b === null) return a === b;
  const kind = kindOf(a);
  if (kind !== kindOf(b)) throw new ConditionFailure(`a ${kind} is compared with a ${kindOf(b)}`);
  if (kind === 'number') return numberOrder(a as Numeric, b as Numeric) === 0;
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => equals(item, b[index], evaluation));
  }
  if (a instanceof Map && b instanceof Map) {
    if (a.size !== b.size) return false;
    for (const [key, member] of a) if (!b.has(key) || !equals(member, b.get(key), evaluation)) return false;
    return true;
  }
  if (typeof a === 'string' || a instanceof Uint8Array) evaluation.spend(a.length / CHARACTERS_PER_STEP);
  if (a instanceof Uint8Array) return Buffer.compare(a, b as Uint8Array) === 0;
  return a instanceof Timestamp || a instanceof Duration ? a.nanos === (b as Timestamp | Duration).nanos : a === b;
}

/** CEL's `in`. A list that the rule spells out may mix types on purpose; one from the call may not. */
export function isMember(value: unknown, collection: unknown, spelledOut: boolean, evaluation: Evaluation): boolean {
  if (collection instanceof Map) {
    if (collection.has(mapKey(value))) return true;
    const first = collection.keys().next();
    return !first.done && equals(value, first.value, evaluation);
  }
  if (!Array.isArray(collection)) throw new ConditionFailure(`'in' is applied to a ${kindOf(collection)}`);
  evaluation.spend(collection.length);
  const kind = kindOf(value);
  const alike = collection.filter((item) => kindOf(item) === kind);
  if (alike.some((item) => equals(value, item, evaluation))) return true;
  return !(spelledOut && alike.length > 0) && collection.some((item) => equals(value, item, evaluation));
}

/** The JSON number 1, like `1u`, finds the key `1`. */
export function mapKey(key: unknown): unknown {
  if (key instanceof Inexact) throw tooPrecise();
  if (key instanceof UnsignedInt) return key.value;
  return Number.isInteger(key) ? BigInt(key as number) : key;
}
