import type { AuditWriter, GatewayEvent, Storage } from '@toolgate/contracts';
import { unavailable } from '../unavailable';
import { OverAuditShare } from './over-audit-share';
import type { RedisDurability } from './redis-durability';

/** Acknowledges events only from a disk: that of a Redis which keeps every write, or else the database's. */
export class DurableAudit implements AuditWriter {
  private readonly copied = new WeakSet<GatewayEvent>();

  constructor(
    private readonly queue: AuditWriter,
    private readonly redis: RedisDurability,
    private readonly storage: Storage,
  ) {}

  async write(events: readonly GatewayEvent[]): Promise<void> {
    if (this.redis.durable && (await this.enqueue(events))) return;
    try {
      await this.storage.appendEvents({ events });
    } catch (error) {
      await this.copyOutcomes(events);
      throw unavailable('audit_unavailable', error);
    }
  }

  /** False if Redis has failed since it was last checked. The job may exist all the same: an event is stored once. */
  private async enqueue(events: readonly GatewayEvent[]): Promise<boolean> {
    try {
      await this.queue.write(events);
      return true;
    } catch (error) {
      if (error instanceof OverAuditShare) throw error;
      return false;
    }
  }

  /** An outcome's call has run. The gateway keeps trying to store it, and the copy stands in if the gateway dies. */
  private async copyOutcomes(events: readonly GatewayEvent[]): Promise<void> {
    const outcomes = events.filter((event) => event.type === 'outcome' && !this.copied.has(event));
    if (outcomes.length === 0) return;
    try {
      await this.queue.write(outcomes);
      for (const event of outcomes) this.copied.add(event);
    } catch {
      // The next try copies them.
    }
  }
}
