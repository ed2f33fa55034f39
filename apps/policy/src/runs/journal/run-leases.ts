import { Inject, Injectable } from '@nestjs/common';
import type { Lease, RunScope, RunStatus } from '@toolgate/contracts';
import { BUSY_GATHER_MS, GroupCommit } from '@toolgate/group-commit';
import { SETTINGS } from '@toolgate/server';
import { column } from '../../platform/database/column';
import { Database, Prisma } from '../../platform/database/database';
import { inSeconds, NOW } from '../../platform/database/database-clock';
import { isOutage } from '../../platform/database/is-outage';
import { lookupId } from '../../platform/database/lookup-id';
import { PREPARED } from '../../platform/database/statement-name';
import type { Settings } from '../../platform/settings';
import type { Input, Output } from '../run-operation';
import { appDigest, scopeDigest } from '../scope-digest';
import { Journals } from './journals';
import { Retries } from './retries';
import { isFinished, RUN_STATUS } from './run-status';
import { ToolLists } from './tool-lists';

/** A claim starts over when another replica changes the run between two of its statements. */
const MAX_TRIES = 4;
/** In one statement, whose time grows with the square of their number. */
const MAX_RENEWALS = 100;

const IS_EMPTY = Prisma.sql`NOT EXISTS (SELECT FROM run_entries WHERE run_id = runs.id)`;

interface Found {
  id: string;
  status: RunStatus;
  request_digest: string;
  expired: boolean;
  /** Whether its journal has no entry, as after a request that failed before its first call. */
  empty: boolean;
}

/** Decides which gateway may write a run. Every change is one conditional statement, so none needs a transaction. */
@Injectable()
export class RunLeases {
  /** A tenant's renewals share a statement. */
  private readonly renewals = new GroupCommit<Input<'renew'>, Set<string>>({
    write: (renewals) => this.extend(renewals),
    sizeOf: () => 1,
    maxSize: MAX_RENEWALS,
    gatherMs: BUSY_GATHER_MS,
    isOutage,
  });

  constructor(
    private readonly database: Database,
    private readonly journals: Journals,
    private readonly toolLists: ToolLists,
    private readonly retries: Retries,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  async claim(input: Input<'claim'>): Promise<Output<'claim'>> {
    const { scope, idempotency_key } = input;
    const idempotency = idempotency_key === null ? null : scopeDigest(scope, idempotency_key);
    let run_id = input.run_id;
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      if (idempotency !== null && (await this.create(input, idempotency))) {
        return { state: 'claimed', lease: { run_id: input.run_id, fence: 1 }, entries: [], tools: null };
      }
      const run = await this.find(input, idempotency);
      if (!run || run.expired) {
        if (idempotency === null) return { state: 'missing', run_id };
        await this.database.$executeRaw`DELETE FROM runs WHERE idempotency = ${idempotency} AND expires_at <= ${NOW}`;
        continue;
      }

      run_id = run.id;
      const keyIsFree = idempotency !== null && run.status === 'interrupted' && run.empty;
      const request_digest = input.request_digest ?? run.request_digest;
      if (run.request_digest !== request_digest && !keyIsFree) return { state: 'conflict', run_id };
      if (run.status === 'withdrawn' || run.status === 'unknown') return { state: run.status, run_id };
      if (run.status === 'running') break;
      if (isFinished(run.status)) {
        const journal = await this.handOver(run_id, input);
        // An empty journal means that the run has just been swept, so start over.
        if (journal.entries.length > 0) return { state: 'finished', run_id, ...journal };
        continue;
      }
      const lease = await this.takeOver(run_id, { ...input, request_digest });
      // Read after the fence is raised, when no earlier holder can add to it.
      if (lease) return { state: 'claimed', lease, ...(await this.handOver(run_id, input)) };
    }
    return { state: 'busy', run_id };
  }

  async renew(input: Input<'renew'>): Promise<Output<'renew'>> {
    const { scope, lease } = input;
    const renewed = await this.renewals.add(input, scope.tenant);
    if (renewed.has(`${scopeDigest(scope)} ${lease.run_id} ${lease.fence}`)) return { state: 'renewed' };
    return { state: (await this.statusAndFence(scope, lease))?.status === 'withdrawn' ? 'withdrawn' : 'fenced' };
  }

  /** The state of a lease's run, which tells why the lease was refused. */
  statusAndFence(scope: RunScope, { run_id }: Lease): Promise<{ status: string; fence: number } | null> {
    const where = { id: lookupId(run_id), scope: scopeDigest(scope) };
    return this.database.run.findUnique({ where, select: { status: true, fence: true } });
  }

  /** Renews each lease that was not released or taken over and has not run out, and gives its scope, run and fence. */
  private async extend(renewals: readonly Input<'renew'>[]): Promise<Set<string>> {
    // In the order in which commits lock runs, so that neither can wait on the other.
    const sorted = renewals.toSorted((a, b) => (a.lease.run_id < b.lease.run_id ? -1 : 1));
    const columns = [
      column(
        'text',
        sorted.map(({ lease }) => lookupId(lease.run_id)),
      ),
      column(
        'text',
        sorted.map(({ scope }) => scopeDigest(scope)),
      ),
      column(
        'bigint',
        sorted.map(({ lease }) => lease.fence),
      ),
      column(
        'float8',
        sorted.map(({ lease_ms }) => lease_ms / 1000),
      ),
    ];
    const rows = await this.database.direct.$queryRaw<{ held: string }[]>`${PREPARED}
      WITH wanted AS (
        SELECT w.* FROM unnest(${Prisma.join(columns)}) w (run_id, scope, fence, seconds),
          LATERAL (SELECT FROM runs WHERE id = w.run_id FOR NO KEY UPDATE) locked)
      UPDATE runs r SET lease_until = ${NOW} + make_interval(secs => seconds),
        expires_at = ${this.expiry(0)} + make_interval(secs => seconds)
      FROM wanted w
      WHERE id = ANY (ARRAY(SELECT run_id FROM wanted)) AND id = w.run_id AND r.scope = w.scope AND r.fence = w.fence
        AND status = 'running' AND lease_until > ${NOW}
      RETURNING concat_ws(' ', r.scope, id, r.fence) AS held`;
    return new Set(rows.map(({ held }) => held));
  }

  private async handOver(
    runId: string,
    { attendant, lease_ms }: Input<'claim'>,
  ): Promise<{ entries: string[]; tools: string | null }> {
    if (attendant) await this.retries.attend(this.database, runId, { attendant, lease_ms });
    return { entries: await this.journals.read(runId), tools: await this.toolLists.ofRun(runId) };
  }

  private async create(input: Input<'claim'>, idempotency: string): Promise<boolean> {
    const { scope, run_id, request_digest, lease_ms } = input;
    const created = await this.database.direct.$executeRaw`${PREPARED}
      INSERT INTO runs (id, tenant, app, scope, idempotency, request_digest, status, lease_until, expires_at)
      VALUES (${run_id}, ${scope.tenant}, ${appDigest(scope)}, ${scopeDigest(scope)}, ${idempotency}, ${request_digest},
        'running', ${inSeconds(lease_ms / 1000)}, ${this.expiry(lease_ms)})
      ON CONFLICT DO NOTHING`;
    return created > 0;
  }

  private async find({ scope, run_id }: Input<'claim'>, idempotency: string | null): Promise<Found | undefined> {
    const named =
      idempotency === null ? Prisma.sql`id = ${lookupId(run_id)}` : Prisma.sql`idempotency = ${idempotency}`;
    const [run] = await this.database.$queryRaw<Found[]>`
      SELECT id, ${RUN_STATUS} AS status, request_digest, expires_at <= ${NOW} AS expired, ${IS_EMPTY} AS empty
      FROM runs WHERE ${named} AND scope = ${scopeDigest(scope)}`;
    return run;
  }

  private async takeOver(runId: string, { request_digest, lease_ms }: Input<'claim'>): Promise<Lease | undefined> {
    const [lease] = await this.database.$queryRaw<Lease[]>`
      UPDATE runs SET status = 'running', fence = fence + 1, lease_until = ${inSeconds(lease_ms / 1000)},
        expires_at = ${this.expiry(lease_ms)}, request_digest = ${request_digest}
      WHERE id = ${runId} AND ${RUN_STATUS} IN ('interrupted', 'awaiting_approval', 'awaiting_input')
        AND expires_at > ${NOW} AND (request_digest = ${request_digest} OR (calls = '[]' AND ${IS_EMPTY}))
      RETURNING id AS run_id, fence`;
    return lease;
  }

  /** A journal's lifetime starts when its lease ends, so no run expires under its holder. */
  private expiry(leaseMs: number): Prisma.Sql {
    return inSeconds(leaseMs / 1000 + this.settings.TOOLGATE_JOURNAL_TTL_SECONDS);
  }
}
