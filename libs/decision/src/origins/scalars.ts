import { isJsonObject, type Json, type JsonNumber } from '@toolgate/exact-json';

/** A value that a text can hold. */
export type Scalar = string | JsonNumber;

export function isScalar(value: Json | undefined): value is Scalar {
  if (typeof value === 'string') return value !== '';
  return value !== undefined && value !== null && typeof value !== 'boolean' && !isContainer(value);
}

function isContainer(value: Json): boolean {
  return Array.isArray(value) || isJsonObject(value);
}

/** Equal for values that are looked for alike. */
export function keyOf(value: Scalar): string {
  return `${typeof value === 'string' ? 's' : 'n'}${String(value)}`;
}

/** Each scalar inside a value, in order, with its path. */
export function* scalarsOf(value: Json | undefined, path = ''): Generator<[path: string, value: Scalar]> {
  if (isScalar(value)) {
    yield [path, value];
  } else if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* scalarsOf(item, `${path}[${index}]`);
  } else if (isJsonObject(value)) {
    for (const [key, member] of Object.entries(value)) yield* scalarsOf(member, path ? `${path}.${key}` : key);
  }
}

/**
 * What `trusted(value)` gives, from the answers for its scalars. An object has no answer, since its keys could carry a
 * value too. Null, a boolean and the empty string are in no text.
 */
export function trustOf(value: Json, ofScalar: (value: Scalar) => boolean | undefined): boolean | undefined {
  if (isScalar(value)) return ofScalar(value);
  if (!Array.isArray(value)) return isJsonObject(value) ? undefined : false;
  for (const item of value) {
    const answer = trustOf(item, ofScalar);
    if (answer !== true) return answer;
  }
  return true;
}
