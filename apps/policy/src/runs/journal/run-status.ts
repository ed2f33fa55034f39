import type { RunStatus } from '@toolgate/contracts';
import { Prisma } from '../../platform/database/database';
import { NOW } from '../../platform/database/database-clock';

/** A row's status as callers see it: a run whose lease has run out is `interrupted`. */
export const RUN_STATUS = Prisma.sql`
  CASE WHEN status = 'running' AND lease_until <= ${NOW} THEN 'interrupted' ELSE status END`;

export function isFinished(status: RunStatus): boolean {
  return status === 'completed' || status === 'round_limit';
}
