import { isJsonObject } from '@toolgate/exact-json';

/**
 * RFC 7396, except that a null stays at the dotted paths in `nullable`, where leaving a field out would mean "keep
 * it", and at the top level for a field that the target lacks, so that a misspelt name is still refused.
 */
export function mergePatch(target: unknown, patch: unknown, nullable: readonly string[] = [], at = ''): unknown {
  if (!isJsonObject(patch)) return patch;
  const merged = new Map<string, unknown>(Object.entries(isJsonObject(target) ? target : {}));
  for (const [field, value] of Object.entries(patch)) {
    const stays = nullable.includes(at + field) || (at === '' && !merged.has(field));
    if (value === null && !stays) merged.delete(field);
    else merged.set(field, mergePatch(merged.get(field), value, nullable, `${at}${field}.`));
  }
  return Object.fromEntries(merged);
}
