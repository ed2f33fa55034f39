import { canonicalJson, isJsonObject, stringifyJson, tryParseJson, type Json } from '@toolgate/exact-json';
import type { Cleaner } from './cleaner';

/** Where servers that return plain text put their copy of it. */
const WRAPPER_KEYS = ['result', 'content'];

/** Structured data as text, and as a value unless cutting or masking has left no whole one. */
export function cleanStructured(data: Json, cleaner: Cleaner): { text: string; value: Json | undefined } {
  const walker = cleaner.fork();
  const value = walker.json(data);
  const written = stringifyJson(value);
  // A second pass, for a `redact` pattern that spans a key and its value.
  const text = cleaner.text(written);
  cleaner.truncated ||= walker.truncated;
  if (cleaner.truncated) return { text, value: undefined };
  return { text, value: text === written ? value : tryParseJson(text) };
}

/** Whether a text block says all that the structured data does. */
export function isRepeated(data: Json, blocks: readonly Json[]): boolean {
  const texts = blocks.flatMap((block) => (isJsonObject(block) && typeof block.text === 'string' ? block.text : []));
  if (texts.length === 0) return false;
  const [only, ...others] = isJsonObject(data) ? Object.keys(data) : [];
  const wrapped = isJsonObject(data) && only && others.length === 0 && WRAPPER_KEYS.includes(only);
  const written = stringifyJson(data);
  if (texts.some((text) => text === written || text === (wrapped ? data[only] : data))) return true;
  const candidates = texts.filter((text) => text.length * 2 >= written.length && /^\s*[[{]/.test(text));
  const canonical = candidates.length > 0 && canonicalJson(data);
  return candidates.some((text) => canonicalJson(tryParseJson(text) ?? text) === canonical);
}
