import { isJsonObject, type Json } from '@toolgate/exact-json';

/** A list of tools in which each namespace stands once, where it first did, with the members of all its entries. */
export function joinNamespaces(entries: readonly Json[]): Json[] {
  const members = new Map<Json | undefined, Json[]>();
  return entries.flatMap((entry): Json[] => {
    if (!isJsonObject(entry) || entry.type !== 'namespace' || !Array.isArray(entry.tools)) return [entry];
    const known = members.get(entry.name);
    known?.push(...entry.tools);
    if (known) return [];
    const tools = [...entry.tools];
    members.set(entry.name, tools);
    return [{ ...entry, tools }];
  });
}
