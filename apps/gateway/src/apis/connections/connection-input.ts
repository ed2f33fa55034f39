import { connectionQuerySchema, httpUrlSchema, nameSchema } from '@toolgate/contracts';
import { z } from 'zod';

const { user } = connectionQuerySchema.shape;

export const linkInputSchema = z.strictObject({
  source: nameSchema,
  user,
  /** Where the browser goes afterwards, with `confirmation` or `connection` added to the query. */
  return_url: httpUrlSchema.max(500).optional(),
});

export const confirmInputSchema = z.strictObject({ confirmation: z.string().trim().min(1).max(256), user });

export const revokeQuerySchema = z.strictObject({ user });
