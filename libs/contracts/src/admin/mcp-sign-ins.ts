import { z } from 'zod';
import { nameSchema } from './fields';
import { pageQuerySchema } from './page';

/** One user's sign-in with one MCP client. */
export const mcpSignInSchema = z.object({
  id: z.string(),
  /** The issuer's name. */
  issuer: z.string(),
  user: z.string(),
  /** What the client calls itself. */
  client_name: z.string(),
  /** The URL of its metadata document. Null for a client that registered itself. */
  client_url: z.string().nullable(),
  redirect_uri: z.string(),
  /** The path that its tokens are good for. Null stands for all of the tenant's. */
  resource: z.string().nullable(),
  created_at: z.string(),
  refreshed_at: z.string(),
  expires_at: z.string(),
});
export type McpSignIn = z.infer<typeof mcpSignInSchema>;

const user = z
  .string()
  .min(1)
  .max(512)
  .regex(/^[^\0]*$/, 'must not hold a NUL');

export const mcpSignInQuerySchema = pageQuerySchema.extend({ user: user.optional(), issuer: nameSchema.optional() });
export type McpSignInQuery = z.infer<typeof mcpSignInQuerySchema>;

export const mcpSignInUserSchema = z.strictObject({ user, issuer: nameSchema.optional() });
export type McpSignInUser = z.infer<typeof mcpSignInUserSchema>;

export const revokedSignInsSchema = z.object({ revoked: z.number() });
export type RevokedSignIns = z.infer<typeof revokedSignInsSchema>;
