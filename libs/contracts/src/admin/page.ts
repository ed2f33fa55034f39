import { z } from 'zod';

/** Extend it with a list's filters. */
export const pageQuerySchema = z.strictObject({
  limit: z.coerce.number('must be a number from 1 to 1000').int().min(1).max(1000).default(100),
  /** Empty for the first page too. */
  cursor: z
    .string()
    .max(1000)
    .transform((cursor) => cursor || undefined)
    .optional(),
});
export type PageQuery = z.infer<typeof pageQuerySchema>;

export interface Page<T> {
  data: T[];
  next_cursor: string | null;
}

export function pageSchema<T>(item: z.ZodType<T>): z.ZodType<Page<T>> {
  return z.object({ data: z.array(item), next_cursor: z.string().nullable() });
}
