import { Injectable } from '@nestjs/common';
import type { ChangeEvent } from '@toolgate/audit-chain';
import { ALL_TENANTS, newId } from '@toolgate/contracts';
import type { Json } from '@toolgate/exact-json';
import { AuditLog } from '../audit/log/audit-log';
import { Database, type Transaction } from '../platform/database/database';
import { notFound } from '../platform/http/not-found';
import { NoticeBus } from '../platform/notice-bus';

/** Who changes which tenant. `member` is a name, for the log. What Toolgate does by itself has no `member_id`. */
export interface Author {
  tenant: string;
  member: string;
  member_id?: string;
}

/** One line of the log. `before` and `after` hold no secret. */
export interface Edit {
  action: string;
  kind: string;
  name: string;
  before?: object | null;
  after?: object | null;
  /** The log to write to, when it is not the author's tenant. */
  tenant?: string;
}

export interface Change {
  tx: Transaction;
  tenant: string;
  /** The revision that this change becomes if anything is recorded. */
  revision: number;
  /** What has been recorded so far. */
  edits: readonly Edit[];
  record(edit: Edit): void;
}

export interface ChangeOptions {
  /** Does the work and rolls it back. */
  dryRun?: boolean;
  /** Skips the check that the tenant exists. */
  createsTenant?: boolean;
}

class Rollback<T> extends Error {
  constructor(readonly result: T) {
    super();
  }
}

/** The one way to change configuration. */
@Injectable()
export class ConfigChanges {
  constructor(
    private readonly database: Database,
    private readonly auditLog: AuditLog,
    private readonly notices: NoticeBus,
  ) {}

  /**
   * Commits `work`, a new revision and the recorded edits together, then tells the gateways. Changes run one at a
   * time across all replicas, so `work` must not wait on the network.
   */
  async apply<T>(author: Author, work: (change: Change) => Promise<T>, options: ChangeOptions = {}): Promise<T> {
    const { tenant } = author;
    try {
      const { result, revision } = await this.database.$transaction(async (tx) => {
        const revision = await nextRevision(tx);
        if (!options.createsTenant && tenant !== ALL_TENANTS) await requireLive(tx, tenant);
        const edits: Edit[] = [];
        const result = await work({ tx, tenant, revision, edits, record: (edit) => edits.push(edit) });
        if (options.dryRun) throw new Rollback(result);
        if (edits.length === 0) return { result, revision: null };

        await tx.installation.updateMany({ data: { revision } });
        await tx.tenant.updateMany({ where: { name: tenant }, data: { revision } });
        await this.auditLog.append(
          tx,
          edits.map((edit) => changeEvent(edit, author, revision)),
        );
        return { result, revision };
      });
      if (revision !== null && tenant !== ALL_TENANTS)
        this.notices.publish({ type: 'policy_changed', tenant, revision });
      return result;
    } catch (error) {
      if (error instanceof Rollback) return error.result as T;
      throw error;
    }
  }
}

/** Locks the installation's revision until the commit, so no revision becomes visible before a lower one. */
async function nextRevision(tx: Transaction): Promise<number> {
  const [{ revision }] = await tx.$queryRaw<[{ revision: number }]>`SELECT revision FROM installation FOR UPDATE`;
  return revision + 1;
}

async function requireLive(tx: Transaction, name: string): Promise<void> {
  if ((await tx.tenant.count({ where: { name, deleted_at: null } })) === 0) throw notFound('tenant', name);
}

export function changeEvent(
  { before = null, after = null, ...edit }: Edit,
  author: Author,
  revision: number,
): ChangeEvent {
  const { tenant, member, member_id } = author;
  return {
    version: 1,
    id: newId('evt'),
    time: new Date().toISOString(),
    type: 'change',
    policy_revision: revision,
    tenant,
    member,
    ...(member_id && { member_id }),
    ...edit,
    ...(JSON.parse(JSON.stringify({ before, after })) as { before: Json; after: Json }),
  };
}
