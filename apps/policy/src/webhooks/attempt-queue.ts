import type { Logger } from '@toolgate/telemetry';
import type { Redis } from 'ioredis';
import type { Attempt } from './outbox';

const WEBHOOK_QUEUE = 'toolgate-webhooks-v1';
const CONCURRENCY = 64;

/** Takes attempts to whoever makes them. It may lose one, which the outbox then offers again. */
export interface AttemptQueue {
  /** How many it can take now. */
  room(): number;
  add(attempts: readonly Attempt[]): Promise<void>;
  /** Takes no more. Attempts under way go on. */
  close(): Promise<void>;
}

type MakeAttempt = (attempt: Attempt) => Promise<void>;

export function localQueue(make: MakeAttempt): AttemptQueue {
  let running = 0;
  return {
    room: () => CONCURRENCY - running,
    add(attempts) {
      running += attempts.length;
      for (const attempt of attempts) void make(attempt).finally(() => running--);
      return Promise.resolve();
    },
    close: () => Promise.resolve(),
  };
}

/** Spreads attempts over the replicas. */
export async function redisQueue(redis: Redis, make: MakeAttempt, logger: Logger): Promise<AttemptQueue> {
  const { Queue, Worker } = await import('bullmq');
  const report = (err: Error): void => logger.debug({ err }, 'webhook queue error');
  // BullMQ never repeats a start-up exchange that failed, so it is given none.
  const start = { skipWaitingForReady: true, skipVersionCheck: true };
  const queue = new Queue<Attempt>(WEBHOOK_QUEUE, { ...start, skipMetasUpdate: true, connection: redis });
  // A worker's commands block, and wait out an outage.
  const connection = redis
    .duplicate({ enableOfflineQueue: true, maxRetriesPerRequest: null, commandTimeout: undefined })
    .on('error', report);
  const worker = new Worker<Attempt>(WEBHOOK_QUEUE, (job) => make(job.data), {
    connection,
    concurrency: CONCURRENCY,
    runRetryDelay: 500,
    lockDuration: 15_000,
    stalledInterval: 5000,
    removeOnComplete: { count: 0 },
    removeOnFail: { count: 0 },
  });
  queue.on('error', report);
  worker.on('error', report);
  return {
    room: () => (redis.status === 'ready' ? CONCURRENCY : 0),
    async add(attempts) {
      // The id keeps an attempt that is still queued from being added twice.
      await queue.addBulk(
        attempts.map((data) => ({ name: 'attempt', data, opts: { jobId: `${data.id}-${data.failures}` } })),
      );
    },
    async close() {
      await Promise.all([worker.close(true), queue.close()]);
      connection.disconnect();
    },
  };
}
