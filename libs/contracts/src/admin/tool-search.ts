import { z } from 'zod';

export const toolQuerySchema = z.strictObject({
  query: z.string('must be a few words for what the tool does').trim().min(1, 'must not be empty').max(2000),
  limit: z.coerce.number('must be a number from 1 to 100').int().min(1).max(100).default(10),
});
export type ToolQuery = z.infer<typeof toolQuerySchema>;

const foundToolSchema = z.object({
  source: z.string(),
  /** The server's own. */
  name: z.string(),
  description: z.string(),
  /** Its source's `defer_loading`. */
  defer_loading: z.boolean(),
});
export type FoundTool = z.infer<typeof foundToolSchema>;

export const foundToolsSchema = z.object({
  /** Best first. */
  data: z.array(foundToolSchema),
  /** One for each source that could not be listed. */
  warnings: z.array(z.string()),
});
export type FoundTools = z.infer<typeof foundToolsSchema>;
