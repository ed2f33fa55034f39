import { matchesPattern } from '@toolgate/decision';

/** An entry that names the model beats one that matches it, and more literal text beats less. A tie goes to the first. */
export function bestMatch<T extends { readonly models: readonly string[] }>(
  entries: readonly T[],
  model: string,
): T | undefined {
  let best: T | undefined;
  let bestLength = -1;
  for (const entry of entries) {
    for (const pattern of entry.models) {
      if (pattern === model) return entry;
      if (!matchesPattern(pattern, model)) continue;
      const length = pattern.replaceAll('*', '').length;
      if (length > bestLength) [best, bestLength] = [entry, length];
    }
  }
  return best;
}
