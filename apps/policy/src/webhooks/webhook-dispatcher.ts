import { setMaxListeners } from 'node:events';
import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import { RepeatingTask } from '../platform/repeating-task';
import { Outbox, type Delivery } from './outbox';
import { WebhookSender } from './webhook-sender';

const POLL_EVERY_MS = 1000;
/** Deliveries that one replica sends at once. */
const CONCURRENCY = 64;

type Sender = Pick<WebhookSender, 'send'>;

/**
 * Leases due deliveries from the outbox and sends them. Every replica runs one, and leases only as many as it can send at
 * once, which leaves the rest to the others.
 */
@Injectable()
export class WebhookDispatcher implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly task: RepeatingTask;
  private readonly stopping = new AbortController();
  private readonly sending = new Set<Promise<void>>();
  private readonly routes: { prefix: string; sender: Sender }[] = [];

  constructor(
    private readonly outbox: Outbox,
    private readonly sender: WebhookSender,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {
    this.task = new RepeatingTask('relay webhooks', () => this.dispatch(), logger);
    setMaxListeners(0, this.stopping.signal);
  }

  onApplicationBootstrap(): void {
    this.task.start(POLL_EVERY_MS);
  }

  /** A delivery that is cut short counts as failed, and so is soon tried again. */
  async onModuleDestroy(): Promise<void> {
    await this.task.stop();
    this.stopping.abort();
    await Promise.all(this.sending);
  }

  /** Has `sender` take the deliveries whose names begin with `prefix`. Call it from a constructor. */
  route(prefix: string, sender: Sender): void {
    this.routes.push({ prefix, sender });
  }

  wake(): void {
    this.task.wake();
  }

  /** Resolves to whether more may be due. */
  private async dispatch(): Promise<boolean> {
    const room = CONCURRENCY - this.sending.size;
    if (room === 0) return false;
    const deliveries = await this.outbox.lease(room);
    for (const delivery of deliveries) this.startSending(delivery);
    return deliveries.length === room;
  }

  private startSending(delivery: Delivery): void {
    const sender = this.routes.find(({ prefix }) => delivery.name.startsWith(prefix))?.sender ?? this.sender;
    const sent: Promise<void> = sender
      .send(delivery, this.stopping.signal)
      .catch((err: unknown) => this.logger.warn({ err, id: delivery.id }, 'a webhook attempt broke off'))
      .finally(() => {
        this.sending.delete(sent);
        this.wake();
      });
    this.sending.add(sent);
  }
}
