import { setTimeout as sleep } from 'node:timers/promises';
import { eventBytes, type AuditWriter, type GatewayEvent, type ToolgateError } from '@toolgate/contracts';
import { GroupCommit } from '@toolgate/group-commit';
import type { Logger } from '@toolgate/telemetry';
import { unavailable } from '../unavailable';
import { OverAuditShare } from './over-audit-share';

const MAX_BATCH_BYTES = 2 ** 20;
const RETRY_MS = 500;
const CLOSE_DEADLINE_MS = 5000;

/** The events of one `write` or `writeEventually`, which share a tenant. */
interface Write {
  readonly tenant: string;
  readonly bytes: number;
  readonly events: readonly GatewayEvent[];
  /** How often it has been handed to the writer. */
  tries: number;
}

/** A batch's result is null once it is durable, or the refusal of a tenant that has too much waiting downstream. */
type Batches = GroupCommit<Write, OverAuditShare | null>;

interface BatchedAuditOptions {
  /** Each tenant's share of the bytes that wait here. */
  maxBacklogBytes: number;
  logger: Logger;
}

/** Writes each tenant's audit events in batches, bounds what a tenant may have waiting, and retries outcomes. */
export class BatchedAudit implements AuditWriter {
  private readonly fresh = this.createBatches();
  /** Batched apart from fresh writes, so that an event that keeps failing cannot fail those. */
  private readonly retries = this.createBatches();
  private readonly awaitingRetry: Write[] = [];
  /** The bytes that are not durable yet, by tenant. */
  private readonly backlog = new Map<string, number>();
  private retryTimer: NodeJS.Timeout | undefined;
  private failing = false;
  private closed = false;

  constructor(
    private readonly writer: AuditWriter,
    private readonly options: BatchedAuditOptions,
  ) {}

  /** Resolves once the events are durable. After a rejection they are not tried again. */
  async write(events: readonly GatewayEvent[]): Promise<void> {
    const write = this.accept(events, this.options.maxBacklogBytes);
    if (!write) return;
    try {
      const refusal = await this.fresh.add(write, write.tenant);
      if (refusal) throw refusal;
    } finally {
      this.release(write);
    }
  }

  /**
   * For events that record what has already happened. Resolves once they are durable or the first try has failed, and
   * then keeps trying. Only a tenant with twice its share waiting loses any, which is logged.
   */
  async writeEventually(events: readonly GatewayEvent[]): Promise<void> {
    try {
      const write = this.accept(events, 2 * this.options.maxBacklogBytes);
      if (write) await this.sendOrRetry(this.fresh, write);
    } catch (error) {
      this.reportLost(events, error);
    }
  }

  /** Of all tenants' events that wait here. */
  backlogBytes(): number {
    return [...this.backlog.values()].reduce((sum, bytes) => sum + bytes, 0);
  }

  /** Stores what is waiting, and gives a writer that is down a few seconds to return. */
  async close(): Promise<void> {
    const deadline = performance.now() + CLOSE_DEADLINE_MS;
    await this.idle();
    while (this.backlog.size > 0 && performance.now() < deadline) await sleep(RETRY_MS / 10);
    this.closed = true;
    clearTimeout(this.retryTimer);
    for (const { events } of this.awaitingRetry.splice(0)) this.reportLost(events, unavailable('audit_unavailable'));
    await this.idle();
  }

  private async idle(): Promise<void> {
    await Promise.all([this.fresh.idle(), this.retries.idle()]);
  }

  /** Adds the events to their tenant's backlog, or throws if that has reached `maxBytes`. Undefined for no events. */
  private accept(events: readonly GatewayEvent[], maxBytes: number): Write | undefined {
    const tenant = events[0]?.tenant;
    if (tenant === undefined) return undefined;
    if (this.closed) throw unavailable('audit_unavailable');
    const waiting = this.backlog.get(tenant) ?? 0;
    if (waiting >= maxBytes) throw new OverAuditShare([tenant]);
    const bytes = events.reduce((sum, event) => sum + eventBytes(event), 0);
    this.backlog.set(tenant, waiting + bytes);
    return { tenant, bytes, events, tries: 0 };
  }

  private release({ tenant, bytes }: Write): void {
    const left = (this.backlog.get(tenant) ?? 0) - bytes;
    if (left > 0) this.backlog.set(tenant, left);
    else this.backlog.delete(tenant);
  }

  private createBatches(): Batches {
    return new GroupCommit<Write, OverAuditShare | null>({
      write: (batch) => this.sendBatch(batch),
      sizeOf: ({ bytes }) => bytes,
      maxSize: MAX_BATCH_BYTES,
      isOutage: () => true,
    });
  }

  private async sendBatch(batch: Write[]): Promise<OverAuditShare | null> {
    for (const write of batch) write.tries++;
    try {
      await this.writer.write(batch.flatMap(({ events }) => events));
    } catch (cause) {
      if (cause instanceof OverAuditShare) return cause;
      if (!this.failing) this.options.logger.error({ err: cause }, 'Audit events cannot be written');
      this.failing = true;
      throw unavailable('audit_unavailable', cause);
    }
    this.failing = false;
    return null;
  }

  /** Resolves after one try. If that failed, the write stays in the backlog and is tried again later. */
  private sendOrRetry(batches: Batches, write: Write): Promise<void> {
    return batches.add(write, write.tenant).then(
      (refusal) => (refusal ? this.retryLater(write, refusal) : this.release(write)),
      (error: ToolgateError) => this.retryLater(write, error),
    );
  }

  private retryLater(write: Write, error: ToolgateError): void {
    if (this.closed) return this.reportLost(write.events, error);
    this.awaitingRetry.push(write);
    this.retryTimer ??= setTimeout(() => {
      this.retryTimer = undefined;
      // The least tried go first, so that a batch that always fails does not keep the rest from their turn.
      const due = this.awaitingRetry.splice(0).sort((a, b) => a.tries - b.tries);
      for (const each of due) void this.sendOrRetry(this.retries, each);
    }, RETRY_MS);
  }

  private reportLost(events: readonly GatewayEvent[], err: unknown): void {
    for (const { tenant, type, call_id } of events) {
      this.options.logger.error({ err, tenant, type, call_id }, 'An audit event could not be stored');
    }
  }
}
