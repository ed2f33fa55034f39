import { z } from 'zod';
import { callFilterSchema } from './calls';

export const exportQuerySchema = callFilterSchema.extend({
  format: z.enum(['jsonl', 'csv']).default('jsonl'),
  /** Only events with a higher `seq`. */
  after: z
    .string()
    .regex(/^\d{1,15}$/, "must be an event's seq, or 0")
    .optional(),
});
export type ExportQuery = z.infer<typeof exportQuerySchema>;
