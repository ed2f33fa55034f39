import { NOTICE_CHANNEL, noticeSchema, type Notice, type Notices } from '@toolgate/contracts';
import type { Logger } from '@toolgate/telemetry';
import type { Redis } from 'ioredis';

/** Notices from the policy app, over a connection that does nothing else. */
export class RedisNotices implements Notices {
  private readonly listeners = new Set<(notice: Notice) => void>();

  constructor(redis: Redis, logger: Logger) {
    redis.on('ready', () => {
      redis.subscribe(NOTICE_CHANNEL).catch((error: unknown) => {
        logger.warn({ err: error }, 'Notices cannot be subscribed to');
        if (redis.status === 'ready') redis.disconnect(true);
      });
    });
    redis.on('message', (_channel: string, text: string) => {
      try {
        const notice = noticeSchema.parse(JSON.parse(text));
        for (const listener of this.listeners) listener(notice);
      } catch (error) {
        logger.warn({ err: error }, 'A notice could not be handled');
      }
    });
  }

  subscribe(listener: (notice: Notice) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}
