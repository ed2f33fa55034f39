import { Inject, Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { NOTICE_CHANNEL, noticeSchema, type Notice, type Notices } from '@toolgate/contracts';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import type { Redis } from 'ioredis';
import { REDIS } from './tokens';

/** Carries notices to every gateway: through Redis when there is one, else within the process. */
@Injectable()
export class NoticeBus implements Notices, OnModuleInit, OnApplicationShutdown {
  private readonly listeners = new Set<(notice: Notice) => void>();
  private subscriber: Redis | undefined;

  constructor(
    @Inject(REDIS) private readonly redis: Redis | null,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  async onModuleInit(): Promise<void> {
    const subscriber = this.redis?.duplicate({ autoResubscribe: false });
    if (!subscriber) return;
    this.subscriber = subscriber.on('message', (_channel, text) => this.receive(text));
    await new Promise((resolve) => {
      subscriber.on('error', resolve);
      subscriber.on('ready', () => void subscriber.subscribe(NOTICE_CHANNEL).then(resolve, resolve));
    });
  }

  onApplicationShutdown(): void {
    this.subscriber?.disconnect();
  }

  /** Call it after the transaction commits. It never throws, since gateways also poll for what they miss. */
  publish(notice: Notice): void {
    if (!this.redis) return this.deliver(notice);
    this.redis
      .publish(NOTICE_CHANNEL, JSON.stringify(notice))
      .catch((err: unknown) => this.logger.warn({ err, notice: notice.type }, 'a notice was not published'));
  }

  subscribe(listener: (notice: Notice) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  private receive(text: string): void {
    try {
      this.deliver(noticeSchema.parse(JSON.parse(text)));
    } catch (err) {
      this.logger.warn({ err }, 'a notice was not understood');
    }
  }

  private deliver(notice: Notice): void {
    for (const listener of this.listeners) listener(notice);
  }
}
