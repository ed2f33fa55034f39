import { z } from 'zod';

/** Money is counted in billionths of a US dollar, so that sums are exact. */
export const NANOS_PER_USD = 1e9;

export const budgetPolicySchema = z.object({
  name: z.string(),
  /** Names with `*`. */
  keys: z.array(z.string()),
  per: z.enum(['tenant', 'key', 'user']),
  period: z.enum(['day', 'month']),
  max_tokens: z.number().nullable(),
  max_usd: z.number().nullable(),
});
export type BudgetPolicy = z.infer<typeof budgetPolicySchema>;

/** A tenant's own price, in US dollars for a million tokens. */
export const pricePolicySchema = z.object({
  name: z.string(),
  /** Names with `*`. */
  models: z.array(z.string()),
  /** Null: at any provider. */
  provider: z.string().nullable(),
  input: z.number(),
  output: z.number(),
  /** Null: as `input`. */
  cache_read: z.number().nullable(),
  cache_write: z.number().nullable(),
});
export type PricePolicy = z.infer<typeof pricePolicySchema>;
