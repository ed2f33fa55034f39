import { Inject, Injectable } from '@nestjs/common';
import type { ChangeEvent } from '@toolgate/audit-chain';
import { ALL_TENANTS, newId, type Member, type Restore, type RestoreCause } from '@toolgate/contracts';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import { AuditLog } from '../../audit/log/audit-log';
import type { Restore as RestoreRow } from '../../generated/client';
import { memberView } from '../../platform/access/member-view';
import { Database, type Transaction } from '../../platform/database/database';
import { NOW } from '../../platform/database/database-clock';
import { notFound } from '../../platform/http/not-found';
import { DATA_DIR } from '../../platform/tokens';
import { transitions, updateApprovals } from '../approvals/approval-states';
import { recordPlace } from './place';
import { birthOf, createPlaceFile, removeOtherPlaceFiles } from './place-file';

/** The author, in the log, of a restore that no member declared. */
const TOOLGATE = 'toolgate';

/** Closes whatever a restored database would otherwise allow a second time, and keeps the record of that. */
@Injectable()
export class Restores {
  constructor(
    private readonly database: Database,
    private readonly log: AuditLog,
    @Inject(DATA_DIR) private readonly folder: string | null,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  async declare(member?: Member): Promise<Restore> {
    return this.view((await this.recordIf(() => Promise.resolve('declared'), member)) as RestoreRow);
  }

  /**
   * Records a restore if `findCause` gives one, and in any case the database's present place. Replicas take turns, so
   * the second finds no cause left.
   */
  async recordIf(
    findCause: (tx: Transaction) => Promise<RestoreCause | null>,
    member?: Member,
  ): Promise<RestoreRow | null> {
    const { folder } = this;
    const restore = await this.database.$transaction(async (tx) => {
      const [{ revision }] = await tx.$queryRaw<[{ revision: number }]>`SELECT revision FROM installation FOR UPDATE`;
      const cause = await findCause(tx);
      const file = folder && (await createPlaceFile(folder));
      await recordPlace(tx, folder && file ? { name: file, birth: await birthOf(folder, file) } : null);
      return cause && this.closeOpenWork(tx, cause, { ...namesOf(member), policy_revision: revision });
    });
    if (restore) this.logger.warn({ restore }, 'The database was restored. Review its keys and members.');
    if (folder) {
      await this.database.$transaction(async (tx) =>
        removeOtherPlaceFiles(folder, (await tx.place.findFirstOrThrow()).file ?? ''),
      );
    }
    return restore;
  }

  async latest(): Promise<Restore | null> {
    const row = await this.database.restore.findFirst({ orderBy: { time: 'desc' } });
    return row && this.view(row);
  }

  /** Marks a restore as reviewed. A second review changes nothing. */
  async review(id: string, member: Member): Promise<Restore> {
    const row = await this.database.$transaction(async (tx) => {
      const found = /^\w+$/.test(id) ? await tx.restore.findUnique({ where: { id } }) : null;
      if (!found) throw notFound('restore', id);
      const data = { reviewed_at: new Date(), reviewed_by: member.name };
      if ((await tx.restore.updateMany({ where: { id, reviewed_at: null }, data })).count === 0) return found;
      const { revision } = await tx.installation.findFirstOrThrow();
      const event = changeEvent(ALL_TENANTS, id, {
        action: 'review',
        ...namesOf(member),
        policy_revision: revision,
        after: null,
      });
      await this.log.append(tx, [event]);
      return { ...found, ...data };
    });
    return this.view(row);
  }

  /** Takes its locks in the order of every run's commit: runs, approvals, audit chains. */
  private async closeOpenWork(
    tx: Transaction,
    cause: RestoreCause,
    author: Pick<ChangeEvent, 'member' | 'member_id' | 'policy_revision'>,
  ): Promise<RestoreRow> {
    const runs = await tx.$queryRaw<TenantCount[]>`
      WITH closed AS (
        UPDATE runs SET status = 'unknown', fence = fence + 1
        WHERE status IN ('running', 'interrupted', 'awaiting_approval', 'awaiting_input') RETURNING tenant)
      SELECT tenant, count(*)::int FROM closed GROUP BY tenant`;
    const makeOverdue = updateApprovals(transitions.makeOverdue('The database was restored from a backup.'));
    const approvals = await tx.$queryRaw<TenantCount[]>`
      WITH expired AS (${makeOverdue} RETURNING tenant)
      SELECT tenant, count(*)::int FROM expired GROUP BY tenant`;
    // Answers that the backup has yet to send may have been sent since.
    await tx.pause.deleteMany();
    // A session that was revoked after the backup would work again.
    await tx.memberSession.deleteMany();
    // The backup holds sign-ins that have been revoked since, and takes refresh tokens that have been used.
    await tx.mcpSignIn.deleteMany();
    const countsIn = (tenant: string): Pick<RestoreRow, 'approvals_expired' | 'runs_closed'> => ({
      approvals_expired: countIn(approvals, tenant),
      runs_closed: countIn(runs, tenant),
    });
    const id = newId('rst');
    const { approvals_expired, runs_closed } = countsIn(ALL_TENANTS);
    await tx.$executeRaw`
      INSERT INTO restores (id, time, cause, approvals_expired, runs_closed)
      VALUES (${id}, ${NOW}, ${cause}, ${approvals_expired}, ${runs_closed})`;

    const tenants = await tx.tenant.findMany({ where: { deleted_at: null }, select: { name: true } });
    await this.log.append(
      tx,
      [ALL_TENANTS, ...tenants.map(({ name }) => name)].map((tenant) =>
        changeEvent(tenant, id, { ...author, action: 'create', after: { cause, ...countsIn(tenant) } }),
      ),
    );
    return tx.restore.findUniqueOrThrow({ where: { id } });
  }

  private async view(row: RestoreRow): Promise<Restore> {
    const where = { created_at: { lte: row.time }, OR: [{ expires_at: null }, { expires_at: { gt: new Date() } }] };
    const keys = await this.database.key.findMany({
      where,
      select: { tenant: true, id: true, name: true },
      orderBy: [{ tenant: 'asc' }, { name: 'asc' }],
    });
    const issuers = await this.database.issuer.findMany({
      select: { tenant: true, name: true },
      orderBy: [{ tenant: 'asc' }, { name: 'asc' }],
    });
    const members = await this.database.member.findMany({ where, orderBy: { name: 'asc' } });
    return {
      ...row,
      cause: row.cause as RestoreCause,
      time: row.time.toISOString(),
      reviewed_at: row.reviewed_at?.toISOString() ?? null,
      keys,
      issuers,
      members: members.map(memberView),
    };
  }
}

function namesOf(member: Member | undefined): Pick<ChangeEvent, 'member' | 'member_id'> {
  return member ? { member: member.name, member_id: member.id } : { member: TOOLGATE };
}

interface TenantCount {
  tenant: string;
  count: number;
}

function countIn(counts: readonly TenantCount[], tenant: string): number {
  return counts.reduce((sum, row) => sum + (tenant === ALL_TENANTS || row.tenant === tenant ? row.count : 0), 0);
}

function changeEvent(
  tenant: string,
  name: string,
  fields: Pick<ChangeEvent, 'action' | 'member' | 'member_id' | 'policy_revision' | 'after'>,
): ChangeEvent {
  const time = new Date().toISOString();
  return { version: 1, id: newId('evt'), tenant, time, type: 'change', kind: 'restore', name, before: null, ...fields };
}
