import { writeJson } from './write-json';

/** `JSON.stringify` for plain data that may hold a `bigint`. */
export function stringifyJson(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    return writeJson(value, Object.keys);
  }
}
