import type { Lease } from '@toolgate/contracts';
import { column } from '../database/column';
import type { Transaction } from '../database/database';
import { PREPARED } from '../database/statement-name';
import { NOW } from './database-clock';
import { lookupId } from './lookup-id';

/** What one commit does to its run. */
export interface Advance extends Lease {
  scope: string;
  status: string;
  /** JSON text; null keeps the run's. */
  calls: string | null;
  /** Sealed; null adds none. */
  entries: string | null;
  /** How long the run lasts from here. One that goes on running never loses time by it. */
  seconds: number;
  /** A holder whose time has run out may still record what happened, until another claims. It may start nothing. */
  starts_call: boolean;
}

/** Takes at most one advance of a run, and gives the ids of the runs whose lease still held. */
export async function advanceRuns(sql: Transaction, advances: readonly Advance[]): Promise<Set<string>> {
  // In one order, so that two writers cannot wait on each other.
  const sorted = advances.toSorted((a, b) => (a.run_id < b.run_id ? -1 : 1));
  const ids = sorted.map(({ run_id }) => lookupId(run_id));
  const of = (field: keyof Advance): Advance[keyof Advance][] => sorted.map((advance) => advance[field]);
  const rows = await sql.$queryRaw<{ id: string }[]>`${PREPARED}
    WITH wanted AS (
      SELECT a.*, ${NOW} + make_interval(secs => seconds) AS expiry
      FROM unnest(${column('text', ids)}, ${column('bigint', of('fence'))}, ${column('text', of('scope'))},
        ${column('text', of('status'))}, ${column('text', of('calls'))}, ${column('text', of('entries'))},
        ${column('float8', of('seconds'))}, ${column('bool', of('starts_call'))})
        a (run_id, fence, scope, status, calls, entries, seconds, starts_call),
        LATERAL (SELECT FROM runs WHERE id = a.run_id FOR NO KEY UPDATE) locked
    ), run AS (
      UPDATE runs r SET commits = commits + 1, status = w.status, calls = COALESCE(w.calls, r.calls),
        expires_at = CASE WHEN w.status = 'running' THEN GREATEST(expires_at, expiry) ELSE expiry END
      FROM wanted w
      WHERE id = ANY (ARRAY(SELECT run_id FROM wanted)) AND id = w.run_id AND r.scope = w.scope AND r.fence = w.fence
        AND r.status = 'running' AND (NOT starts_call OR lease_until > ${NOW})
      RETURNING id, commits, entries
    ), appended AS (
      INSERT INTO run_entries (run_id, seq, entries) SELECT id, commits, entries FROM run WHERE entries IS NOT NULL
    )
    SELECT id FROM run`;
  return new Set(rows.map(({ id }) => id));
}
