import { Inject, Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { openEvent, type StoredEvent } from '@toolgate/audit-chain';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import { column } from '../../platform/database/column';
import { Database, type Transaction } from '../../platform/database/database';
import { readEvents, readLinks } from '../log/read-chain';
import { RecentEvents } from '../log/recent-events';
import { projectCalls } from './project-calls';

/** Events to a transaction: enough that a call's intent and outcome mostly make one insert, and few enough to be brief. */
const STEP = 512;

/**
 * Builds the searchable tables (`audit_calls`, `audit_entries`) from the chains. It runs after the events were
 * acknowledged, so every read of those tables awaits `catchUp` first. Its position is committed with its work, so a
 * crash loses nothing.
 */
@Injectable()
export class Projector implements OnApplicationShutdown {
  /** By tenant, the last of the work that is queued in this process. */
  private readonly queued = new Map<string, Promise<void>>();
  private closed = false;
  readonly recent = new RecentEvents();

  constructor(
    private readonly database: Database,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  /** Works in the background each time that a chain has grown by a step. */
  onAppended(tenant: string, from: number, to: number): void {
    if (Math.floor(from / STEP) === Math.floor(to / STEP) || this.queued.has(tenant) || this.closed) return;
    this.enqueue(tenant, STEP / 2).catch((err: unknown) =>
      this.logger.warn({ err, tenant }, 'Projecting calls failed'),
    );
  }

  /** Resolves once the projections reflect every event that was committed before the call. */
  catchUp(tenant: string): Promise<void> {
    return this.enqueue(tenant, 0);
  }

  async onApplicationShutdown(): Promise<void> {
    this.closed = true;
    await Promise.allSettled(this.queued.values());
  }

  /** Works until no more than `slack` events are left. */
  private enqueue(tenant: string, slack: number): Promise<void> {
    const run = async (): Promise<void> => {
      const [{ head, done }] = await this.database.$queryRaw<[{ head: number; done: number }]>`SELECT
        coalesce((SELECT seq FROM audit_events WHERE tenant = ${tenant} ORDER BY seq DESC LIMIT 1), 0)::float8 AS head,
        coalesce((SELECT seq FROM audit_projections WHERE tenant = ${tenant}), 0)::float8 AS done`;
      for (let at = done; at < head - slack && !(this.closed && slack > 0);) {
        at = await this.database.$transaction((tx) => this.step(tx, tenant, head));
      }
    };
    const work = (this.queued.get(tenant) ?? Promise.resolve()).then(run, run).finally(() => {
      if (this.queued.get(tenant) === work) this.queued.delete(tenant);
    });
    this.queued.set(tenant, work);
    return work;
  }

  /** Returns the new position. */
  private async step(tx: Transaction, tenant: string, head: number): Promise<number> {
    // The upsert locks out other processes. A short pending list keeps each merge into the GIN index brief.
    const [{ done }] = await tx.$queryRaw<[{ done: number }]>`
      INSERT INTO audit_projections AS p (tenant, seq) VALUES (${tenant}, 0) ON CONFLICT (tenant) DO UPDATE SET seq = p.seq
      RETURNING seq::float8 AS done, set_config('gin_pending_list_limit', '256kB', true)`;
    if (done >= head) return done;

    const events: StoredEvent[] = [];
    const erased: StoredEvent[] = [];
    const through = Math.min(done + STEP, head);
    const recent = this.recent.take(tenant, done, through);
    // The events in memory may have been rolled back. If the chain has the last one's hash, it has them all.
    const committed = recent && (await tx.auditEvent.count({ where: { tenant, seq: through, hash: recent.hash } })) > 0;
    for (const event of committed ? recent.events : (await readLinks(tx, tenant, done, through)).map(openEvent)) {
      events.push(event);
      if (event.type !== 'erasure') continue;
      // Folding these calls again drops the terms that came from their payloads.
      if ('seqs' in event) erased.push(...(await readEvents(tx, tenant, event.seqs)).values());
      else erased.push(...(await readLinks(tx, tenant, event.from_seq - 1, event.through_seq)).map(openEvent));
      break;
    }
    await projectCalls(tx, tenant, [...events, ...erased]);

    // Skip events that someone deleted from the database, so that later calls stay readable. An export shows the gap.
    const position = events.at(-1)?.seq ?? through;
    const entries = events.filter((event) => !('call_id' in event));
    const types = entries.map(({ type }) => type);
    const seqs = entries.map(({ seq }) => seq);
    await tx.$executeRaw`
      WITH entries AS (
        INSERT INTO audit_entries (tenant, type, seq)
        SELECT ${tenant}, * FROM unnest(${column('text', types)}, ${column('bigint', seqs)}) ON CONFLICT DO NOTHING)
      UPDATE audit_projections SET seq = ${position}::bigint WHERE tenant = ${tenant}`;
    return position;
  }
}
