import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { USER_CHANGE_KINDS } from '@toolgate/audit-chain';
import { newId } from '@toolgate/contracts';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import { column } from '../../platform/database/column';
import { Database, type Transaction } from '../../platform/database/database';
import { RepeatingTask } from '../../platform/repeating-task';
import { CallsService } from '../calls/calls.service';
import type { Position } from '../calls/find-calls';
import type { FoldedCall } from '../calls/fold-call';
import { Projector } from '../calls/projector';
import { AuditLog, lockChain } from '../log/audit-log';
import { ErasureMarks } from './erasure-marks';
import { requireNoHold } from './legal-hold';
import { readEntries } from './read-entries';

const SWEEP_EVERY_MS = 60_000;
/** The most calls that one transaction, and so one erasure event, covers. */
const BATCH_CALLS = 500;
/** How long after an erasure an event from before it is recognised. Only an outage keeps one queued for long. */
const MARK_DAYS = 7;

/** Erases one user's payloads from the log. In the background it finishes what a crash or a late event has left. */
@Injectable()
export class PayloadErasure implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly task: RepeatingTask;

  constructor(
    private readonly database: Database,
    private readonly log: AuditLog,
    private readonly projector: Projector,
    private readonly calls: CallsService,
    private readonly marks: ErasureMarks,
    @Inject(LOGGER) logger: Logger,
  ) {
    this.task = new RepeatingTask('finish erasures', () => this.sweep(), logger);
  }

  onApplicationBootstrap(): void {
    this.task.start(SWEEP_EVERY_MS);
  }

  onModuleDestroy(): Promise<void> {
    return this.task.stop();
  }

  /**
   * The user must be marked. `beforeErasing` sees each batch of their calls while it is whole, in the transaction that
   * marks it. Gives the number of calls.
   */
  async eraseUser(
    tenant: string,
    user: string,
    beforeErasing: (tx: Transaction, calls: readonly FoldedCall[]) => Promise<void>,
  ): Promise<number> {
    let count = 0;
    let position: Position | undefined;
    do {
      const page = await this.calls.page(tenant, { user }, position, BATCH_CALLS);
      // The index has only digests, which two names may share.
      const calls = page.calls.filter((call) => call.user === user);
      const ids = calls.map(({ id }) => id);
      await this.database.$transaction(async (tx) => {
        await requireNoHold(tx, tenant);
        await beforeErasing(tx, calls);
        await lockChain(tx, tenant);
        await this.marks.markCalls(tx, tenant, ids);
      });
      while (await this.erasePending(tenant));
      count += calls.length;
      position = page.next;
    } while (position);

    await this.eraseEntries(tenant, 'change', USER_CHANGE_KINDS);
    await this.eraseEntries(tenant, 'quarantine');
    return count;
  }

  /** Resolves to whether there may be more. */
  async sweep(): Promise<boolean> {
    const tenants = await this.database.$queryRaw<{ name: string }[]>`
      SELECT name FROM tenants WHERE NOT legal_hold AND name IN (SELECT tenant FROM erasure_marks WHERE pending)`;
    for (const { name } of tenants) await this.erasePending(name);
    const forgotten = await this.database.$executeRaw`
      DELETE FROM erasure_marks WHERE ref = ANY (ARRAY(
        SELECT ref FROM erasure_marks WHERE NOT pending AND erased_at < now() - make_interval(days => ${MARK_DAYS}::int)
        LIMIT ${BATCH_CALLS} FOR UPDATE SKIP LOCKED))`;
    return tenants.length > 0 || forgotten === BATCH_CALLS;
  }

  /** Erases a batch of marked calls, and resolves to whether there were any. */
  private async erasePending(tenant: string): Promise<boolean> {
    const where = { tenant, pending: true };
    const pending = await this.database.erasureMark.findMany({ where, select: { ref: true }, take: BATCH_CALLS });
    // No event gets a payload once its call is marked, so after this the index knows all that have one.
    await this.projector.catchUp(tenant);
    if (pending.length === 0) return false;
    const ref = { in: pending.map((mark) => mark.ref) };
    await this.database.$transaction(async (tx) => {
      await requireNoHold(tx, tenant);
      const calls = await tx.auditCall.findMany({ where: { ref }, select: { seqs: true } });
      const seqs = calls.flatMap((call) => call.seqs.map(Number));
      // Marks are written only under this lock.
      await lockChain(tx, tenant);
      await this.erase(tx, tenant, seqs);
      await tx.erasureMark.updateMany({ where: { ref }, data: { pending: false } });
    });
    return true;
  }

  private async eraseEntries(tenant: string, type: 'change' | 'quarantine', kinds?: readonly string[]): Promise<void> {
    for await (const events of readEntries(this.database, tenant, type, kinds)) {
      await this.database.$transaction(async (tx) => {
        await requireNoHold(tx, tenant);
        const seqs = (await this.marks.coveredEvents(tx, tenant, events)).map(({ seq }) => seq);
        await this.erase(tx, tenant, seqs);
      });
    }
  }

  /** Destroys these payloads, and logs the numbers of those that were still there. */
  private async erase(tx: Transaction, tenant: string, wanted: readonly number[]): Promise<void> {
    if (wanted.length === 0) return;
    const rows = await tx.$queryRaw<{ seq: number }[]>`
      DELETE FROM audit_payloads WHERE tenant = ${tenant} AND seq = ANY (${column('bigint', wanted)}::bigint[])
      RETURNING seq::float8`;
    if (rows.length === 0) return;
    const seqs = rows.map(({ seq }) => seq).sort((a, b) => a - b);
    const time = new Date().toISOString();
    await this.log.append(tx, [{ version: 1, id: newId('evt'), tenant, time, type: 'erasure', seqs }]);
  }
}
