import { Decimal } from './decimal';

/** A JSON value. A number that a double cannot hold is a `bigint` or a `Decimal`, so its digits survive. */
export type Json = null | boolean | number | bigint | Decimal | string | Json[] | JsonObject;

/** A member that is `undefined` is left out when written. */
export interface JsonObject {
  [key: string]: Json | undefined;
}

/** Deeper values are refused when parsed, so code may walk a parsed value by recursion. */
export const MAX_JSON_DEPTH = 128;

/** In one text from outside. Parsing costs time and memory by the value, and `{}` makes one of three bytes. */
export const MAX_JSON_VALUES = 1_000_000;

/** The message completes a sentence such as "The body …" and never quotes the text. */
export class JsonError extends Error {
  override readonly name = 'JsonError';
}

export class TooManyValues extends JsonError {
  constructor() {
    super(`has more than ${MAX_JSON_VALUES} values`);
  }
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Decimal);
}
