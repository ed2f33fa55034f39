/** A JSON value. An integer that a double cannot hold is a `bigint`, so its digits survive. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;

/** A member that is `undefined` is left out when written. */
export interface JsonObject {
  [key: string]: Json | undefined;
}

/** Deeper values are refused when parsed, so code may walk a parsed value by recursion. */
export const MAX_JSON_DEPTH = 128;

/** The message completes a sentence such as "The body …" and never quotes the text. */
export class JsonError extends Error {
  override readonly name = 'JsonError';
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
