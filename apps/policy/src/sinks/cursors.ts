import { Injectable } from '@nestjs/common';
import { newId, type SinkStatus } from '@toolgate/contracts';
import type { ResourceRow } from '../changes/resources/resource-row';
import { column } from '../platform/database/column';
import { Database, Prisma, type Transaction } from '../platform/database/database';
import { inSeconds, NOW } from '../platform/database/database-clock';
import { PREPARED } from '../platform/database/statement-name';
import { notFound } from '../platform/http/not-found';

/** Longer than one request to a receiver may take. A sink whose replica died is taken up again after this. */
const LEASE_SECONDS = 15;

/** A sink as it was when one replica won the right to send its next batch. */
export interface LeasedSink extends ResourceRow {
  lease: string;
  /** The last event that was acknowledged. */
  seq: number;
  batch_bytes: number | null;
  failures: number;
}

const HEAD = Prisma.sql`(SELECT e.seq FROM audit_events e WHERE e.tenant = s.tenant ORDER BY e.seq DESC LIMIT 1)`;
const LAG_SECONDS = Prisma.sql`greatest(0, extract(epoch FROM ${NOW} - (
  SELECT stored_at FROM audit_events e WHERE e.tenant = s.tenant AND e.seq > s.seq ORDER BY e.seq LIMIT 1)))::float8`;
const IS_DUE = Prisma.sql`s.due_at <= ${NOW} AND coalesce(s.leased_until <= ${NOW}, true) AND s.seq < ${HEAD}`;

/**
 * Each sink's place in its tenant's chain. A batch begins at the cursor, and only its acknowledgement moves the cursor,
 * so whatever fails can cause a repeat but no gap.
 */
@Injectable()
export class Cursors {
  constructor(private readonly database: Database) {}

  /** Leases up to `limit` sinks for which events wait: one of each tenant, and none of the `busy` tenants. */
  lease(limit: number, busy: readonly string[]): Promise<LeasedSink[]> {
    return this.database.$queryRaw`${PREPARED}
      WITH due AS MATERIALIZED (
        SELECT tenant, name FROM sinks s WHERE ${IS_DUE} AND (tenant, name) IN (
          SELECT DISTINCT ON (tenant) tenant, name FROM sinks s
          WHERE ${IS_DUE} AND tenant <> ALL (${column('text', busy)}::text[]) ORDER BY tenant, due_at)
        ORDER BY due_at LIMIT ${limit} FOR UPDATE SKIP LOCKED)
      UPDATE sinks s SET lease = ${newId('msg')}, leased_until = ${inSeconds(LEASE_SECONDS)}
      FROM due WHERE (s.tenant, s.name) = (due.tenant, due.name)
      RETURNING s.tenant, s.name, settings, secrets, revision, lease, seq::float8, batch_bytes, failures`;
  }

  advance(sink: LeasedSink, seq: number, next: { inSeconds: number; bytes: number | null }): Promise<void> {
    return this.release(
      sink,
      Prisma.sql`seq = ${seq}::bigint, delivered_at = ${NOW}, failures = 0, batch_bytes = ${next.bytes}::int,
        due_at = ${inSeconds(next.inSeconds)}`,
    );
  }

  /** Has the same events sent again at once, in batches of this size. */
  shrink(sink: LeasedSink, bytes: number): Promise<void> {
    return this.release(sink, Prisma.sql`batch_bytes = ${bytes}::int`);
  }

  fail(sink: LeasedSink, problem: string, retrySeconds: number): Promise<void> {
    return this.release(
      sink,
      Prisma.sql`failures = failures + 1, error = ${problem}, error_at = ${NOW}, due_at = ${inSeconds(retrySeconds)}`,
    );
  }

  async retryNow(tx: Transaction, tenant: string, name: string): Promise<void> {
    await tx.$executeRaw`UPDATE sinks SET failures = 0, due_at = ${NOW} WHERE tenant = ${tenant} AND name = ${name}`;
  }

  /** Voids the lease, since a batch that is under way belongs to the earlier copy. */
  async restart(tx: Transaction, tenant: string, name: string, seq: number): Promise<void> {
    await tx.$executeRaw`
      UPDATE sinks SET seq = ${seq}::bigint, due_at = ${NOW}, failures = 0, lease = NULL, leased_until = NULL,
        batch_bytes = NULL, delivered_at = NULL, error = NULL, error_at = NULL
      WHERE tenant = ${tenant} AND name = ${name}`;
  }

  async status(tenant: string, name: string): Promise<SinkStatus> {
    type Row = Omit<SinkStatus, 'delivered_at' | 'last_error'> & {
      delivered_at: Date | null;
      error: string;
      error_at: Date | null;
    };
    const [row] = await this.database.$queryRaw<Row[]>`
      SELECT seq::float8 AS delivered_seq, delivered_at, greatest(0, ${HEAD} - seq)::float8 AS lag_events,
        ${LAG_SECONDS} AS lag_seconds, failures, error, error_at
      FROM sinks s WHERE tenant = ${tenant} AND name = ${name}`;
    if (!row) throw notFound('sink', name);
    const { error, error_at, ...status } = row;
    return {
      ...status,
      delivered_at: row.delivered_at?.toISOString() ?? null,
      last_error: error_at && { time: error_at.toISOString(), message: error },
    };
  }

  /** Of all tenants' sinks. */
  async longestLagSeconds(): Promise<number> {
    const [{ lag }] = await this.database.$queryRaw<[{ lag: number }]>`
      SELECT coalesce(max(${LAG_SECONDS}), 0) AS lag FROM sinks s`;
    return lag;
  }

  /** Changes nothing if the lease has passed to another attempt. */
  private async release({ tenant, name, lease }: LeasedSink, changes: Prisma.Sql): Promise<void> {
    await this.database.$executeRaw`
      UPDATE sinks SET lease = NULL, leased_until = NULL, ${changes}
      WHERE tenant = ${tenant} AND name = ${name} AND lease = ${lease}`;
  }
}
