import { z } from 'zod';
import { tenantLimitsSchema } from '../snapshot';

const egressList = z.array(z.string().trim().max(300)).max(1000).default(['public']);

export const tenantInputSchema = z.strictObject({
  /** Accepted so that a response can be sent back as a request body. */
  name: z.string().optional(),
  egress: egressList,
  inline_egress: egressList,
  limits: tenantLimitsSchema.prefault({}),
  retention_days: z
    .int()
    .min(1, 'must be at least 1. With no value, nothing is erased')
    .max(36_500)
    .nullable()
    .default(null),
  /** Stops erasure, retention and deletion. Left out, it stays as it is, so that no hold is lifted by oversight. */
  legal_hold: z.boolean().optional(),
  record_prompts: z.boolean().default(false),
});
export type TenantInput = z.infer<typeof tenantInputSchema>;

export const tenantSchema = tenantInputSchema.required({ name: true, legal_hold: true });
export type Tenant = z.infer<typeof tenantSchema>;

export const tenantSummarySchema = z.object({
  name: z.string(),
  created_at: z.string(),
  deleted_at: z.string().nullable(),
});
export type TenantSummary = z.infer<typeof tenantSummarySchema>;
