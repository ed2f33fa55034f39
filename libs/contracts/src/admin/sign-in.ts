import { z } from 'zod';
import { isSecureUrl } from '../issuer-policy';
import { httpUrlSchema } from './fields';
import { roleGrantSchema } from './members';
import { pageQuerySchema } from './page';
import { warningsField } from './warnings';

const text = (max: number): z.ZodString => z.string().trim().min(1, 'must not be empty').max(max);

const issuerSchema = httpUrlSchema
  .refine((url) => !/[?@]/.test(url), 'must have no user-info or query')
  .refine((url) => !url.includes('/.well-known/'), 'must be the issuer itself, without /.well-known/…')
  .refine((url) => !URL.canParse(url) || isSecureUrl(url), 'must use https, except on loopback');

const groupGrantSchema = roleGrantSchema.safeExtend({ group: text(500) });
export type GroupGrant = z.infer<typeof groupGrantSchema>;

/** Everything but the secret. */
const signInSettingsSchema = z.strictObject({
  issuer: issuerSchema,
  client_id: text(500),
  /** A claim's name, or a dotted path such as `realm_access.roles`. */
  groups_claim: text(200).default('groups'),
  grants: z.array(groupGrantSchema).max(1000).default([]),
  /** Null: `openid`, and those of `profile`, `email` and `groups` that the provider lists. */
  scope: text(1000)
    .refine((scope) => scope.split(' ').includes('openid'), 'must include openid')
    .nullable()
    .default(null),
  /** Where the provider's endpoints may be, besides the issuer's own host and port. */
  egress: z.array(z.string().trim().max(300)).max(100).default(['public']),
  session_seconds: z
    .int()
    .min(1)
    .max(30 * 24 * 3600)
    .default(8 * 3600),
});
export type SignInSettings = z.infer<typeof signInSettingsSchema>;

export const signInInputSchema = signInSettingsSchema.extend({
  client_secret: z.string().min(1, 'must not be empty').max(4096).nullable().optional(),
  /** Dropped, as `warnings` is, since an answer may be sent back. */
  redirect_uri: z.string().optional(),
  ...warningsField,
});
export type SignInInput = z.infer<typeof signInInputSchema>;

export const signInSchema = signInSettingsSchema.extend({
  client_secret: z.string().nullable(),
  /** To register with the provider. */
  redirect_uri: z.string(),
  ...warningsField,
});
export type SignIn = z.infer<typeof signInSchema>;

export const memberSessionSchema = z.object({
  id: z.string(),
  /** The same for each sign-in of one person at one issuer. */
  member_id: z.string(),
  name: z.string(),
  /** The provider's `sub`. */
  subject: z.string(),
  groups: z.array(z.string()),
  grants: z.array(roleGrantSchema),
  created_at: z.string(),
  expires_at: z.string(),
});
export type MemberSession = z.infer<typeof memberSessionSchema>;

export const memberSessionQuerySchema = pageQuerySchema.extend({ member_id: z.string().optional() });
export type MemberSessionQuery = z.infer<typeof memberSessionQuerySchema>;

/** What the console asks before it has a member. */
export const signInStatusSchema = z.object({
  /** Null while single sign-on is not set up. */
  login_url: z.string().nullable(),
  redirect_uri: z.string(),
  /** Whether the request's cookie is that of a live session. */
  signed_in: z.boolean(),
});
export type SignInStatus = z.infer<typeof signInStatusSchema>;
