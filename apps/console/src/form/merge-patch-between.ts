import { isJsonObject } from '@toolgate/exact-json';

/** The RFC 7396 patch that turns one value into the other. */
export function mergePatchBetween(before: unknown, after: unknown): unknown {
  if (!isJsonObject(before) || !isJsonObject(after)) return after ?? null;
  const [old, next] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  const changed = [...new Set([...old.keys(), ...next.keys()])].filter((name) => old.get(name) !== next.get(name));
  return Object.fromEntries(changed.map((name) => [name, mergePatchBetween(old.get(name), next.get(name))]));
}
