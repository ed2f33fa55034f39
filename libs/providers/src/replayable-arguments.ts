import { isJsonObject, parseJson, type JsonObject } from '@toolgate/exact-json';

/** The arguments as a provider takes them back in the history, or null where only `{}` would keep it valid. */
export function replayableArguments(written: string): JsonObject | null {
  try {
    const value = parseJson(written);
    return isJsonObject(value) ? value : null;
  } catch {
    return null;
  }
}
