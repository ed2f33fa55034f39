import { Decimal, decimalParts, isJsonObject, type Json } from '@toolgate/exact-json';

type Members = Record<string | number, Json | undefined>;

/** Stands in for a `Decimal` with a fraction, which may round to an integer. Ajv itself reads only its type. */
const NOT_AN_INTEGER = 0.5;

const originals = new WeakMap<object, Members>();

/** Ajv knows no `bigint` or `Decimal`. This gives the value itself, or a copy with doubles in their place. */
export function rounded(value: Json | undefined): Json | undefined {
  if (typeof value === 'bigint' || value instanceof Decimal) return Number(value);
  if (typeof value !== 'object' || value === null) return value;
  const members = value as Members;
  let copy: Members | undefined;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    const member = hasFraction(members[key]) ? NOT_AN_INTEGER : rounded(members[key]);
    if (member === members[key]) continue;
    copy ??= (Array.isArray(value) ? [...value] : { ...value }) as Members;
    copy[key] = member;
  }
  if (copy) originals.set(copy, members);
  return copy ?? value;
}

function hasFraction(value: Json | undefined): boolean {
  return value instanceof Decimal && decimalParts(value).exponent < 0n;
}

/** A value as it was before `rounded`. A number is found through the object or array that holds it. */
export function exact(value: Json, holder?: object, key?: string | number): Json {
  if (typeof value === 'object' && value !== null) return originals.get(value) ?? value;
  if (typeof value !== 'number' || !holder || key === undefined) return value;
  return originals.get(holder)?.[key] ?? value;
}

/** About the length of a value as JSON. */
export function weightOf(value: Json | undefined): number {
  if (typeof value === 'string') return value.length + 2;
  if (Array.isArray(value)) return value.reduce<number>((sum, item) => sum + weightOf(item), 2);
  if (!isJsonObject(value)) return 2;
  return Object.keys(value).reduce((sum, key) => sum + key.length + weightOf(value[key]), 2);
}
