import { library } from './environment';
import { CHARACTERS_PER_STEP, ConditionFailure, type Evaluation } from './evaluation';

const libraryEquals = library.parse('a == b');

function kindOf(value: unknown): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'list';
  if (value instanceof Map) return 'map';
  if (typeof value === 'object') return typeof value.valueOf() === 'bigint' ? 'number' : 'object';
  return typeof value === 'bigint' ? 'number' : typeof value;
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
  if (kind === 'number') return sameNumber((a as number).valueOf(), (b as number).valueOf());
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => equals(item, b[index], evaluation));
  }
  if (a instanceof Map && b instanceof Map) {
    if (a.size !== b.size) return false;
    for (const [key, member] of a) if (!b.has(key) || !equals(member, b.get(key), evaluation)) return false;
    return true;
  }
  if (typeof a === 'string' || a instanceof Uint8Array) evaluation.spend(a.length / CHARACTERS_PER_STEP);
  return kind === 'object' ? libraryEquals({ a, b }) === true : a === b;
}

function sameNumber(a: number | bigint, b: number | bigint): boolean {
  if (typeof a === typeof b) return a === b;
  const same = Number(a) === Number(b);
  if (same && !Number.isSafeInteger(Number(a))) throw new ConditionFailure('a number is too large to compare exactly');
  return same;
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

/** The JSON number 1 finds the key `1`. */
export function mapKey(key: unknown): unknown {
  return Number.isInteger(key) ? BigInt(key as number) : key;
}
