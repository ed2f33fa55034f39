import { memoize, type ProviderPolicy } from '@toolgate/contracts';
import type { Policy } from '@toolgate/tool-call';
import { LRUCache } from 'lru-cache';
import { providerProfile } from '../provider-profile';
import { TooManyTools } from '../tools/too-many-tools';
import type { Route } from './ports';
import { routesFor } from './routes';

/** What a provider has said is kept by model, for an hour. */
const limitsOf = memoize((provider: ProviderPolicy) => ({
  configured: providerProfile(provider).max_tools,
  said: undefined as LRUCache<string, number> | undefined,
}));

/** The most tools that this model and all its fallbacks take, as far as is known. An unknown model is a 404. */
export function toolLimit(policy: Policy, model: string): number {
  const limits = routesFor(policy, model, {}).map((route) => {
    const { configured, said } = limitsOf(route.provider);
    return Math.min(configured, said?.get(route.model) ?? Infinity);
  });
  return Math.min(...limits);
}

/** Remembers the limit that a refusal names, if it names one. */
export function learnToolLimit({ provider, model }: Route, error: unknown): void {
  if (!(error instanceof TooManyTools) || error.limit === undefined) return;
  (limitsOf(provider).said ??= new LRUCache({ max: 64, ttl: 3_600_000 })).set(model, error.limit);
}
