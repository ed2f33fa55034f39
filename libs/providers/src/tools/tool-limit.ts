import { memoize, type ProviderPolicy } from '@toolgate/contracts';
import { LRUCache } from 'lru-cache';
import { providerProfile } from '../provider-profile';
import { TooManyTools } from './too-many-tools';

/** What a provider has said is kept by model, for an hour. */
const limitsOf = memoize((provider: ProviderPolicy) => ({
  configured: providerProfile(provider).max_tools,
  said: undefined as LRUCache<string, number> | undefined,
}));

/** The most tools that a request to this model may have, as far as is known. */
export function toolLimit(provider: ProviderPolicy, model: string): number {
  const { configured, said } = limitsOf(provider);
  return Math.min(configured, said?.get(model) ?? Infinity);
}

/** Remembers the limit that a refusal names. False for any other error. */
export function learnToolLimit(provider: ProviderPolicy, model: string, error: unknown): boolean {
  if (!(error instanceof TooManyTools) || error.limit === undefined) return false;
  (limitsOf(provider).said ??= new LRUCache({ max: 64, ttl: 3_600_000 })).set(model, error.limit);
  return true;
}
