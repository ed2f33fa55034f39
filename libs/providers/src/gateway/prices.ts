import type { ModelPrice, TieredPrices } from '@pydantic/genai-prices';
import { memoize, type ProviderPolicy, type Snapshot, type TokenCounts } from '@toolgate/contracts';
import { LRUCache } from 'lru-cache';
import { bestMatch } from './best-match';
import type { Route } from './ports';

type PriceList = typeof import('@pydantic/genai-prices');

/** Whose list has a model whose name and host do not tell, as with `text-embedding-3-small` behind a proxy. */
const VENDORS = { openai: 'openai', 'openai-responses': 'openai', anthropic: 'anthropic', google: 'google' };
const PRICED_TIERS = ['flex', 'priority', 'fast'];

/** Some prices follow the hour, so each is looked up again after a minute. A snapshot has providers of its own. */
const pricesOf = memoize<ProviderPolicy, LRUCache<string, { price: ModelPrice | null }>>(
  () => new LRUCache({ max: 256, ttl: 60_000 }),
);

let loading: Promise<PriceList> | undefined;

/** The tenant's own price for a route, or else the published one. Null if there is neither. It uses no network. */
export async function priceOf({ prices }: Snapshot, route: Route, serviceTier: unknown): Promise<ModelPrice | null> {
  const { provider, model } = route;
  const tier = PRICED_TIERS.find((name) => name === serviceTier);
  const [known, name] = [pricesOf(provider), `${tier} ${model}`];
  const cached = known.get(name);
  if (cached) return cached.price;

  const at = (place: string | null): Snapshot['prices'] => prices.filter((price) => price.provider === place);
  const own = bestMatch(at(provider.name), model) ?? bestMatch(at(null), model);
  const price = own
    ? {
        input_mtok: own.input,
        output_mtok: own.output,
        cache_read_mtok: own.cache_read ?? undefined,
        cache_write_mtok: own.cache_write ?? undefined,
      }
    : publishedPrice(await (loading ??= import('@pydantic/genai-prices')), route, tier);
  known.set(name, { price });
  return price;
}

function publishedPrice({ calcPrice }: PriceList, { provider, model }: Route, tier?: string): ModelPrice | null {
  const name = model.replace(/^models\//, '');
  const priceContext = tier ? { service_tier: tier } : undefined;
  for (const place of [{ providerApiUrl: provider.base_url }, {}, { providerId: VENDORS[provider.kind] }]) {
    const price = calcPrice({}, name, { ...place, priceContext })?.model_price;
    // An empty price is that of a free model. One in other units, such as hours of audio, says nothing about tokens.
    if (price) return price.input_mtok !== undefined || Object.keys(price).length === 0 ? price : null;
  }
  return null;
}

/**
 * In nano-dollars. `hourTokens` are those of the cache writes that last an hour. The library's own arithmetic takes
 * longer than all the rest of a round's accounting.
 */
export function costOf(price: ModelPrice, counts: TokenCounts, hourTokens = 0): number {
  const { input_tokens: input, cache_read_tokens: read, cache_write_tokens: written } = counts;
  const rate = (given: number | TieredPrices | undefined = 0): number =>
    typeof given === 'number' ? given : (given.tiers.findLast(({ start }) => input > start)?.price ?? given.base);
  const writing = price.cache_write_mtok ?? price.input_mtok;
  const millionths =
    (input - read - written) * rate(price.input_mtok) +
    read * rate(price.cache_read_mtok ?? price.input_mtok) +
    (written - hourTokens) * rate(writing) +
    hourTokens * rate(price.cache_write_1h_mtok ?? writing) +
    counts.output_tokens * rate(price.output_mtok);
  return Math.round(millionths * 1000);
}
