import { z } from 'zod';
import { warningsField } from './warnings';

export const erasureInputSchema = z.strictObject({
  /** The whole name, exactly as the log has it. It covers every key and issuer of the tenant. */
  user: z.string().min(1, 'must not be empty'),
});
export type ErasureInput = z.infer<typeof erasureInputSchema>;

export const erasureSchema = z.object({
  /** The `name` of its entry in the log of changes. */
  id: z.string(),
  /** How many of the user's calls the log had. */
  calls: z.number(),
  ...warningsField,
});
export type Erasure = z.infer<typeof erasureSchema>;
