import { z } from 'zod';
import { titleSchema, toolPatternSchema } from './fields';
import { warningsField } from './warnings';

export const ruleListSchema = z
  .array(
    z.strictObject({
      name: titleSchema,
      tools: z.array(toolPatternSchema).min(1, 'must hold at least one pattern').max(1000),
      when: z.string().nullable().default(null),
      effect: z.enum(['deny', 'approve']),
      message: z.string().max(2000).nullable().default(null),
    }),
  )
  .max(1000);

export const ruleSetSchema = z.strictObject({ rules: ruleListSchema });
export type RuleSet = z.infer<typeof ruleSetSchema>;

export const savedRuleSetSchema = ruleSetSchema.extend(warningsField);

export const ruleWarningsSchema = z.object({ warnings: z.array(z.string()) });
export type RuleWarnings = z.infer<typeof ruleWarningsSchema>;
