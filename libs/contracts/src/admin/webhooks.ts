import { z } from 'zod';
import { httpUrlSchema } from './fields';

const webhookEventSchema = z.enum([
  'approval.requested',
  'approval.decided',
  'tool.changed',
  'budget.warning',
  'budget.exceeded',
]);
export type WebhookEvent = z.infer<typeof webhookEventSchema>;

export const webhookInputSchema = z.strictObject({
  url: httpUrlSchema,
  /** A Standard Webhooks secret, or plain text. Required for a new webhook or a new URL. */
  secret: z.string().trim().min(1, 'must not be empty').max(1024).optional(),
  events: z
    .array(webhookEventSchema)
    .max(100)
    .default([...webhookEventSchema.options]),
  /** While false, it is sent nothing and owed nothing. A receiver's 410 sets it to false. */
  enabled: z.boolean().default(true),
});
export type WebhookInput = z.infer<typeof webhookInputSchema>;

export const webhookSchema = webhookInputSchema.extend({ name: z.string(), url: z.string(), secret: z.string() });
export type Webhook = z.infer<typeof webhookSchema>;
