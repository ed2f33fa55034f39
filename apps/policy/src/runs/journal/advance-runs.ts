import type { Lease } from '@toolgate/contracts';
import type { NewEntries } from '../../audit/limits/entries';
import type { ChainInsert } from '../../audit/log/chain-insert';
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

/** The part of the statement that creates runs, and the one that changes them. */
const OPEN = Prisma.sql`opened AS (
  INSERT INTO runs (id, tenant, app, scope, request_digest, status, commits, calls, tools, fingerprint, attendant,
    attended_at, attended_until, lease_until, created_at, expires_at)
  SELECT run_id, tenant, app, scope, request_digest, status, 1, COALESCE(calls, '[]'), tools, fingerprint, attendant,
    now, until, until, COALESCE(to_timestamp(arrived_at / 1000), now), GREATEST(expiry, until)
  FROM written, LATERAL (SELECT now + make_interval(secs => lease_seconds) AS until) lease
  WHERE commits IS NULL),`;
const ADVANCE = Prisma.sql`advanced AS (
  UPDATE runs r SET commits = w.commits + 1, status = w.status, calls = COALESCE(w.calls, r.calls),
    tools = COALESCE(w.tools, r.tools),
    expires_at = CASE WHEN w.status = 'running' THEN GREATEST(expires_at, expiry) ELSE expiry END
  FROM written w
  WHERE id = ANY (ARRAY(SELECT run_id FROM written WHERE commits IS NOT NULL)) AND id = w.run_id),`;
const MAY_OPEN = Prisma.sql`a.app IS NOT NULL AND NOT EXISTS (
  SELECT FROM runs WHERE ${standsInFor(Prisma.sql`a.fingerprint`, Prisma.sql`a.arrived_at`)} OFFSET 0)`;

/**
 * Takes at most one advance of each of a tenant's runs, and gives the ids of those that were written. Left out are a run
 * whose lease has been lost or whose tool list is not stored, and a new run that a retry may have superseded.
 */
export async function advanceRuns(sql: Statements, tenant: string, advances: readonly Advance[]): Promise<Set<string>> {
  const rows = await sql.$queryRaw<{ run_id: string }[]>`${PREPARED}
    WITH ${allowed(tenant, advances)}, written AS (TABLE allowed), ${writes(advances)}
    SELECT run_id FROM written`;
  return new Set(rows.map(({ run_id }) => run_id));
}

/** Writes all the advances, links and entries of limits in one statement, or else nothing, and says which. */
export async function advanceAll(
  sql: Statements,
  tenant: string,
  advances: readonly Advance[],
  links: ChainInsert,
  entries?: NewEntries,
): Promise<boolean> {
  const counted = entries?.parts();
  const [table, fit, insert] = counted
    ? [Prisma.sql`${counted.table},`, Prisma.sql`AND ${counted.fit}`, Prisma.sql`, ${counted.insert}`]
    : [Prisma.empty, Prisma.empty, Prisma.empty];
  // The count locks every run before `fits` locks the chain.
  const [{ ok }] = await sql.$queryRaw<[{ ok: boolean }]>`${PREPARED}
    WITH ${table} ${allowed(tenant, advances)}, verdict AS (
      SELECT CASE WHEN count(*) = ${advances.length}::int ${fit} THEN ${links.fits()} ELSE false END AS ok FROM allowed
    ), written AS (SELECT * FROM allowed WHERE (TABLE verdict)), ${writes(advances)}, ${links.parts()} ${insert}
    TABLE verdict`;
  return ok;
}

/** The part of the statement that locks the runs, and gives the advances that may be written. A new run has no `commits`. */
function allowed(tenant: string, advances: readonly Advance[]): Prisma.Sql {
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
  return Prisma.sql`allowed AS MATERIALIZED (
    SELECT a.*, r.commits, ${tenant}::text AS tenant, ${NOW} AS now, ${NOW} + make_interval(secs => seconds) AS expiry
    FROM unnest(${Prisma.join(columns)}) a (${FIELD_LIST})
      LEFT JOIN LATERAL (
        SELECT commits, scope, fence, status, lease_until FROM runs WHERE id = a.run_id FOR NO KEY UPDATE) r ON true
    WHERE (a.tools IS NULL OR (SELECT fresh_until > ${NOW} FROM tool_lists WHERE id = a.tools))
      AND CASE WHEN r.commits IS NULL THEN ${MAY_OPEN} ELSE r.scope = a.scope AND r.fence = a.fence
        AND r.status = 'running' AND (NOT starts_call OR lease_until > ${NOW}) END)`;
}

/** The parts that store what is in `written`. Postgres spends time on a part even if it has no row to write. */
function writes(advances: readonly Advance[]): Prisma.Sql {
  return Prisma.sql`${advances.some(({ app }) => app !== undefined) ? OPEN : Prisma.empty} ${ADVANCE} appended AS (
      INSERT INTO run_entries (run_id, seq, entries)
      SELECT run_id, COALESCE(commits, 0) + 1, entries FROM written WHERE entries IS NOT NULL
    ), answered AS (
      INSERT INTO run_answers (answer, run_id) SELECT unnest(string_to_array(answers, ' ')), run_id FROM written
      ON CONFLICT DO NOTHING)`;
}
