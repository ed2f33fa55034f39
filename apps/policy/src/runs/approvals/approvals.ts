import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import type { ApprovalEvent } from '@toolgate/audit-chain';
import { newId, ToolgateError, type ApprovalDecision, type IssuerPolicy, type Vote } from '@toolgate/contracts';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import { AuditLog } from '../../audit/log/audit-log';
import type { KnownMember } from '../../platform/access/access';
import { Database, Prisma, type Transaction } from '../../platform/database/database';
import { STATEMENT_START } from '../../platform/database/database-clock';
import { lookupId } from '../../platform/database/lookup-id';
import { NoticeBus } from '../../platform/notice-bus';
import { RepeatingTask } from '../../platform/repeating-task';
import { ApprovalContents } from './approval-contents';
import { ApprovalNotices } from './approval-notices';
import { ApprovalReader } from './approval-reader';
import { APPROVAL_COLUMNS, expiryReasonOf, type ApprovalRow, type RowWithRequest } from './approval-row';
import { transitions, updateApprovals, type Transition } from './approval-states';
import { castVote, tally } from './quorum';
import { namesOfMember } from './same-person';

const EXPIRE_EVERY_MS = 1000;
/** Approvals in one transaction. Few, since each may hold a mebibyte of arguments. */
const EXPIRE_BATCH = 50;

/** Counts votes and expires approvals. The audit event and the notices to approvers are written in the same transaction. */
@Injectable()
export class Approvals implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly expiry: RepeatingTask;

  constructor(
    private readonly database: Database,
    private readonly reader: ApprovalReader,
    private readonly contents: ApprovalContents,
    private readonly approvers: ApprovalNotices,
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

  /** Records one vote of a member who has the approver's role, and resolves to the approval as JSON text. */
  async decide(
    tenant: string,
    id: string,
    decision: ApprovalDecision,
    member: KnownMember,
    slack_user: string | null = null,
  ): Promise<string> {
    const voter = { ...member, slack_user, names: namesOfMember(member, await this.userClaims(tenant)) };
    const voted = await this.database.$transaction(async (tx) => {
      const row = await this.reader.require(tenant, id, tx);
      if (row.status !== 'pending') throw tooLate(row);
      const poll = { ...this.contents.openRequest(id, row.request), votes: this.contents.openVotes(row) };
      const vote = castVote(poll, voter, decision);
      const votes = [...poll.votes, vote];
      const transition = transitions.vote(tally(poll.rules, votes), vote, this.contents.sealVotes(id, votes));
      const [after] = await this.apply(tx, transition, Prisma.sql`id = ${id}`, vote);
      if (!after) throw tooLate({ ...row, status: 'expired' });
      return { ...after, request: row.request };
    });
    this.announce([voted]);
    return this.contents.json(voted, voted.request, 'approver');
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
    if (rows.length > 0) this.approvers.deliverSoon();
  }

  /** The claims in which the tenant's issuers name users. */
  private async userClaims(tenant: string): Promise<string[]> {
    const issuers = await this.database.issuer.findMany({ where: { tenant }, select: { settings: true } });
    return issuers.map(({ settings }) => (settings as IssuerPolicy).user_claim);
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

  /** Applies a vote or an expiry, and writes the audit event and the notices of each approval that changed. */
  private async apply(
    tx: Transaction,
    transition: Transition,
    where: Prisma.Sql,
    vote?: Vote,
  ): Promise<RowWithRequest[]> {
    const rows = await tx.$queryRaw<RowWithRequest[]>`
      ${updateApprovals(transition, where)} RETURNING ${APPROVAL_COLUMNS}, request`;
    for (const row of rows) await this.approvers.tell(tx, transition.to === 'pending' ? 'voted' : 'decided', row);
    const events = rows.map((row) => eventOf(row, transition, vote));
    if (events.length > 0) await this.log.append(tx, events);
    return rows;
  }
}

function tooLate({ status, approver }: ApprovalRow): ToolgateError {
  const by = status === 'expired' || approver === null ? '' : ` by ${approver}`;
  return new ToolgateError('conflict', `The approval is already ${status}${by}, so your vote was not recorded.`);
}

function eventOf(row: ApprovalRow, { to }: Transition, vote: Vote | undefined): ApprovalEvent {
  return {
    version: 1,
    type: 'approval',
    id: newId('evt'),
    tenant: row.tenant,
    time: vote?.time ?? new Date().toISOString(),
    call_id: row.call_id,
    approval_id: row.id,
    decision: to as ApprovalEvent['decision'],
    approver: vote?.approver ?? null,
    approver_id: vote?.approver_id ?? null,
    approval_reason: vote ? vote.reason : expiryReasonOf(row),
    ...(vote?.groups.length && { groups: vote.groups }),
    ...(vote?.slack_user && { slack_user: vote.slack_user }),
  };
}
