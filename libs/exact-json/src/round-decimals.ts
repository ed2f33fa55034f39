import { Decimal } from './decimal';
import { isJsonObject, type Json } from './json';

/**
 * Replaces each `Decimal` with the nearest double, in place, down to `depth` levels inside the value. It is for
 * settings: many libraries write a temperature of 0.7 as 0.69999999999999996.
 */
export function roundDecimals<T extends Json>(value: T, depth = Infinity): T {
  if (depth === 0 || !(Array.isArray(value) || isJsonObject(value))) return value;
  const members = value as Record<string | number, Json>;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    const member = members[key] as Json;
    if (member instanceof Decimal) members[key] = Number(member.text);
    else roundDecimals(member, depth - 1);
  }
  return value;
}
