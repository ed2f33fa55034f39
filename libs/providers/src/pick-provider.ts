import { ToolgateError, type ProviderPolicy, type Snapshot } from '@toolgate/contracts';
import { matchesPattern } from '@toolgate/decision';

/** A provider that names the model beats one that matches it, and the pattern with more literal text beats the other. */
export function pickProvider({ providers }: Pick<Snapshot, 'providers'>, model: string): ProviderPolicy {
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
  if (best) return best;
  throw new ToolgateError('model_not_found', `No provider of this tenant serves the model '${model.slice(0, 200)}'.`, {
    param: 'model',
  });
}
