import { roundingCount } from './decimal';
import { writeJson, type JsonStyle } from './write-json';

const AS_WRITTEN: JsonStyle = { keysOf: Object.keys, writeDecimal: String };

/** `JSON.stringify` for plain data that may hold a `bigint` or a `Decimal`. */
export function stringifyJson(value: unknown): string {
  const roundings = roundingCount();
  try {
    const text = JSON.stringify(value);
    if (roundingCount() === roundings) return text;
  } catch {
    // The native writer refuses a `bigint`.
  }
  return writeJson(value, AS_WRITTEN);
}
