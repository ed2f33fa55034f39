import { z } from 'zod';
import { nameSchema } from './fields';
import { pageQuerySchema, pageSchema } from './page';

/** A user's own OAuth grant to a source. */
export const connectionSchema = z.object({
  id: z.string(),
  source: z.string(),
  /** A member's name, if `member_id` is set. */
  user: z.string(),
  user_verified: z.boolean(),
  /** One of these is set: the name of the issuer that verified the user, or of the key that asserts them, or the id of the member. */
  issuer: z.string().nullable(),
  key: z.string().nullable(),
  member_id: z.string().nullable(),
  status: z.enum(['connected', 'expired']),
  scope: z.string().nullable(),
  /** What the source has since asked for. Connecting again requests it. */
  missing_scope: z.string().nullable(),
  created_at: z.string(),
});
export type UserConnection = z.infer<typeof connectionSchema>;

export const connectionPageSchema = pageSchema(connectionSchema);

export const connectionQuerySchema = pageQuerySchema.extend({
  source: nameSchema.optional(),
  user: z.string().min(1).max(512).optional(),
});
export type ConnectionQuery = z.infer<typeof connectionQuerySchema>;
