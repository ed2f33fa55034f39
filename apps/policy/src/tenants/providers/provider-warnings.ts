import { ENVIRONMENT_PROVIDER, type ProviderPolicy } from '@toolgate/contracts';

type Routing = Pick<ProviderPolicy, 'models' | 'fallbacks'>;

const MAX_WARNINGS = 100;

/** Of two providers that match a model equally, the earlier in this order gets it. */
export function inRoutingOrder<T extends { name: string }>(byName: readonly T[]): T[] {
  return byName.toSorted((a, b) => Number(a.name === ENVIRONMENT_PROVIDER) - Number(b.name === ENVIRONMENT_PROVIDER));
}

/** What does nothing in the `saved` providers. `all` are the tenant's, as they will be. */
export function providerWarnings(all: Record<string, Routing>, saved: readonly string[]): string[] {
  const providers = Object.entries(all).map(([name, routing]) => ({ name, ...routing }));
  providers.sort((a, b) => (a.name < b.name ? -1 : 1));
  const isSaved = new Set(saved);
  const claims = new Map<string, string>();
  const warnings: string[] = [];
  for (const { name, models, fallbacks } of inRoutingOrder(providers)) {
    for (const model of new Set(models)) {
      const first = claims.get(model);
      if (first === undefined) {
        claims.set(model, name);
      } else if (isSaved.has(name) || isSaved.has(first)) {
        const spare = all[first]?.fallbacks.some(({ provider }) => provider === name);
        const rest = spare
          ? `'${name}' is only its fallback`
          : `to use '${name}' when it fails, add that to its 'fallbacks'`;
        warnings.push(
          `The providers '${first}' and '${name}' both claim '${model}'. Requests go to '${first}'; ${rest}.`,
        );
      }
    }
    for (const { provider, model } of isSaved.has(name) ? fallbacks : []) {
      if (!Object.hasOwn(all, provider)) {
        warnings.push(`In the provider '${name}', the fallback '${provider}' is no provider, so it is passed over.`);
      } else if (provider === name && !model) {
        warnings.push(`The provider '${name}' is its own fallback with no other 'model', which does nothing.`);
      }
    }
  }
  return warnings.slice(0, MAX_WARNINGS);
}
