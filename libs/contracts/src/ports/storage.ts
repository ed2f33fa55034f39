import { z } from 'zod';
import { ToolgateError } from '../errors';
import type { Port } from './port';

/** An audit event that the database held at `time`, by its own clock in ms. One that lacks it later has gone back. */
export const historyMarkSchema = z.object({
  version: z.literal(1),
  installation: z.string(),
  tenant: z.string(),
  seq: z.int(),
  hash: z.string(),
  time: z.number(),
});
export type HistoryMark = z.infer<typeof historyMarkSchema>;

/** Each of these may be repeated. */
export const storageOperations = {
  /** Answers once the events are in the log. One that is not valid is quarantined, as on the queue. */
  appendEvents: { input: z.object({ events: z.array(z.unknown()).readonly() }), output: z.null() },
  /** `seen` is the mark of an earlier answer, by which the policy app notices that its database was restored. */
  status: {
    input: z.object({ seen: historyMarkSchema.nullable() }),
    output: z.object({ disk_full: z.boolean(), mark: historyMarkSchema.nullable() }),
  },
};
export type Storage = Port<typeof storageOperations>;

export function diskFullError(code: 'policy_unavailable' | 'audit_unavailable', cause?: unknown): ToolgateError {
  return new ToolgateError(code, 'The database cannot be written: disk full.', { cause, retryAfterSeconds: 1 });
}
