import { z } from 'zod';
import { providerKindSchema, providerOptionsSchema } from '../snapshot';
import { httpUrlSchema, modelNameSchema, nameSchema } from './fields';

/** The name of the provider that OPENAI_API_KEY and OPENAI_BASE_URL describe. */
export const ENVIRONMENT_PROVIDER = 'openai-env';

const fallbackSchema = z.strictObject({
  provider: nameSchema,
  /** Absent: the one that was asked for. */
  model: modelNameSchema.refine((name) => !name.includes('*'), 'must name one model, with no *').nullish(),
});

export const providerInputSchema = z.strictObject({
  kind: providerKindSchema,
  /** Absent: the vendor's own. */
  base_url: httpUrlSchema.optional(),
  api_key: z
    .string()
    .trim()
    .max(8192)
    .regex(/^[\x20-\x7e]+$/, 'must be printable ASCII on one line')
    .nullish(),
  models: z.array(modelNameSchema).max(1000).default(['*']),
  fallbacks: z.array(fallbackSchema).max(10).default([]),
  options: providerOptionsSchema.default({}),
});
export type ProviderInput = z.infer<typeof providerInputSchema>;

export const providerSchema = providerInputSchema.extend({
  name: z.string(),
  base_url: z.string(),
  api_key: z.string().nullable(),
});
export type Provider = z.infer<typeof providerSchema>;

export const tenantModelsSchema = z.object({
  /** Those that suit a first request come first. */
  data: z.array(z.object({ id: z.string(), provider: z.string() })),
  /** One for each provider that could not be asked. */
  warnings: z.array(z.string()),
});
export type TenantModels = z.infer<typeof tenantModelsSchema>;
