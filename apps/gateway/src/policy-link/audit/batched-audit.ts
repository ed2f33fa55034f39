import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { eventBytes, type AuditWriter, type GatewayEvent } from '@toolgate/contracts';
import type { Logger } from '@toolgate/telemetry';
import { unavailable } from '../unavailable';
import { FairQueue } from './fair-queue';
import { OverAuditShare } from './over-audit-share';

const MAX_BATCH_BYTES = 2 ** 20;
const RETRY_MS = 500;
const CLOSE_DEADLINE_MS = 5000;

interface Write {
  tenant: string;
  bytes: number;
  events: readonly GatewayEvent[];
  /** Whether it is kept after a failure, to be tried again. */
  kept: boolean;
  resolve: () => void;
  reject: (error: unknown) => void;
}

interface BatchedAuditOptions {
  /** Each tenant's share of the bytes that wait here. */
  maxBacklogBytes: number;
  logger: Logger;
}

/** Group commit: what arrives during one durable write goes into the next. The events of one write share a tenant. */
export class BatchedAudit implements AuditWriter {
  private readonly fresh = new FairQueue<Write>();
  /** Sent apart from fresh writes, which an event that keeps failing therefore cannot take down. */
  private readonly failed = new FairQueue<Write>();
  private readonly backlog = new Map<string, number>();
  private flushing: Promise<void> | undefined;
  private retryTimer: NodeJS.Timeout | undefined;
  private retryDue = false;
  private failing = false;
  private closed = false;

  constructor(
    private readonly sink: AuditWriter,
    private readonly options: BatchedAuditOptions,
  ) {}

  write(events: readonly GatewayEvent[]): Promise<void> {
    return this.enqueue(events, false);
  }

  /**
   * For what has already happened. Resolves once the events are durable or the first try has failed, and then keeps
   * trying. Only a tenant with twice its share waiting loses any, which is logged.
   */
  writeEventually(events: readonly GatewayEvent[]): Promise<void> {
    return this.enqueue(events, true).catch((error: unknown) => this.reportLost(events, error));
  }

  /** Of all tenants' events that wait here. */
  backlogBytes(): number {
    return [...this.backlog.values()].reduce((sum, bytes) => sum + bytes, 0);
  }

  /** Stores what is waiting, and gives a sink that is down a few seconds to return. */
  async close(): Promise<void> {
    const deadline = performance.now() + CLOSE_DEADLINE_MS;
    await this.flushing;
    while (this.backlog.size > 0 && performance.now() < deadline) await sleep(RETRY_MS / 10);
    this.closed = true;
    await this.flushing;
    clearTimeout(this.retryTimer);
    for (const { events } of this.failed.take(Infinity)) this.reportLost(events, unavailable('audit_unavailable'));
  }

  private enqueue(events: readonly GatewayEvent[], kept: boolean): Promise<void> {
    const tenant = events[0]?.tenant;
    if (tenant === undefined) return Promise.resolve();
    if (this.closed) return Promise.reject(unavailable('audit_unavailable'));
    const waiting = this.backlog.get(tenant) ?? 0;
    if (waiting >= this.options.maxBacklogBytes * (kept ? 2 : 1)) return Promise.reject(new OverAuditShare([tenant]));

    const bytes = events.reduce((sum, event) => sum + eventBytes(event), 0);
    this.backlog.set(tenant, waiting + bytes);
    return new Promise((resolve, reject) => {
      this.fresh.add({ tenant, bytes, events, kept, resolve, reject });
      this.flushing ??= this.flush();
    });
  }

  private async flush(): Promise<void> {
    do {
      // All that this turn of the event loop brings shares a batch.
      await nextTurn();
      if (!this.fresh.empty) await this.sendFresh();
      if (this.retryDue && !this.failed.empty) await this.sendFailed();
    } while (!this.fresh.empty || (this.retryDue && !this.failed.empty));
    this.retryDue = false;
    this.flushing = undefined;
  }

  private async sendFresh(): Promise<void> {
    const error = await this.send(this.fresh.take(MAX_BATCH_BYTES));
    // Those who wait would each sit through the same failure in turn.
    if (error) for (const write of this.fresh.take(Infinity)) this.fail(write, error);
  }

  private async sendFailed(): Promise<void> {
    await this.send(this.failed.take(MAX_BATCH_BYTES));
  }

  /** Settles every write of the batch, and gives the error if the sink is down. */
  private async send(batch: Write[]): Promise<Error | null> {
    try {
      if (batch.length > 0) await this.sink.write(batch.flatMap((write) => write.events));
    } catch (cause) {
      if (cause instanceof OverAuditShare) {
        const isOver = (write: Write): boolean => cause.tenants.includes(write.tenant);
        for (const write of batch.filter(isOver)) this.fail(write, new OverAuditShare([write.tenant]));
        return this.send(batch.filter((write) => !isOver(write)));
      }
      if (!this.failing) this.options.logger.error({ err: cause }, 'Audit events cannot be written');
      this.failing = true;
      const error = unavailable('audit_unavailable', cause);
      for (const write of batch) this.fail(write, error);
      return error;
    }
    this.failing = false;
    for (const write of batch) {
      this.forget(write);
      write.resolve();
    }
    return null;
  }

  private fail(write: Write, error: Error): void {
    if (!write.kept) {
      this.forget(write);
      return write.reject(error);
    }
    write.resolve();
    this.failed.add(write);
    this.retryDue = false;
    this.retryTimer ??= setTimeout(() => {
      this.retryTimer = undefined;
      this.retryDue = !this.closed;
      this.flushing ??= this.flush();
    }, RETRY_MS);
  }

  private forget({ tenant, bytes }: Write): void {
    const left = (this.backlog.get(tenant) ?? 0) - bytes;
    if (left > 0) this.backlog.set(tenant, left);
    else this.backlog.delete(tenant);
  }

  private reportLost(events: readonly GatewayEvent[], err: unknown): void {
    for (const { tenant, type, call_id } of events) {
      this.options.logger.error({ err, tenant, type, call_id }, 'An audit event could not be stored');
    }
  }
}
