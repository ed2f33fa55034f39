import { z } from 'zod';
import { providerKindSchema, providerOptionsSchema } from '../snapshot';
import { httpUrlSchema } from './fields';

/** The name of the provider that OPENAI_API_KEY and OPENAI_BASE_URL describe. */
export const ENVIRONMENT_PROVIDER = 'openai-env';

export const providerInputSchema = z.strictObject({
  kind: providerKindSchema,
  /** Absent: the vendor's own. */
  base_url: httpUrlSchema.optional(),
  api_key: z
    .string()
    .trim()
    .max(8192)
    .regex(/^[\x20-\x7e]+$/, 'must be printable ASCII on one line, or null for none')
    .nullish(),
  models: z.array(z.string().trim().min(1).max(256)).max(1000).default(['*']),
  options: providerOptionsSchema.default({}),
});
export type ProviderInput = z.infer<typeof providerInputSchema>;

export const providerSchema = providerInputSchema.extend({
  name: z.string(),
  base_url: z.string(),
  api_key: z.string().nullable(),
});
export type Provider = z.infer<typeof providerSchema>;
