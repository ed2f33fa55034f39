import { writeJson } from './write-json';

/** The same text for the same value, for digests: RFC 8785, except that large integers keep every digit. */
export function canonicalJson(value: unknown): string {
  return writeJson(value, (object) => Object.keys(object).sort());
}
