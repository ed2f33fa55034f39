import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import type { ApprovalEvent } from '@toolgate/audit-chain';
import { newId, ToolgateError, type ApprovalDecision, type IssuerPolicy } from '@toolgate/contracts';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import { AuditLog } from '../../audit/log/audit-log';
import type { KnownMember } from '../../platform/access/access';
import { Database, Prisma, type Transaction } from '../../platform/database/database';
import { STATEMENT_START } from '../../platform/database/database-clock';
import { lookupId } from '../../platform/database/lookup-id';
import { NoticeBus } from '../../platform/notice-bus';
import { RepeatingTask } from '../../platform/repeating-task';
import { Webhooks } from '../../webhooks/webhooks';
import { ApprovalContents } from './approval-contents';
import { ApprovalReader } from './approval-reader';
import { APPROVAL_COLUMNS, reasonOf, type ApprovalRow, type RowWithRequest } from './approval-row';
import { transitions, updateApprovals, type Transition } from './approval-states';
import { isSamePerson } from './same-person';

const EXPIRE_EVERY_MS = 1000;
/** Approvals in one transaction. Few, since each may hold a mebibyte of arguments. */
const EXPIRE_BATCH = 50;

/** Decides and expires approvals. The audit event and the webhooks are written in the same transaction. */
@Injectable()
export class Approvals implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly expiry: RepeatingTask;

  constructor(
    private readonly database: Database,
    private readonly reader: ApprovalReader,
    private readonly contents: ApprovalContents,
    private readonly webhooks: Webhooks,
    private readonly log: AuditLog,
    private readonly notices: NoticeBus,
    @Inject(LOGGER) logger: Logger,
  ) {
    this.expiry = new RepeatingTask('expire approvals', () => this.expireOverdue(), logger);
  }

  onApplicationBootstrap(): void {
    this.expiry.start(EXPIRE_EVERY_MS);
  }

  onModuleDestroy(): Promise<void> {
    return this.expiry.stop();
  }

  async decide(
    tenant: string,
    id: string,
    { approve, reason }: ApprovalDecision,
    approver: KnownMember,
  ): Promise<string> {
    if (approve) await this.requireAnotherPerson(tenant, id, approver);
    const decision = transitions[approve ? 'approve' : 'reject'](approver, reason);
    const chosen = Prisma.sql`id = ${lookupId(id)} AND tenant = ${tenant}`;
    const decided = await this.database.$transaction((tx) => this.apply(tx, decision, chosen));
    this.announce(decided);
    const [row] = decided;
    if (row?.request) return this.contents.json(row, row.request);
    const { status } = await this.reader.require(tenant, id);
    throw new ToolgateError('conflict', `The approval is already ${status}, and cannot be decided again.`);
  }

  /** Expires the open approvals of a withdrawn run that no other run waits on. Announce them after the commit. */
  cancelForRun(tx: Transaction, scope: string, runId: string): Promise<ApprovalRow[]> {
    const awaited = Prisma.sql`scope = ${scope} AND id IN (SELECT approval_id FROM approval_waits WHERE run_id = ${runId})`;
    return this.cancelUnawaited(tx, awaited, runId, 'The run was withdrawn.');
  }

  /** As `cancelForRun`, for the approval of one call. */
  cancelForCall(
    tx: Transaction,
    scope: string,
    runId: string | null,
    id: string,
    reason: string,
  ): Promise<ApprovalRow[]> {
    return this.cancelUnawaited(tx, Prisma.sql`scope = ${scope} AND id = ${lookupId(id)}`, runId, reason);
  }

  /**
   * The source's approvals count as expired as soon as `tx` commits. The background task logs that, so this takes no
   * lock on the audit chain and the caller may still take others.
   */
  async expireForSource(tx: Transaction, tenant: string, label: string): Promise<void> {
    const chosen = Prisma.sql`tenant = ${tenant} AND source = ${label}`;
    await tx.$executeRaw(updateApprovals(transitions.makeOverdue('The source was moved or deleted.'), chosen));
  }

  /** Erases the held calls and their results. The rows stay until their expiry has been logged. */
  async dropTenant(tx: Transaction, tenant: string): Promise<void> {
    await tx.$executeRaw(updateApprovals(transitions.erase('The tenant was deleted.'), Prisma.sql`tenant = ${tenant}`));
  }

  announce(rows: readonly ApprovalRow[]): void {
    for (const { tenant, id } of rows) this.notices.publish({ type: 'approval_changed', tenant, approval_id: id });
    if (rows.length > 0) this.webhooks.deliverSoon();
  }

  private async requireAnotherPerson(tenant: string, id: string, approver: KnownMember): Promise<void> {
    const { request } = await this.reader.require(tenant, id);
    const { user } = this.contents.openRequest(id, request).call;
    if (user === null) return;
    const issuers = await this.database.issuer.findMany({ where: { tenant }, select: { settings: true } });
    const userClaims = issuers.map(({ settings }) => (settings as IssuerPolicy).user_claim);
    if (!isSamePerson(user, approver, userClaims)) return;
    throw new ToolgateError('forbidden', 'This call was made for you, so another approver has to approve it.');
  }

  private async cancelUnawaited(
    tx: Transaction,
    chosen: Prisma.Sql,
    leavingRun: string | null,
    reason: string,
  ): Promise<ApprovalRow[]> {
    // Locked first, so that the next statement sees a run that has just joined or left.
    await tx.$executeRaw`SELECT FROM approvals WHERE open AND ${chosen} ORDER BY id FOR UPDATE`;
    const unawaited = Prisma.sql`${chosen} AND NOT EXISTS (
      SELECT FROM approval_waits JOIN runs ON runs.id = run_id
      WHERE approval_id = approvals.id AND run_id IS DISTINCT FROM ${leavingRun}::text
        AND runs.status IN ('running', 'interrupted', 'awaiting_approval'))`;
    return this.apply(tx, transitions.cancel(reason), unawaited);
  }

  /** Expires one batch of one tenant's overdue approvals, and resolves to whether there may be more. */
  private async expireOverdue(): Promise<boolean> {
    const overdue = Prisma.sql`open AND expires_at <= ${STATEMENT_START}`;
    const [first] = await this.database.$queryRaw<{ tenant: string }[]>`
      SELECT tenant FROM approvals WHERE ${overdue} ORDER BY expires_at LIMIT 1`;
    if (!first) return false;
    const batch = Prisma.sql`id = ANY (ARRAY(
      SELECT id FROM approvals WHERE tenant = ${first.tenant} AND ${overdue} LIMIT ${EXPIRE_BATCH} FOR UPDATE SKIP LOCKED))`;
    const expired = await this.database.$transaction((tx) => this.apply(tx, transitions.recordExpiry(), batch));
    this.announce(expired);
    return expired.length > 0;
  }

  /** Decides or expires approvals, and writes the audit event and the webhooks of each one that changed. */
  private async apply(tx: Transaction, transition: Transition, where: Prisma.Sql): Promise<RowWithRequest[]> {
    const rows = await tx.$queryRaw<RowWithRequest[]>`
      ${updateApprovals(transition, where)} RETURNING ${APPROVAL_COLUMNS}, request`;
    for (const row of rows) {
      if (row.audience !== 'approver' || row.request === null) continue;
      await this.webhooks.emitJson(tx, row.tenant, 'approval.decided', this.contents.json(row, row.request));
    }
    if (rows.length > 0) await this.log.append(tx, rows.map(eventOf));
    return rows;
  }
}

function eventOf(row: ApprovalRow): ApprovalEvent {
  return {
    version: 1,
    type: 'approval',
    id: newId('evt'),
    tenant: row.tenant,
    time: new Date().toISOString(),
    call_id: row.call_id,
    approval_id: row.id,
    decision: row.status as ApprovalEvent['decision'],
    approver: row.status === 'expired' ? null : row.approver,
    approver_id: row.status === 'expired' ? null : row.approver_id,
    approval_reason: reasonOf(row),
  };
}
