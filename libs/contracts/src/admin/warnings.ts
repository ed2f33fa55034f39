import { z } from 'zod';

/** Ends the message of each refusal that `force` overrides. */
export const FORCE_HINT = 'To save it as it is, add ?force=true.';

/** For the routes that save the names of tools. */
export const forceQuerySchema = z.strictObject({ force: z.stringbool().default(false) });
export type ForceQuery = z.infer<typeof forceQuerySchema>;

/** In the answer to a save, when some of what was saved does nothing. In a body it is dropped, since an answer may be sent back. */
export const warningsField = { warnings: z.array(z.string()).optional() };

export interface Warned {
  warnings?: string[];
}
