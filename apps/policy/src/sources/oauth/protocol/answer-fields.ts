import { z } from 'zod';

// Fields of an authorization server's answers. One that is null, empty or of another type counts as absent, since
// servers write each of those for "none".

export const text = z.string().trim().min(1).optional().catch(undefined);

export const flag = z.union([z.boolean(), z.stringbool()]).optional().catch(undefined);

export const seconds = z
  .union([z.number(), z.string().transform(Number)])
  .pipe(z.number().positive())
  .optional()
  .catch(undefined);

/** A list of words, which may come as one string. */
export const words = z
  .union([z.string().transform((list) => list.split(/\s+/)), z.array(z.unknown())])
  .transform((list: unknown[]) => list.filter((word): word is string => typeof word === 'string' && word !== ''))
  .refine((list) => list.length > 0)
  .optional()
  .catch(undefined);

/** The body as a JSON object, whatever its content type says. Null if it is anything else. */
export function jsonObjectIn(body: string): Record<string, unknown> | null {
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(body));
  } catch {
    return null;
  }
}
