import { z } from 'zod';
import { tokenCountsSchema } from '../ports/spending';
import { budgetPolicySchema } from '../spending-policy';
import { modelNameSchema, nameSchema, titleSchema } from './fields';

const { per, period } = budgetPolicySchema.shape;

export const budgetInputSchema = z
  .strictObject({
    keys: z.array(titleSchema).min(1, 'must name a key, or hold * for all').max(1000).default(['*']),
    per: per.default('tenant'),
    period: period.default('month'),
    max_tokens: z.int().min(0).nullable().default(null),
    max_usd: z.number().min(0).max(1e9).nullable().default(null),
  })
  .refine((budget) => budget.max_tokens !== null || budget.max_usd !== null, {
    path: ['max_usd'],
    error: 'is required unless there is a limit in tokens',
  });
export type BudgetInput = z.infer<typeof budgetInputSchema>;

export const budgetSchema = budgetInputSchema.safeExtend({ name: z.string() });

/** US dollars for a million tokens. */
const rate = z.number().min(0).max(1e6);

export const priceInputSchema = z.strictObject({
  models: z.array(modelNameSchema).min(1, 'must name a model').max(1000),
  provider: nameSchema.nullable().default(null),
  input: rate,
  output: rate,
  cache_read: rate.nullable().default(null),
  cache_write: rate.nullable().default(null),
});
export type PriceInput = z.infer<typeof priceInputSchema>;

export const priceSchema = priceInputSchema.extend({ name: z.string() });

export const USAGE_GROUPS = ['day', 'key', 'user', 'provider', 'model'] as const;
export type UsageGroup = (typeof USAGE_GROUPS)[number];

/** The most rows of one answer. */
export const MAX_USAGE_ROWS = 100_000;

/** A day in UTC. A time stands for its day. */
const day = z
  .union(
    [z.iso.date(), z.iso.datetime({ offset: true })],
    'must be a day such as 2026-01-31, or a time such as 2026-01-31T09:00:00Z (in a URL, write + as %2B)',
  )
  .transform((given) => new Date(given).toISOString().slice(0, 10))
  .refine((given) => /^(?!0000)\d{4}-/.test(given), 'must be in the years 1 to 9999')
  .optional();

export const usageQuerySchema = z.strictObject({
  group_by: z
    .string()
    .transform((list) => [...new Set(list.split(',').map((group) => group.trim()))])
    .pipe(z.array(z.enum(USAGE_GROUPS, `must be one of ${USAGE_GROUPS.join(', ')}`)))
    .optional(),
  /** Both ends count. */
  from: day,
  to: day,
  key: z.string().optional(),
  user: z.string().optional(),
  provider: z.string().optional(),
  model: z.string().optional(),
  /** Only the first rows. */
  limit: z.coerce.number().int().min(1).max(MAX_USAGE_ROWS).optional(),
  format: z.enum(['json', 'csv']).default('json'),
});
export type UsageQuery = z.infer<typeof usageQuerySchema>;

const group = z.string().nullable().optional();

/** It has a field for each of its groups. With a single group, `key` holds that group's value too. */
const usageRowSchema = z.object({
  day: group,
  key: group,
  user: group,
  provider: group,
  model: group,
  /** Requests to providers: one for each round. */
  requests: z.number(),
  ...tokenCountsSchema.shape,
  cost_usd: z.number(),
  /** Those whose tokens are the gateway's estimate, and those that add nothing to `cost_usd` for want of a price. */
  estimated_requests: z.number(),
  unpriced_requests: z.number(),
});
export type UsageRow = z.infer<typeof usageRowSchema>;

export const usageSchema = z.object({ data: z.array(usageRowSchema) });

const runRoundSchema = z.object({
  time: z.string(),
  provider: z.string(),
  model: z.string(),
  fallback: z.boolean(),
  ...tokenCountsSchema.shape,
  cost_usd: z.number().nullable(),
  estimated: z.boolean(),
});
export type RunRound = z.infer<typeof runRoundSchema>;

export const runUsageSchema = z.object({ data: z.array(runRoundSchema) });

export const budgetSpendingSchema = z.object({
  from: z.string(),
  resets_at: z.string(),
  /** Those who have spent most. `key` and `user` are null unless the budget is `per` that. */
  data: z.array(
    z.object({
      key: z.string().nullable(),
      user: z.string().nullable(),
      tokens: z.number(),
      cost_usd: z.number(),
      /** Of the limit that is nearer. */
      percent: z.number(),
    }),
  ),
});
export type BudgetSpending = z.infer<typeof budgetSpendingSchema>;
