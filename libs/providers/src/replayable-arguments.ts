import { isJsonObject, tryParseJson, type JsonObject } from '@toolgate/exact-json';

/** The arguments as a provider takes them back in the history, or null where only `{}` would keep it valid. */
export function replayableArguments(written: string): JsonObject | null {
  const value = tryParseJson(written);
  return isJsonObject(value) ? value : null;
}
