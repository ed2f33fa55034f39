import { stringifyJson, tryParseJson, type Json } from '@toolgate/exact-json';
import type { Cleaner } from './cleaner';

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
