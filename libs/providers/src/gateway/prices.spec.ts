import { calcPrice } from '@pydantic/genai-prices';
import { costOf, priceOf } from './prices';
import { hourTokens, tokenCounts } from './token-counts';

const route = (model: string, base_url = 'http://127.0.0.1/v1'): any => ({
  provider: { name: 'main', kind: 'openai', base_url },
  model,
});
const published = (model: string, url?: string, tier?: string) =>
  priceOf({ prices: [] } as any, route(model, url), tier);

test.each(['claude-sonnet-4-5', 'gpt-4o', 'gpt-5', 'gemini-2.5-pro', 'mistral-large'])(
  "%s costs what the price list's own arithmetic says",
  async (model) => {
    for (const input of [1000, 200_000, 200_001]) {
      const native = { dialect: 'anthropic', value: { cache_creation: { ephemeral_1h_input_tokens: 30 } } } as const;
      const usage = { inputTokens: input, cacheReadTokens: 800, cacheWriteTokens: 100, outputTokens: 123, native };
      const counts = tokenCounts(usage);
      const { reasoning_tokens, ...known } = counts;
      const expected = calcPrice({ ...known, cache_write_1h_tokens: 30 }, model)!.total_price;
      expect(costOf((await published(model))!, counts, hourTokens(usage, counts)) / 1e9).toBeCloseTo(expected, 8);
    }
  },
);

test("finds a price by the provider's host, the model's name, the kind and the service tier", async () => {
  expect(await published('openai/gpt-4o', 'https://openrouter.ai/api/v1')).toMatchObject({ input_mtok: 2.5 });
  expect(await published('models/gemini-2.5-pro')).not.toBeNull();
  expect(await published('text-embedding-3-small')).toMatchObject({ input_mtok: 0.02 });
  expect(await published('gpt-5', undefined, 'priority')).toMatchObject({ input_mtok: 2.5 });
  expect(await published('unheard-of')).toBeNull();
});

test("a tenant's price for the provider beats its general one, and a name beats a pattern", async () => {
  const price = (input: number, provider: string | null, model: string) => ({
    models: [model],
    provider,
    input,
    output: 0,
  });
  const prices = [
    price(1, null, '*'),
    price(2, null, 'gpt-4o'),
    price(3, 'other', '*'),
    price(4, 'main', 'gpt-5*'),
    price(5, null, 'gpt-5'),
  ];
  const found = await Promise.all(
    ['llama', 'gpt-4o', 'gpt-5'].map((model) => priceOf({ prices } as any, route(model), null)),
  );
  expect(found.map((each) => each?.input_mtok)).toEqual([1, 2, 4]);
});

test('a count that cannot be is brought within what can', () => {
  const native = { dialect: 'openai', value: { total_tokens: 25 } } as const;
  expect(
    Object.values(
      tokenCounts({
        inputTokens: 10,
        cacheReadTokens: 99,
        cacheWriteTokens: -1,
        outputTokens: NaN,
        reasoningTokens: 1e99,
        native,
      }),
    ),
  ).toEqual([10, 15, 10, 0, 15]);
});
