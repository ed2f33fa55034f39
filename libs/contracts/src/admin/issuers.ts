import { z } from 'zod';
import { httpUrlSchema } from './fields';
import { keyInputSchema } from './keys';

/** The issuer is public, in every token, and nothing that is stored in the clear may hold a credential. */
const publicUrl = httpUrlSchema.refine(
  (url) => !/^[^/]*\/\/[^/?]*@/.test(url),
  'must not hold a user name or a password',
);

const text = (max: number): z.ZodString =>
  z
    .string()
    .trim()
    .min(1, 'must not be empty')
    .max(max)
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'must not hold control characters');

export const issuerInputSchema = z.strictObject({
  /** Exactly as tokens have it in `iss`. */
  issuer: publicUrl.refine((url) => !url.includes('?'), 'must not have a query'),
  audience: text(1024),
  /** Null: found by OpenID discovery. */
  jwks_url: publicUrl.nullable().default(null),
  user_claim: text(256).default('sub'),
  groups_claim: text(256).default('groups'),
  tools: keyInputSchema.shape.tools,
  models: keyInputSchema.shape.models,
  attach: keyInputSchema.shape.attach,
  /** Toolgate's own client at the issuer, with which it signs users in. */
  client_id: text(1024).nullable().default(null),
  client_secret: text(8192).nullish(),
});
export type IssuerInput = z.infer<typeof issuerInputSchema>;

export const issuerSchema = issuerInputSchema.extend({
  name: z.string(),
  jwks_url: z.string().nullable(),
  client_secret: z.string().nullable(),
});
export type Issuer = z.infer<typeof issuerSchema>;
