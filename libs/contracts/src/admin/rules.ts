import { z } from 'zod';
import { MAX_WINDOW_SECONDS } from '../rule';
import { titleSchema, toolPatternSchema } from './fields';
import { warningsField } from './warnings';

const limitInputSchema = z.strictObject({
  /** YAML reads `sum: 1` as a number. */
  sum: z.preprocess((sum) => (typeof sum === 'number' ? String(sum) : (sum ?? '1')), z.string()).default('1'),
  per: z.string().nullable().default(null),
  window_seconds: z
    .int('must be a whole number of seconds')
    .min(1, 'must be at least 1')
    .max(MAX_WINDOW_SECONDS, `must be at most ${MAX_WINDOW_SECONDS} (90 days)`),
  max: z.number('must be a number').min(0, 'must not be negative').max(1e30, 'must be at most 1e30'),
});

const approversInputSchema = z.strictObject({
  group: z.string().trim().min(1, 'must not be empty').max(1000).nullable().default(null),
  count: z.int('must be a whole number').min(1, 'must be at least 1').max(20, 'must be at most 20').default(1),
});

const ruleInputSchema = z
  .strictObject({
    name: titleSchema,
    tools: z.array(toolPatternSchema).min(1, 'must hold at least one pattern').max(1000),
    when: z.string().nullable().default(null),
    effect: z.enum(['deny', 'approve']),
    message: z.string().max(2000).nullable().default(null),
    limit: limitInputSchema.nullish(),
    approvers: approversInputSchema.nullish(),
    mode: z.enum(['enforce', 'monitor']).nullish(),
  })
  .refine(({ effect, approvers }) => effect === 'approve' || !approvers, {
    path: ['approvers'],
    error: "is only for a rule whose effect is 'approve'",
  });

export const ruleListSchema = z.array(ruleInputSchema).max(1000);

export const ruleSetSchema = z.strictObject({ rules: ruleListSchema });
export type RuleSet = z.infer<typeof ruleSetSchema>;

export const savedRuleSetSchema = ruleSetSchema.extend(warningsField);

export const ruleWarningsSchema = z.object({ warnings: z.array(z.string()) });
export type RuleWarnings = z.infer<typeof ruleWarningsSchema>;
