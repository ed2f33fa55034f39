import { setMaxListeners } from 'node:events';
import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { LOGGER } from '@toolgate/server';
import { Metrics, type Logger } from '@toolgate/telemetry';
import { RepeatingTask } from '../platform/repeating-task';
import { Cursors, type LeasedSink } from './cursors';
import { SinkSender } from './sink-sender';

const POLL_EVERY_MS = 1000;
/** Batches that one replica sends at once, in all and for one tenant, whose slow receivers so delay no other's. */
const CONCURRENCY = 32;
const TENANT_CONCURRENCY = 4;

/** Leases the sinks for which events wait, and has a batch sent to each. Every replica runs one. */
@Injectable()
export class SinkDispatcher implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly task: RepeatingTask;
  private readonly stopping = new AbortController();
  private readonly sending = new Map<LeasedSink, Promise<void>>();

  constructor(
    private readonly cursors: Cursors,
    private readonly sender: SinkSender,
    metrics: Metrics,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {
    this.task = new RepeatingTask('feed sinks', () => this.dispatch(), logger);
    setMaxListeners(0, this.stopping.signal);
    metrics.gauge('sink_lag_seconds', 'Age of the oldest audit event that waits for a sink', () =>
      cursors.longestLagSeconds(),
    );
  }

  onApplicationBootstrap(): void {
    this.task.start(POLL_EVERY_MS);
  }

  async onModuleDestroy(): Promise<void> {
    await this.task.stop();
    this.stopping.abort();
    await Promise.all(this.sending.values());
  }

  wake(): void {
    this.task.wake();
  }

  /** Resolves to whether more may be due. */
  private async dispatch(): Promise<boolean> {
    const tenants = [...this.sending.keys()].map(({ tenant }) => tenant);
    if (tenants.length === CONCURRENCY) return false;
    const busy = tenants.filter((tenant) => tenants.filter((other) => other === tenant).length >= TENANT_CONCURRENCY);
    const sinks = await this.cursors.lease(CONCURRENCY - tenants.length, busy);
    for (const sink of sinks) this.sending.set(sink, this.send(sink));
    return sinks.length > 0;
  }

  private async send(sink: LeasedSink): Promise<void> {
    const more = await this.sender.send(sink, this.stopping.signal).catch((err: unknown) => {
      this.logger.warn({ err, tenant: sink.tenant, sink: sink.name }, 'a batch for a sink broke off');
      return false;
    });
    const wasCrowded = this.sending.size >= TENANT_CONCURRENCY;
    this.sending.delete(sink);
    if (more || wasCrowded) this.wake();
  }
}
