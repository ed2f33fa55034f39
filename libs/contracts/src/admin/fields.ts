import { z } from 'zod';

/** Stands for a stored secret in every answer. Sent back, it means "keep what is stored". */
export const SECRET_MASK = '***';

export const nameSchema = z
  .string()
  .regex(/^(?!__proto__$)[\w-]{1,64}$/, 'must be 1 to 64 letters, digits, underscores or hyphens');

/** What people call a member, a key or a rule. */
export const titleSchema = z
  .string()
  .trim()
  .min(1, 'must not be empty')
  .max(200)
  .regex(/^\P{Cc}*$/u, 'must not hold control characters');

export const httpUrlSchema = z
  .url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' })
  .max(4096)
  .refine((url) => !url.includes('#'), 'must not have a fragment');

/** `label/tool`, with `*` as wildcard. */
export const toolPatternSchema = z
  .string()
  .max(400)
  .regex(/^(\*|[\w*-]+\/\S(.*\S)?)$/, "must be 'label/tool', with * as wildcard");

/** A model's name, with `*` as wildcard. */
export const modelNameSchema = z.string().trim().min(1).max(256);

export const expirySchema = z.iso
  .datetime({ offset: true, error: 'must be an RFC 3339 time, such as 2030-01-31T00:00:00Z' })
  .refine((time) => Date.parse(time) > 0 && Date.parse(time) < Date.UTC(10_000, 0), 'must be between 1970 and 9999')
  .nullable()
  .default(null);

/** RFC 7396: a field that is null is removed, and so takes its default. */
export const mergePatchSchema = z.record(z.string(), z.unknown(), 'must be a JSON object');
export type MergePatch = z.infer<typeof mergePatchSchema>;

export const errorBodySchema = z.object({
  error: z.object({ code: z.string(), message: z.string(), param: z.string().nullable() }),
});
export type ErrorBody = z.infer<typeof errorBodySchema>;
