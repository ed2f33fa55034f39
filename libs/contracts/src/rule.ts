import { z } from 'zod';

export const MAX_WINDOW_SECONDS = 90 * 24 * 3600;

/** `sum` and `per` are CEL. Without `per`, the whole tenant has one total. */
const limitSchema = z.object({
  sum: z.string(),
  per: z.string().nullable(),
  window_seconds: z.number(),
  max: z.number(),
});
export type Limit = z.infer<typeof limitSchema>;

/** `count` different people must approve. With a `group`, only its members count. */
export const approversSchema = z.object({ group: z.string().nullable(), count: z.number() });
export type Approvers = z.infer<typeof approversSchema>;

export const ruleSchema = z.object({
  name: z.string(),
  /** `label/tool` patterns. */
  tools: z.array(z.string()),
  when: z.string().nullable(),
  effect: z.enum(['deny', 'approve']),
  message: z.string().nullable(),
  limit: limitSchema.nullish(),
  approvers: approversSchema.nullish(),
  mode: z.enum(['enforce', 'monitor']).nullish(),
});
export type Rule = z.infer<typeof ruleSchema>;

/** What one call adds to one total of a limit. Amounts are decimal numbers, written out in full. */
export const chargeSchema = z.object({
  /** A digest of what the rule counts. Rules that count the same thing share it, whatever their window and `max`. */
  meter: z.string(),
  /** The value of `per`, as text. */
  bucket: z.string(),
  amount: z.string(),
  window_seconds: z.number(),
  max: z.string(),
});
export type Charge = z.infer<typeof chargeSchema>;

/** Where a limit stood when a call was decided. Amounts are decimal numbers, written out in full. */
export const limitTotalSchema = z.object({
  rule: z.string(),
  /** A digest of what the rule counts. */
  meter: z.string(),
  /** The rule's expression, not its value. */
  per: z.string().nullable(),
  window_seconds: z.number(),
  max: z.string(),
  /** The sum of the window's earlier calls. */
  used: z.string(),
  amount: z.string(),
  /** `used` plus `amount`. */
  total: z.string(),
  exceeded: z.boolean(),
  /** Whether the rule is in monitor mode. */
  monitored: z.boolean(),
});
export type LimitTotal = z.infer<typeof limitTotalSchema>;
