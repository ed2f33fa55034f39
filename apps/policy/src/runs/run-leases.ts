import { Inject, Injectable } from '@nestjs/common';
import type { Lease, RunScope, RunStatus } from '@toolgate/contracts';
import type { Settings } from '../core/settings';
import { SETTINGS } from '../core/tokens';
import { Database, Prisma } from '../database/database';
import { PREPARED } from '../database/statement-name';
import { inSeconds, NOW } from './database-clock';
import { Journals } from './journals';
import { lookupId } from './lookup-id';
import type { Input, Output } from './run-operation';
import { isFinished, RUN_STATUS } from './run-status';
import { appDigest, scopeDigest } from './scope-digest';

/** A claim starts over when another replica changes the run between two of its statements. */
const MAX_TRIES = 4;

interface Found {
  id: string;
  status: RunStatus;
  request_digest: string;
  expired: boolean;
}

/** Decides which gateway may write a run. Every change is one conditional statement, so none needs a transaction. */
@Injectable()
export class RunLeases {
  constructor(
    private readonly database: Database,
    private readonly journals: Journals,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  async claim(input: Input<'claim'>): Promise<Output<'claim'>> {
    const { scope, resume, idempotency_key } = input;
    const idempotency = resume || idempotency_key === null ? null : scopeDigest(scope, idempotency_key);
    let run_id = input.run_id;
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      if (!resume && (await this.create(input, idempotency))) {
        return { state: 'claimed', lease: { run_id: input.run_id, fence: 1 }, entries: [] };
      }
      const run = await this.find(input, idempotency);
      if (!run || run.expired) {
        if (idempotency === null) return { state: 'missing', run_id };
        await this.database.$executeRaw`DELETE FROM runs WHERE idempotency = ${idempotency} AND expires_at <= ${NOW}`;
        continue;
      }

      run_id = run.id;
      if (run.request_digest !== input.request_digest) return { state: 'conflict', run_id };
      if (run.status === 'withdrawn') return { state: 'withdrawn', run_id };
      if (run.status === 'running') break;
      if (isFinished(run.status)) {
        const entries = await this.finishedJournal({ scope, run_id });
        if (entries) return { state: 'finished', run_id, entries };
        continue;
      }
      const lease = await this.takeOver(run_id, input.lease_ms);
      // Read after the fence is raised, when no earlier holder can add to it.
      if (lease) return { state: 'claimed', lease, entries: await this.journals.read(run_id) };
    }
    return { state: 'busy', run_id };
  }

  async renew({ scope, lease, lease_ms }: Input<'renew'>): Promise<Output<'renew'>> {
    const renewed = await this.database.$executeRaw`
      UPDATE runs SET lease_until = ${inSeconds(lease_ms / 1000)}, expires_at = ${this.expiry(lease_ms)}
      WHERE ${heldBy(scope, lease)} AND lease_until > ${NOW}`;
    if (renewed > 0) return { state: 'renewed' };
    return { state: (await this.standing(scope, lease))?.status === 'withdrawn' ? 'withdrawn' : 'fenced' };
  }

  async finishedJournal({ scope, run_id }: Input<'journal'>): Promise<Output<'journal'>> {
    const rows = await this.database.$queryRaw<{ entries: string | null }[]>`
      SELECT entries FROM runs LEFT JOIN run_entries ON run_id = id
      WHERE id = ${lookupId(run_id)} AND scope = ${scopeDigest(scope)}
        AND status IN ('completed', 'round_limit') AND expires_at > ${NOW}
      ORDER BY seq`;
    return rows.length === 0 ? null : this.journals.open(run_id, rows);
  }

  /** What became of the run of a lease that was refused. */
  standing(scope: RunScope, { run_id }: Lease): Promise<{ status: string; fence: number } | null> {
    const where = { id: run_id, scope: scopeDigest(scope) };
    return this.database.run.findUnique({ where, select: { status: true, fence: true } });
  }

  private async create(input: Input<'claim'>, idempotency: string | null): Promise<boolean> {
    const { scope, run_id, request_digest, lease_ms } = input;
    const created = await this.database.execute(Prisma.sql`${PREPARED}
      INSERT INTO runs (id, tenant, app, scope, idempotency, request_digest, status, lease_until, expires_at)
      VALUES (${run_id}, ${scope.tenant}, ${appDigest(scope)}, ${scopeDigest(scope)}, ${idempotency}, ${request_digest},
        'running', ${inSeconds(lease_ms / 1000)}, ${this.expiry(lease_ms)})
      ON CONFLICT DO NOTHING`);
    return created > 0;
  }

  private async find({ scope, run_id }: Input<'claim'>, idempotency: string | null): Promise<Found | undefined> {
    const named =
      idempotency === null ? Prisma.sql`id = ${lookupId(run_id)}` : Prisma.sql`idempotency = ${idempotency}`;
    const [run] = await this.database.$queryRaw<Found[]>`
      SELECT id, ${RUN_STATUS} AS status, request_digest, expires_at <= ${NOW} AS expired
      FROM runs WHERE ${named} AND scope = ${scopeDigest(scope)}`;
    return run;
  }

  private async takeOver(runId: string, leaseMs: number): Promise<Lease | undefined> {
    const [lease] = await this.database.$queryRaw<Lease[]>`
      UPDATE runs SET status = 'running', fence = fence + 1, lease_until = ${inSeconds(leaseMs / 1000)},
        expires_at = ${this.expiry(leaseMs)}
      WHERE id = ${runId} AND ${RUN_STATUS} IN ('interrupted', 'awaiting_approval') AND expires_at > ${NOW}
      RETURNING id AS run_id, fence`;
    return lease;
  }

  /** A journal's lifetime starts when its lease ends, so no run expires under its holder. */
  private expiry(leaseMs: number): Prisma.Sql {
    return inSeconds(leaseMs / 1000 + this.settings.TOOLGATE_JOURNAL_TTL_SECONDS);
  }
}

/** The run of a lease that was neither released nor taken over. Its time may have run out. */
function heldBy(scope: RunScope, { run_id, fence }: Lease): Prisma.Sql {
  return Prisma.sql`id = ${run_id} AND scope = ${scopeDigest(scope)} AND fence = ${fence} AND status = 'running'`;
}
