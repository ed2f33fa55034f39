import {
  AUDIT_BACKLOG_KEY,
  AUDIT_QUEUE,
  eventBytes,
  type AuditJob,
  type AuditWriter,
  type GatewayEvent,
} from '@toolgate/contracts';
import { Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { unavailable } from '../unavailable';
import { OverAuditShare } from './over-audit-share';

/** Hands each batch to the policy app as one BullMQ job. The connection's command timeout is the deadline. */
export class QueuedAudit implements AuditWriter {
  private readonly queue: Queue<AuditJob>;
  /** Tenants that were over their share when last counted. Only they cost a read before the write. */
  private readonly over = new Set<string>();

  constructor(
    private readonly redis: Redis,
    private readonly maxBacklogBytes: number,
  ) {
    this.queue = new Queue(AUDIT_QUEUE, {
      connection: redis,
      // BullMQ never repeats a start-up exchange that failed, so it is given none.
      skipWaitingForReady: true,
      skipVersionCheck: true,
      skipMetasUpdate: true,
      defaultJobOptions: { removeOnComplete: true },
    });
    // The connection logs its own errors.
    this.queue.on('error', () => undefined);
  }

  async write(events: readonly GatewayEvent[]): Promise<void> {
    const bytes = new Map<string, number>();
    for (const event of events) bytes.set(event.tenant, (bytes.get(event.tenant) ?? 0) + eventBytes(event));
    try {
      if (this.over.size > 0) await this.refuseTenantsOverShare(events);
      await Promise.all([
        ...Array.from(bytes, ([tenant, added]) => this.count(tenant, added)),
        this.queue.add('events', { events, bytes: Object.fromEntries(bytes) }),
      ]);
    } catch (error) {
      throw error instanceof OverAuditShare ? error : unavailable('audit_unavailable', error);
    }
  }

  close(): Promise<void> {
    return this.queue.close();
  }

  private async count(tenant: string, added: number): Promise<void> {
    if ((await this.redis.hincrby(AUDIT_BACKLOG_KEY, tenant, added)) >= this.maxBacklogBytes) this.over.add(tenant);
  }

  /** An outcome is never refused: its call has already run. */
  private async refuseTenantsOverShare(events: readonly GatewayEvent[]): Promise<void> {
    const calling = new Set(events.filter((event) => event.type === 'call').map((event) => event.tenant));
    const suspects = [...calling].filter((tenant) => this.over.has(tenant));
    if (suspects.length === 0) return;

    const counts = await this.redis.hmget(AUDIT_BACKLOG_KEY, ...suspects);
    let refused = suspects.filter((_, index) => Number(counts[index]) >= this.maxBacklogBytes);
    // A crash between counting and queueing, or between storing and subtracting, leaves a count with no job behind it.
    if (refused.length > 0 && (await this.queue.getJobCountByTypes('waiting', 'active', 'delayed')) === 0) {
      await this.redis.hdel(AUDIT_BACKLOG_KEY, ...refused);
      refused = [];
    }
    for (const tenant of suspects) if (!refused.includes(tenant)) this.over.delete(tenant);
    if (refused.length > 0) throw new OverAuditShare(refused);
  }
}
