import { z } from 'zod';
import { nameSchema } from './fields';
import { issuerInputSchema } from './issuers';
import { providerInputSchema } from './providers';
import { ruleTestListSchema } from './rule-tests';
import { ruleListSchema } from './rules';
import { sinkInputSchema } from './sinks';
import { slackChannelInputSchema } from './slack-channels';
import { sourceInputSchema } from './sources';
import { budgetInputSchema, priceInputSchema } from './spending';
import { tenantInputSchema } from './tenants';
import { warningsField } from './warnings';
import { webhookInputSchema } from './webhooks';

const MAX_ENTRIES = 1000;

const section = <T>(entry: z.ZodType<T>): z.ZodOptional<z.ZodType<Record<string, T>>> =>
  z
    .record(nameSchema, entry, {
      error: (issue) => (issue.code === 'invalid_type' ? 'must map names to settings; {} for none' : undefined),
    })
    .refine((entries) => Object.keys(entries).length <= MAX_ENTRIES, `must hold at most ${MAX_ENTRIES} entries`)
    .optional();

/** A section that is given is made to match, so what it omits is deleted. A section that is left out is left alone. */
export const configDocumentSchema = z.strictObject({
  version: z.literal(1, 'must be 1').default(1),
  providers: section(providerInputSchema),
  sources: section(sourceInputSchema),
  issuers: section(issuerInputSchema),
  rules: ruleListSchema.optional(),
  budgets: section(budgetInputSchema),
  prices: section(priceInputSchema),
  webhooks: section(webhookInputSchema),
  sinks: section(sinkInputSchema),
  /** Only an admin may change these. */
  slack_channels: section(slackChannelInputSchema),
  /** For `toolgate test`. They are neither run nor stored here. */
  tests: ruleTestListSchema.optional(),
  /** The tenant's own settings, for when it does not exist yet. */
  create_with: tenantInputSchema.omit({ name: true }).optional(),
});
export type ConfigDocument = z.infer<typeof configDocumentSchema>;

export const configDiffSchema = z.object({
  dry_run: z.boolean(),
  changes: z.array(
    z.object({
      action: z.enum(['create', 'update', 'delete']),
      kind: z.enum([
        'tenant',
        'provider',
        'source',
        'issuer',
        'rules',
        'budget',
        'price',
        'webhook',
        'sink',
        'slack_channel',
      ]),
      name: z.string(),
      before: z.record(z.string(), z.unknown()).nullable(),
      /** Its `replaced` names the encrypted fields that changed, since masks hide that. */
      after: z.record(z.string(), z.unknown()).nullable(),
    }),
  ),
  ...warningsField,
});
export type ConfigDiff = z.infer<typeof configDiffSchema>;
