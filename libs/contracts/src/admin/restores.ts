import { z } from 'zod';
import { memberSchema } from './members';

/** What showed that the database had gone back to an earlier state. */
export const restoreCauseSchema = z.enum(['folder_copied', 'dump_loaded', 'later_state_seen', 'declared']);
export type RestoreCause = z.infer<typeof restoreCauseSchema>;

export const restoreSchema = z.object({
  id: z.string(),
  time: z.string(),
  cause: restoreCauseSchema,
  approvals_expired: z.number(),
  runs_closed: z.number(),
  reviewed_at: z.string().nullable(),
  reviewed_by: z.string().nullable(),
  /**
   * The keys from before the restore that still work. Any of them may have been revoked or changed after the backup.
   */
  keys: z.array(z.object({ tenant: z.string(), id: z.string(), name: z.string() })),
  /** Every issuer, for the same reason. */
  issuers: z.array(z.object({ tenant: z.string(), name: z.string() })),
  members: z.array(memberSchema),
});
export type Restore = z.infer<typeof restoreSchema>;

export const latestRestoreSchema = z.object({ restore: restoreSchema.nullable() });
export type LatestRestore = z.infer<typeof latestRestoreSchema>;
