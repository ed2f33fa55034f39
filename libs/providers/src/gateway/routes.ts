import { ToolgateError, type ProviderPolicy } from '@toolgate/contracts';
import type { Answerer } from '@toolgate/conversation';
import { matchesAnyPattern } from '@toolgate/decision';
import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import type { Policy } from '@toolgate/tool-call';
import { bestMatch } from './best-match';
import type { Route } from './ports';

export type Routes = readonly [Route, ...Route[]];

export function mayUseModel({ key }: Policy, model: string): boolean {
  return !key.models || matchesAnyPattern(key.models, model);
}

/** Undefined if no provider serves the model, or the key may not use it. */
export function findProvider(policy: Policy, model: string): ProviderPolicy | undefined {
  return mayUseModel(policy, model) ? bestMatch(policy.snapshot.providers, model) : undefined;
}

/** The same, but with a 404. */
export function pickProvider(policy: Policy, model: string): ProviderPolicy {
  const provider = findProvider(policy, model);
  if (!provider) throw modelNotFound(policy, model, 'model');
  return provider;
}

/**
 * The model's provider, and then those of its fallbacks that exist and that the key may use. `fields` are the
 * app's, in which OpenRouter's `models` and Anthropic's `fallbacks` would have the provider take another model by itself.
 */
export function routesFor(policy: Policy, model: string, fields: JsonObject): Routes {
  const provider = pickProvider(policy, model);
  for (const field of policy.key.models ? ['models', 'fallbacks'] : []) {
    for (const entry of [fields[field] ?? []].flat()) {
      const other = isJsonObject(entry) ? entry.model : entry;
      if (typeof other === 'string' && !mayUseModel(policy, other)) throw modelNotFound(policy, other, field);
    }
  }
  const routes: [Route, ...Route[]] = [{ provider, model, fallback: false }];
  for (const fallback of provider.fallbacks) {
    const other = policy.snapshot.providers.find(({ name }) => name === fallback.provider);
    const by = { provider: fallback.provider, model: fallback.model ?? model };
    if (other && mayUseModel(policy, by.model) && !routes.some((route) => leadsTo(route, by))) {
      routes.push({ provider: other, model: by.model, fallback: true });
    }
  }
  return routes;
}

export function leadsTo(route: Route, by: Omit<Answerer, 'fallback'> | undefined): boolean {
  return route.provider.name === by?.provider && route.model === by.model;
}

export function answererOf({ provider, model, fallback }: Route): Answerer {
  return { provider: provider.name, model, fallback };
}

function modelNotFound(policy: Policy, model: string, param: string): ToolgateError {
  const problem = mayUseModel(policy, model) ? 'No provider of this tenant serves' : 'This key may not use';
  return new ToolgateError('model_not_found', `${problem} the model '${model.slice(0, 200)}'.`, { param });
}
