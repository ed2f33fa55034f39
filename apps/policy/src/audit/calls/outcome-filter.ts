import type { Outcome, OutcomeFilter } from '@toolgate/contracts';
import { Prisma } from '../../platform/database/database';

/** The outcomes that the calls which the filter finds may have. */
export function outcomesOf(filter: OutcomeFilter): Outcome[] {
  if (filter === 'failure') return ['tool_error', 'failed', 'unknown'];
  return [filter === 'running' || filter === 'lost' ? 'unknown' : filter];
}

/** The condition that a row of `audit_calls` is running now. */
export function isRunning(): Prisma.Sql {
  return Prisma.sql`coalesce(answer_due > ${Date.now()}::bigint, false)`;
}

/** What the filter asks of a row besides its outcome. */
export function runningConditions(filter: OutcomeFilter | undefined): Prisma.Sql[] {
  if (filter === 'running') return [isRunning()];
  return filter === 'lost' || filter === 'failure' ? [Prisma.sql`NOT ${isRunning()}`] : [];
}
