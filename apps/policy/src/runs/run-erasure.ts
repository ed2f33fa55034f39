import { Injectable } from '@nestjs/common';
import type { RunScope } from '@toolgate/contracts';
import { requireNoHold } from '../audit/erasure/legal-hold';
import { column } from '../platform/database/column';
import { Database, Prisma, type Transaction } from '../platform/database/database';
import { NOW } from '../platform/database/database-clock';
import { NoticeBus } from '../platform/notice-bus';
import { transitions, updateApprovals } from './approvals/approval-states';
import { scopeDigest } from './scope-digest';

/** Rows in one transaction. Few, since one may hold megabytes. */
const BATCH_ROWS = 200;

/** Destroys what one user's runs, approvals, waiting calls, conversations and stored responses hold. */
@Injectable()
export class RunErasure {
  constructor(
    private readonly database: Database,
    private readonly notices: NoticeBus,
  ) {}

  /** `scopes` are all that the user may have had. Runs go first, so that none of them can add to the rest. */
  async eraseUser(tenant: string, user: string, scopes: readonly RunScope[]): Promise<void> {
    const digests = scopes.map((scope) => scopeDigest(scope));
    const theirs = Prisma.sql`tenant = ${tenant} AND scope IN (SELECT unnest(${column('text', digests)}))`;
    const inBatches = (table: string, where: Prisma.Sql, erase: Erase): Promise<string[]> =>
      this.inBatches(tenant, Prisma.raw(table), where, erase);
    const remove = (table: string, where: Prisma.Sql): Promise<string[]> =>
      inBatches(table, where, (tx, chosen) => tx.$executeRaw`DELETE FROM ${Prisma.raw(table)} WHERE id = ${chosen}`);

    await inBatches('runs', theirs, emptyRuns);
    await inBatches('approvals', theirs, emptyApprovals);
    for (const id of await remove('pauses', theirs)) this.notices.publish({ type: 'pause_changed', id });
    await inBatches('conversations', theirs, emptyConversations);
    await remove('passages', Prisma.sql`tenant = ${tenant} AND "user" = ${JSON.stringify(user)}`);
    await remove('stored_responses', theirs);
  }

  /** The conversations of release 0.1.0 have no `scope`, so they are found by the names that the log has. */
  async eraseConversations(tx: Transaction, named: readonly { scope: RunScope; name: string }[]): Promise<void> {
    const ids = [...new Set(named.map(({ scope, name }) => scopeDigest(scope, name)))];
    if (ids.length > 0) await emptyConversations(tx, anyOf(ids));
  }

  /** Gives the ids of the rows. */
  private async inBatches(tenant: string, table: Prisma.Sql, where: Prisma.Sql, erase: Erase): Promise<string[]> {
    const rows = await this.database.$queryRaw<{ id: string }[]>`SELECT id FROM ${table} WHERE ${where}`;
    const ids = rows.map(({ id }) => id).sort();
    for (let at = 0; at < ids.length; at += BATCH_ROWS) {
      const chosen = anyOf(ids.slice(at, at + BATCH_ROWS));
      await this.database.$transaction(async (tx) => {
        await requireNoHold(tx, tenant);
        // In the order that commits use, so that neither waits on the other.
        await tx.$executeRaw`SELECT FROM ${table} WHERE id = ${chosen} ORDER BY id COLLATE "C" FOR UPDATE`;
        await erase(tx, chosen);
      });
    }
    return ids;
  }
}

/** `chosen` is what to compare an id with. */
type Erase = (tx: Transaction, chosen: Prisma.Sql) => Promise<unknown>;

const anyOf = (ids: readonly string[]): Prisma.Sql => Prisma.sql`ANY (${column('text', ids)}::text[])`;

/**
 * The empty row stays for its usual time, so that a retry or a repeated idempotency key is refused, and sends no call
 * again. The sweeper deletes the tool lists that no other run has.
 */
async function emptyRuns(tx: Transaction, chosen: Prisma.Sql): Promise<void> {
  await tx.$executeRaw`
    UPDATE tool_lists SET fresh_until = LEAST(fresh_until, ${NOW}) WHERE id IN (SELECT tools FROM runs WHERE id = ${chosen})`;
  await tx.$executeRaw`
    UPDATE runs SET status = CASE status WHEN 'withdrawn' THEN status ELSE 'unknown' END, fence = fence + 1, tools = NULL
    WHERE id = ${chosen}`;
  await tx.$executeRaw`DELETE FROM run_entries WHERE run_id = ${chosen}`;
  await tx.$executeRaw`DELETE FROM run_answers WHERE run_id = ${chosen}`;
}

async function emptyApprovals(tx: Transaction, chosen: Prisma.Sql): Promise<void> {
  await tx.$executeRaw(updateApprovals(transitions.erase('Its user was erased.'), Prisma.sql`id = ${chosen}`));
  await tx.$executeRaw`DELETE FROM slack_messages WHERE approval_id = ${chosen}`;
}

/** The taint stays, since the app may still have the untrusted text in its history. */
async function emptyConversations(tx: Transaction, chosen: Prisma.Sql): Promise<void> {
  await tx.$executeRaw`DELETE FROM conversations WHERE id = ${chosen} AND NOT tainted`;
  await tx.$executeRaw`
    UPDATE conversations SET called = '{}', call_ids = '{}', earlier = '[]', scope = NULL, revision = revision + 1
    WHERE id = ${chosen}`;
}
