import { Inject, Injectable } from '@nestjs/common';
import {
  invalidField,
  newId,
  ToolgateError,
  type ApprovalState,
  type HoldingRule,
  type RunScope,
} from '@toolgate/contracts';
import { SETTINGS } from '@toolgate/server';
import { AuditLog } from '../../audit/log/audit-log';
import { Database, Prisma, type Transaction } from '../../platform/database/database';
import { inSeconds, NOW } from '../../platform/database/database-clock';
import { lookupId } from '../../platform/database/lookup-id';
import { KeyedHash } from '../../platform/secrets/keyed-hash';
import type { Settings } from '../../platform/settings';
import type { Input } from '../run-operation';
import { scopeDigest } from '../scope-digest';
import { ApprovalContents, isRedacted } from './approval-contents';
import { ApprovalNotices } from './approval-notices';
import { APPROVAL_COLUMNS, expiryReasonOf, type ApprovalRow, type RowWithRequest } from './approval-row';
import { isIn, transitions, updateApprovals } from './approval-states';

type Hold = Input<'hold'>;

/** Approvals as a gateway uses them. Nothing here can approve one. */
@Injectable()
export class Holds {
  constructor(
    private readonly database: Database,
    private readonly contents: ApprovalContents,
    private readonly keyedHash: KeyedHash,
    private readonly approvers: ApprovalNotices,
    private readonly log: AuditLog,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  async hold(hold: Hold): Promise<ApprovalState> {
    const { scope, place, audience, digest, terms, rules, event } = hold;
    if (event.tenant !== scope.tenant) throw invalidField('event', "must be the scope's tenant's");
    // Calls share an approval only under the same requirements. No rule's name holds a line break.
    const names = rules.map(({ name, approvers }) =>
      approvers ? `${name}\n${approvers.count} ${approvers.group ?? ''}` : name,
    );
    const alike = await this.keyedHash.of(scopeDigest(scope, event.conversation, audience, digest, terms, ...names));
    const waiting = place && { run_id: place.run_id, call: scopeDigest(scope, place.call) };
    const row = await this.database.$transaction(async (tx) => {
      const sharing = alike + ((waiting && (await idempotencyOf(tx, scope, waiting.run_id))) ?? '');
      // The lock makes identical calls take turns, so that the second finds the approval that the first created.
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${sharing}, 0))`;
      const found = await (waiting ? findForRun(tx, sharing, waiting) : findOutsideRuns(tx, sharing));
      const row = found ?? (await this.create(tx, hold, sharing));
      const joined =
        waiting &&
        (await tx.approvalWait.createMany({ data: { approval_id: row.id, ...waiting }, skipDuplicates: true }));
      if (found && !joined?.count) return found;
      // A run that joins another's approval is logged too, under the same call, so that its timeline has that call.
      await this.log.append(tx, [
        { ...event, id: newId('evt'), call_id: row.call_id, decision: 'pending', nonce: null, approval_id: row.id },
      ]);
      return row;
    });
    this.approvers.deliverSoon();
    return stateOf(row, hold, null);
  }

  async states({ scope, ids }: Input<'approvals'>): Promise<ApprovalState[]> {
    const rows = await this.database.$queryRaw<(RowWithRequest & { result: string | null })[]>`
      SELECT ${APPROVAL_COLUMNS}, request, result FROM approvals
      WHERE id = ANY (${ids.map(lookupId)}::text[]) AND scope = ${scopeDigest(scope)} ORDER BY seq`;
    return rows.map((row) => {
      const held = row.request === null ? undefined : this.contents.openRequest(row.id, row.request);
      const state = stateOf(row, held ?? { rules: [] }, row.result && this.contents.openResult(row.id, row.result));
      return held && isRedacted(held) ? { ...state, redacted: true } : state;
    });
  }

  /** Resolves to whether all these approvals were spent. If not, the caller must roll back. */
  async spend(tx: Transaction, scope: RunScope, ids: readonly string[]): Promise<boolean> {
    const locked = Prisma.sql`id IN (
      SELECT id FROM approvals WHERE id = ANY (${ids.map(lookupId)}::text[]) AND scope = ${scopeDigest(scope)}
      ORDER BY id FOR UPDATE)`;
    const spent = await tx.$executeRaw(updateApprovals(transitions.spend(), locked));
    return spent === ids.length;
  }

  /** Stores the result of an approved call for the identical calls that share its approval. */
  async shareResult({ scope, approval_id, result }: Input<'shareResult'>): Promise<void> {
    const sealed = this.contents.sealResult(approval_id, result);
    const chosen = Prisma.sql`id = ${lookupId(approval_id)} AND scope = ${scopeDigest(scope)}`;
    await this.database.$executeRaw(updateApprovals(transitions.storeResult(sealed), chosen));
  }

  private async create(tx: Transaction, hold: Hold, sharing: string): Promise<ApprovalRow> {
    const { scope, audience, event } = hold;
    const id = newId('apr');
    const request = this.contents.sealRequest(id, hold);
    const [row] = await tx.$queryRaw<[ApprovalRow]>`
      INSERT INTO approvals (id, tenant, scope, sharing, audience, call_id, source, request, expires_at)
      VALUES (${id}, ${scope.tenant}, ${scopeDigest(scope)}, ${sharing}, ${audience}, ${event.call_id},
        ${event.inline ? null : event.source}, ${request}, ${inSeconds(this.settings.TOOLGATE_APPROVAL_TTL_SECONDS)})
      RETURNING ${APPROVAL_COLUMNS}`;
    await this.approvers.tell(tx, 'requested', { ...row, request });
    return row;
  }
}

/** The digest of the run's idempotency key, if it has one. The lock makes a withdrawal wait, and so see the new approval. */
async function idempotencyOf(tx: Transaction, scope: RunScope, runId: string): Promise<string | null> {
  const [run] = await tx.$queryRaw<{ status: string; idempotency: string | null }[]>`
    SELECT status, idempotency FROM runs WHERE id = ${runId} AND scope = ${scopeDigest(scope)} FOR SHARE`;
  if (run?.status === 'withdrawn') throw new ToolgateError('run_withdrawn', 'The run was withdrawn.');
  if (run?.status === 'unknown')
    throw new ToolgateError('run_unknown', 'The run was closed by an erasure or a restore.');
  return run?.idempotency ?? null;
}

/** The call's own approval, even if it was decided meanwhile; or else an open one that no other call of the run has. */
async function findForRun(
  tx: Transaction,
  sharing: string,
  { run_id, call }: { run_id: string; call: string },
): Promise<ApprovalRow | undefined> {
  const [row] = await tx.$queryRaw<ApprovalRow[]>`
    SELECT ${APPROVAL_COLUMNS} FROM approvals LEFT JOIN approval_waits ON approval_id = id AND run_id = ${run_id}
    WHERE sharing = ${sharing} AND expires_at > ${NOW}
      AND CASE WHEN run_id IS NULL THEN open ELSE call = ${call} AND status <> 'expired' END
    ORDER BY run_id IS NULL, seq LIMIT 1 FOR UPDATE OF approvals`;
  return row;
}

async function findOutsideRuns(tx: Transaction, sharing: string): Promise<ApprovalRow | undefined> {
  const [row] = await tx.$queryRaw<ApprovalRow[]>`
    SELECT ${APPROVAL_COLUMNS} FROM approvals
    WHERE sharing = ${sharing} AND expires_at > ${NOW} AND ${isIn('pending', 'approved', 'rejected')}
    ORDER BY seq DESC LIMIT 1 FOR UPDATE`;
  if (row?.status === 'rejected') {
    await tx.$executeRaw(updateApprovals(transitions.reportRejection(), Prisma.sql`id = ${row.id}`));
  }
  return row;
}

/** An erased approval has no rules, and a digest that matches no call. */
function stateOf(
  row: ApprovalRow,
  held: { rules: HoldingRule[]; digest?: string },
  result: string | null,
): ApprovalState {
  const { id, audience, call_id, status, approver, spent } = row;
  const { rules, digest = row.digest ?? '' } = held;
  const reason = expiryReasonOf(row) ?? row.reason;
  return { id, audience, call_id, digest, rules, status, approver, reason, spent, result };
}
