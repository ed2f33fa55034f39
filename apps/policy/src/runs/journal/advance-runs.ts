import type { Lease } from '@toolgate/contracts';
import { column } from '../../platform/database/column';
import { Prisma, type Statements } from '../../platform/database/database';
import { NOW } from '../../platform/database/database-clock';
import { lookupId } from '../../platform/database/lookup-id';
import { PREPARED } from '../../platform/database/statement-name';
import { standsInFor } from './retries';

/** What a run is created with. */
export interface Opening {
  app: string;
  request_digest: string;
  fingerprint: string | null;
  attendant: string;
  /** In milliseconds since 1970. */
  arrived_at: number | null;
  lease_seconds: number;
}

/** What one commit does to its run. */
export interface Advance extends Lease, Partial<Opening> {
  scope: string;
  status: string;
  /** JSON text; null keeps the run's. */
  calls: string | null;
  /** Sealed; null adds none. */
  entries: string | null;
  /** The id of its tool list; null keeps the run's. */
  tools: string | null;
  /** Digests, separated by spaces. */
  answers: string;
  /** How long the run lasts from here. One that goes on running never loses time by it. */
  seconds: number;
  /** A holder whose time has run out may still record what happened, until another claims. It may start nothing. */
  starts_call: boolean;
}

const COLUMNS = {
  run_id: 'text',
  fence: 'bigint',
  scope: 'text',
  status: 'text',
  calls: 'text',
  entries: 'text',
  tools: 'text',
  answers: 'text',
  seconds: 'float8',
  starts_call: 'bool',
  app: 'text',
  request_digest: 'text',
  fingerprint: 'text',
  attendant: 'text',
  arrived_at: 'float8',
  lease_seconds: 'float8',
} as const satisfies Record<keyof Advance, string>;
const FIELDS = Object.keys(COLUMNS) as (keyof Advance)[];
const FIELD_LIST = Prisma.raw(FIELDS.join());

/**
 * Takes at most one advance of each of a tenant's runs, and gives the ids of those that were written. Left out are a run
 * whose lease has been lost or whose tool list is not stored, and a new run that a retry may have superseded.
 */
export async function advanceRuns(sql: Statements, tenant: string, advances: readonly Advance[]): Promise<Set<string>> {
  // In one order, so that two writers cannot wait on each other.
  const sorted = advances
    .map((advance) => ({ ...advance, run_id: lookupId(advance.run_id) }))
    .sort((a, b) => (a.run_id < b.run_id ? -1 : 1));
  const columns = FIELDS.map((field) =>
    column(
      COLUMNS[field],
      sorted.map((advance) => advance[field]),
    ),
  );
  const rows = await sql.$queryRaw<{ id: string }[]>`${PREPARED}
    WITH wanted AS (
      SELECT a.*, ${NOW} + make_interval(secs => seconds) AS expiry, locked.known
      FROM unnest(${Prisma.join(columns)}) a (${FIELD_LIST})
        LEFT JOIN LATERAL (SELECT true AS known FROM runs WHERE id = a.run_id FOR NO KEY UPDATE) locked ON true
      WHERE a.tools IS NULL OR (SELECT fresh_until > ${NOW} FROM tool_lists WHERE id = a.tools)
    ), opened AS (
      INSERT INTO runs (id, tenant, app, scope, request_digest, status, commits, calls, tools, fingerprint, attendant,
        attended_at, attended_until, lease_until, created_at, expires_at)
      SELECT run_id, ${tenant}, app, scope, request_digest, status, 1, COALESCE(calls, '[]'), tools, fingerprint, attendant,
        ${NOW}, until, until, COALESCE(to_timestamp(arrived_at / 1000), ${NOW}), GREATEST(expiry, until)
      FROM wanted w, LATERAL (SELECT ${NOW} + make_interval(secs => lease_seconds) AS until) lease
      WHERE known IS NULL AND app IS NOT NULL AND NOT EXISTS (
        SELECT FROM runs WHERE ${standsInFor(Prisma.sql`w.fingerprint`, Prisma.sql`w.arrived_at`)} OFFSET 0)
      RETURNING id, commits
    ), advanced AS (
      UPDATE runs r SET commits = commits + 1, status = w.status, calls = COALESCE(w.calls, r.calls),
        tools = COALESCE(w.tools, r.tools),
        expires_at = CASE WHEN w.status = 'running' THEN GREATEST(expires_at, expiry) ELSE expiry END
      FROM wanted w
      WHERE id = ANY (ARRAY(SELECT run_id FROM wanted WHERE known)) AND id = w.run_id AND r.scope = w.scope
        AND r.fence = w.fence AND r.status = 'running' AND (NOT starts_call OR lease_until > ${NOW})
      RETURNING id, commits
    ), written AS (
      SELECT id, commits, entries, answers FROM (TABLE opened UNION ALL TABLE advanced) run JOIN wanted ON run_id = id
    ), appended AS (
      INSERT INTO run_entries (run_id, seq, entries) SELECT id, commits, entries FROM written WHERE entries IS NOT NULL
    ), answered AS (
      INSERT INTO run_answers (answer, run_id) SELECT unnest(string_to_array(answers, ' ')), id FROM written
      ON CONFLICT DO NOTHING
    )
    SELECT id FROM written`;
  return new Set(rows.map(({ id }) => id));
}
