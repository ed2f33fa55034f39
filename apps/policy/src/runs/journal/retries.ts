import { Inject, Injectable } from '@nestjs/common';
import type { RunScope } from '@toolgate/contracts';
import { BUSY_GATHER_MS, GroupCommit } from '@toolgate/group-commit';
import { SETTINGS } from '@toolgate/server';
import { column } from '../../platform/database/column';
import { Database, Prisma, type Statements } from '../../platform/database/database';
import { inSeconds, NOW, STATEMENT_START } from '../../platform/database/database-clock';
import { isOutage } from '../../platform/database/is-outage';
import { lookupId } from '../../platform/database/lookup-id';
import { lockCalls } from '../../platform/database/lock-calls';
import { PREPARED } from '../../platform/database/statement-name';
import { NoticeBus } from '../../platform/notice-bus';
import { KeyedHash } from '../../platform/secrets/keyed-hash';
import type { Settings } from '../../platform/settings';
import type { Input, Output } from '../run-operation';
import { appDigest, scopeDigest } from '../scope-digest';
import type { Advance } from './advance-runs';

/** Of the runs that a request might continue, how many are looked at, newest first. */
const MAX_CANDIDATES = 1000;
const MAX_LOOK_UPS = 500;

/** A run that a retry may still continue. Its 30 minutes count from the last news of its client. */
const CONTINUABLE = Prisma.sql`status <> 'withdrawn' AND expires_at > ${STATEMENT_START}
  AND attended_at > ${STATEMENT_START} - interval '30 minutes'`;

/**
 * Marks an attendant that has been handed a run and has not reported on it yet. The order may have been held up until
 * long after its request failed, so until a report comes, nobody takes its client for connected.
 */
const UNCONFIRMED = '?';

const NOW_MS = Prisma.sql`(extract(epoch FROM ${NOW}) * 1000)::float8`;

interface Candidate {
  id: string;
  attendant: string;
  /** Whether its client has left, or its gateway has gone silent. If not, its gateway has to be asked. */
  abandoned: boolean;
}

/** Those of some fingerprints that have a run with no reply yet, and when that was. */
interface Unanswered {
  now: number;
  fingerprints: string[];
}

/** Tells a client's retry from a new request that is identical, by what became of the earlier request's reply. */
@Injectable()
export class Retries {
  /** Nearly every request is unlike any other, so a tenant's requests share the statement that finds that out. */
  private readonly lookUps = new GroupCommit<string, Unanswered>({
    write: (fingerprints) => this.unanswered(fingerprints),
    sizeOf: () => 1,
    maxSize: MAX_LOOK_UPS,
    gatherMs: BUSY_GATHER_MS,
    isOutage,
  });

  constructor(
    private readonly database: Database,
    private readonly keyedHash: KeyedHash,
    private readonly notices: NoticeBus,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  /** The stored form of a request's fingerprint. Call it outside any transaction. */
  fingerprint(scope: RunScope, given: string): Promise<string> {
    return this.keyedHash.of(scopeDigest(scope, given));
  }

  async adopt(input: Input<'adopt'>): Promise<Output<'adopt'>> {
    const fingerprint = await this.fingerprint(input.scope, input.fingerprint);
    if (input.retry) {
      const run_id = await this.database.$transaction((tx) => this.adoptForRetry(tx, input, fingerprint));
      return { state: 'adopted', run_id };
    }
    const unanswered = await this.lookUps.add(fingerprint, input.scope.tenant);
    if (!unanswered.fingerprints.includes(fingerprint)) return { state: 'none', now: unanswered.now };
    for (;;) {
      const { now, candidates } = await this.candidates(this.database.direct, input, fingerprint);
      const [newest] = candidates;
      if (!newest) return { state: 'none', now };
      if (!newest.abandoned) {
        const since = input.since ?? now;
        const run_ids = candidates.flatMap(({ id, abandoned }) => (abandoned ? [] : id));
        this.notices.publish({ type: 'clients_wanted', run_ids, asked_at: now });
        return { state: 'undecided', since };
      }
      if (await this.attend(this.database, newest.id, input, newest.attendant)) {
        return { state: 'adopted', run_id: newest.id };
      }
    }
  }

  /** Makes a request responsible for the run's reply. With `previous`, only if no other request has come first. */
  async attend(
    sql: Statements,
    runId: string,
    { attendant, lease_ms }: { attendant: string; lease_ms: number },
    previous?: string,
  ): Promise<boolean> {
    const taken = await sql.$executeRaw`
      UPDATE runs SET attendant = ${UNCONFIRMED + attendant}, attended_at = ${NOW},
        attended_until = ${inSeconds(lease_ms / 1000)}, delivered = false
      WHERE id = ${runId} AND fingerprint IS NOT NULL AND ltrim(attendant, ${UNCONFIRMED}) <> ${attendant}
        ${previous === undefined ? Prisma.empty : Prisma.sql`AND attendant = ${previous} AND NOT delivered`}`;
    return taken > 0;
  }

  async reportClients({ as_of, lease_ms, clients }: Input<'reportClients'>): Promise<Output<'reportClients'>> {
    // Locked in the order that commits use, so that neither waits on the other.
    const sorted = clients.toSorted((a, b) => (a.run_id < b.run_id ? -1 : 1));
    const [ids, attendants, states] = [
      sorted.map(({ run_id }) => lookupId(run_id)),
      sorted.map(({ attendant }) => attendant),
      sorted.map(({ state }) => state),
    ].map((values) => column('text', values));
    const [answer] = await this.database.direct.$queryRaw<[{ now: number }]>`${PREPARED}
      WITH reported AS (
        SELECT c.* FROM unnest(${ids}, ${attendants}, ${states}) c (run_id, attendant, state),
          LATERAL (SELECT FROM runs WHERE id = c.run_id FOR NO KEY UPDATE) locked
      ), changed AS (
        UPDATE runs r SET attendant = c.attendant, delivered = state = 'answered',
          attended_at = CASE WHEN state = 'waiting'
            THEN GREATEST(attended_at, to_timestamp(${as_of}::float8 / 1000)) ELSE ${NOW} END,
          attended_until = CASE WHEN state = 'waiting' THEN ${inSeconds(lease_ms / 1000)} END
        FROM reported c
        WHERE id = ANY (ARRAY(SELECT run_id FROM reported)) AND id = c.run_id
          AND ltrim(r.attendant, ${UNCONFIRMED}) = c.attendant AND (state <> 'waiting' OR attended_until IS NOT NULL))
      SELECT ${NOW_MS} AS now`;
    return answer;
  }

  /**
   * Refuses to open a run if a retry that arrived after its request has one. Each such run displaces one request. The
   * refused run is stored empty, so that a second copy of its commit is refused too.
   */
  async supersede(tx: Statements, advance: Advance): Promise<boolean> {
    const { run_id, fingerprint, arrived_at, request_digest } = advance;
    const standsIn = standsInFor(Prisma.sql`${fingerprint}`, Prisma.sql`${arrived_at}::float8`);
    const displaced = await tx.$executeRaw`
      WITH retry AS (
        UPDATE runs SET stands_in = false
        WHERE NOT EXISTS (SELECT FROM runs WHERE id = ${run_id}) AND id = (SELECT id FROM runs WHERE ${standsIn} LIMIT 1)
        RETURNING tenant, app, scope, expires_at)
      INSERT INTO runs (id, tenant, app, scope, request_digest, status, lease_until, expires_at)
      SELECT ${run_id}, tenant, app, scope, ${request_digest}, 'interrupted', ${NOW}, expires_at FROM retry`;
    return displaced > 0;
  }

  /** A declared retry continues a run whose reply was lost, or else the newest, whatever became of its reply. */
  private async adoptForRetry(tx: Statements, input: Input<'adopt'>, fingerprint: string): Promise<string> {
    const { scope, run_id, request_digest, attendant, lease_ms } = input;
    // Whichever of a retry and the attempt that it repeats comes second sees the other's run.
    await lockCalls(tx, scope.tenant);
    const { candidates } = await this.candidates(tx, input, fingerprint);
    for (const { id, abandoned, attendant: previous } of candidates) {
      if (abandoned && (await this.attend(tx, id, input, previous))) return id;
    }
    const [newest] = await tx.$queryRaw<{ id: string }[]>`
      SELECT id FROM unnest(ARRAY[true, false]) answered, LATERAL (
        SELECT id, created_at FROM runs WHERE fingerprint = ${fingerprint} AND delivered = answered AND ${CONTINUABLE}
        ORDER BY created_at DESC LIMIT 1) run
      ORDER BY created_at DESC LIMIT 1`;
    if (newest) return newest.id;

    await tx.$executeRaw`
      INSERT INTO runs (id, tenant, app, scope, request_digest, status, lease_until, created_at, expires_at,
        fingerprint, attendant, attended_at, attended_until, stands_in)
      VALUES (${run_id}, ${scope.tenant}, ${appDigest(scope)}, ${scopeDigest(scope)}, ${request_digest}, 'interrupted',
        ${NOW}, ${NOW}, ${inSeconds(this.settings.TOOLGATE_JOURNAL_TTL_SECONDS)},
        ${fingerprint}, ${UNCONFIRMED + attendant}, ${NOW}, ${inSeconds(lease_ms / 1000)}, true)`;
    return run_id;
  }

  private async unanswered(fingerprints: readonly string[]): Promise<Unanswered> {
    const [found] = await this.database.direct.$queryRaw<[Unanswered]>`${PREPARED}
      SELECT ${NOW_MS} AS now, ARRAY(SELECT wanted FROM unnest(${column('text', fingerprints)}) wanted
        WHERE EXISTS (SELECT FROM runs WHERE fingerprint = wanted AND NOT delivered OFFSET 0)) AS fingerprints`;
    return found;
  }

  /** Runs with no reply yet, less those whose client is known to have been connected after the request arrived. */
  private async candidates(
    sql: Statements,
    { attendant, left, since }: Input<'adopt'>,
    fingerprint: string,
  ): Promise<{ now: number; candidates: Candidate[] }> {
    const gateway = attendant.slice(0, attendant.indexOf('.') + 1);
    const arrival = Prisma.sql`COALESCE(to_timestamp(${since}::float8 / 1000), 'infinity')`;
    const [found] = await sql.$queryRaw<[{ now: number; candidates: Candidate[] }]>`${PREPARED}
      SELECT ${NOW_MS} AS now, COALESCE(json_agg(candidate), '[]') AS candidates FROM (
        SELECT id, attendant, abandoned
        FROM runs, LATERAL (SELECT attended_until IS NULL OR attended_until <= ${STATEMENT_START}
          OR ltrim(attendant, ${UNCONFIRMED}) = ANY (${column('text', left)}::text[]) AS abandoned) a
        WHERE fingerprint = ${fingerprint} AND NOT delivered AND ${CONTINUABLE}
          AND (abandoned OR starts_with(attendant, ${UNCONFIRMED})
            OR (NOT starts_with(attendant, ${gateway}) AND attended_at < ${arrival}))
        ORDER BY created_at DESC LIMIT ${MAX_CANDIDATES}) candidate`;
    return found;
  }
}

/** The condition on `runs` for one that was made for a retry of the request which arrived at this time. */
export function standsInFor(fingerprint: Prisma.Sql, arrivedAtMs: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`runs.fingerprint = ${fingerprint} AND delivered IN (true, false) AND stands_in
    AND created_at >= to_timestamp(${arrivedAtMs} / 1000)`;
}
