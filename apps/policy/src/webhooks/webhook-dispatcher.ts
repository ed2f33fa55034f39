import { setMaxListeners } from 'node:events';
import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import type { Logger } from '@toolgate/telemetry';
import type { Redis } from 'ioredis';
import { RepeatingTask } from '../platform/repeating-task';
import { LOGGER, REDIS } from '../platform/tokens';
import { localQueue, redisQueue, type AttemptQueue } from './attempt-queue';
import { Outbox, type Attempt } from './outbox';
import { WebhookSender } from './webhook-sender';

const LOOK_EVERY_MS = 1000;

/** Moves what is due from the outbox to the senders. */
@Injectable()
export class WebhookRelay implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly task: RepeatingTask;
  private readonly stopping = new AbortController();
  private readonly underWay = new Set<Promise<void>>();
  private queue: AttemptQueue | undefined;

  constructor(
    private readonly outbox: Outbox,
    private readonly sender: WebhookSender,
    @Inject(REDIS) private readonly redis: Redis | null,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {
    this.task = new RepeatingTask('relay webhooks', () => this.relay(), logger);
    setMaxListeners(0, this.stopping.signal);
  }

  async onApplicationBootstrap(): Promise<void> {
    const make = (attempt: Attempt): Promise<void> => this.make(attempt);
    this.queue = this.redis ? await redisQueue(this.redis, make, this.logger) : localQueue(make);
    this.task.start(LOOK_EVERY_MS);
  }

  /** An attempt that is cut short counts as failed, and so is soon made again. */
  async onModuleDestroy(): Promise<void> {
    await this.task.stop();
    await this.queue?.close();
    this.stopping.abort();
    await Promise.all(this.underWay);
  }

  wake(): void {
    this.task.wake();
  }

  private async relay(): Promise<boolean> {
    const room = this.queue?.room() ?? 0;
    if (room === 0) return false;
    const attempts = await this.outbox.lease(room);
    if (attempts.length > 0) await this.queue?.add(attempts);
    return attempts.length === room;
  }

  private make(attempt: Attempt): Promise<void> {
    const made: Promise<void> = this.sender
      .attempt(attempt, this.stopping.signal)
      .catch((err: unknown) => this.logger.warn({ err, id: attempt.id }, 'a webhook attempt broke off'))
      .finally(() => {
        this.underWay.delete(made);
        this.wake();
      });
    this.underWay.add(made);
    return made;
  }
}
