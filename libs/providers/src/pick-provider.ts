import { ToolgateError, type ProviderPolicy, type Snapshot } from '@toolgate/contracts';
import { matchesPattern } from '@toolgate/decision';

/** A provider that names the model beats one that matches it, and the pattern with more literal text beats the other. */
export function findProvider({ providers }: Pick<Snapshot, 'providers'>, model: string): ProviderPolicy | undefined {
  let best: ProviderPolicy | undefined;
  let bestLength = -1;
  for (const provider of providers) {
    for (const pattern of provider.models) {
      if (pattern === model) return provider;
      if (!matchesPattern(pattern, model)) continue;
      const length = pattern.replaceAll('*', '').length;
      if (length > bestLength) [best, bestLength] = [provider, length];
    }
  }
  return best;
}

/** The same, but an unknown model is a 404. */
export function pickProvider(snapshot: Pick<Snapshot, 'providers'>, model: string): ProviderPolicy {
  const provider = findProvider(snapshot, model);
  if (provider) return provider;
  throw new ToolgateError('model_not_found', `No provider of this tenant serves the model '${model.slice(0, 200)}'.`, {
    param: 'model',
  });
}
