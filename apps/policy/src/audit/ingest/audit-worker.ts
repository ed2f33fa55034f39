import { setTimeout as sleep } from 'node:timers/promises';
import { Inject, Injectable, type OnApplicationBootstrap, type OnApplicationShutdown } from '@nestjs/common';
import type { AuditEvent } from '@toolgate/audit-chain';
import { AUDIT_QUEUE, type AuditJob } from '@toolgate/contracts';
import { GroupCommit } from '@toolgate/group-commit';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import type { Job } from 'bullmq';
import type { Redis } from 'ioredis';
import { isOutage } from '../../platform/database/is-outage';
import { REDIS } from '../../platform/tokens';
import { AuditLog } from '../log/audit-log';
import { releaseBacklog, resetIdleBacklog, waitingJobs } from './audit-backlog';
import { quarantine, validateEvents } from './validate-events';

/** Jobs that are processed at once. Those that arrive during a write share the next write. */
const CONCURRENCY = 32;
const MAX_GROUP_BYTES = 8 * 2 ** 20;
const RETRY_MS = 500;
const LOCK_MS = 5000;
const STALLED_CHECK_MS = 1000;
const RESET_EVERY_MS = 5000;
const DRAIN_MS = 3000;

/** One job's events, and their size as its gateway counted it. */
interface Batch {
  events: AuditEvent[];
  bytes: number;
}

/** Moves events from the queue to the log. A job ends only when its events are stored; none is ever failed. */
@Injectable()
export class AuditWorker implements OnApplicationBootstrap, OnApplicationShutdown {
  private stop: (() => Promise<void>) | undefined;
  private readonly writes = new GroupCommit<Batch, void>({
    write: (batches) => this.storeBatches(batches),
    sizeOf: ({ bytes }) => bytes,
    maxSize: MAX_GROUP_BYTES,
  });

  constructor(
    private readonly log: AuditLog,
    @Inject(REDIS) private readonly redis: Redis | null,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    const { redis } = this;
    if (!redis) return;
    const { Worker } = await import('./bullmq');
    // A worker's commands block, and wait out an outage.
    const connection = redis
      .duplicate({
        enableOfflineQueue: true,
        maxRetriesPerRequest: null,
        autoResendUnfulfilledCommands: true,
        commandTimeout: undefined,
        socketTimeout: undefined,
      })
      .on('error', () => {});
    const worker = new Worker<AuditJob>(AUDIT_QUEUE, (job, token) => this.process(redis, job, token), {
      connection,
      concurrency: CONCURRENCY,
      lockDuration: LOCK_MS,
      stalledInterval: STALLED_CHECK_MS,
      maxStalledCount: Number.MAX_SAFE_INTEGER,
      runRetryDelay: RETRY_MS,
      removeOnComplete: { count: 0 },
    }).on('error', (err) => this.logger.debug({ err }, 'audit queue error'));
    const timer = setInterval(() => void resetIdleBacklog(redis, worker).catch(() => {}), RESET_EVERY_MS).unref();

    this.stop = async () => {
      clearInterval(timer);
      const deadline = Date.now() + DRAIN_MS;
      while (Date.now() < deadline && (await waitingJobs(redis, worker).catch(() => 0)) > 0) await sleep(20);
      // Whatever is left stays in Redis, for another replica or the next start.
      await Promise.race([worker.close(redis.status !== 'ready'), sleep(DRAIN_MS, undefined, { ref: false })]);
      connection.disconnect();
      await this.writes.idle();
    };
  }

  async onApplicationShutdown(): Promise<void> {
    await this.stop?.();
  }

  private async process(redis: Redis, job: Job<AuditJob | null>, token: string | undefined): Promise<void> {
    const bytes = Object.entries(job.data?.bytes ?? {}).filter(([, count]) => Number.isSafeInteger(count));
    try {
      const size = bytes.reduce((sum, [, count]) => sum + count, 0);
      await this.writes.add({ events: validateEvents(job.data), bytes: size });
    } catch {
      await sleep(RETRY_MS);
      // If this fails too, the job's lock runs out and it comes back as stalled.
      await job.moveToDelayed(Date.now() + RETRY_MS, token).catch(() => {});
      throw new (await import('./bullmq')).DelayedError();
    }
    releaseBacklog(redis, bytes).catch((err: unknown) => this.logger.debug({ err }, 'audit backlog not released'));
  }

  private async storeBatches(batches: Batch[]): Promise<void> {
    try {
      await this.store(batches.flatMap(({ events }) => events));
    } catch (err) {
      this.logger.warn({ err }, 'audit events stay queued');
      throw err;
    }
  }

  /** When the database is up and still refuses, halving the events finds the one at fault. */
  private async store(events: AuditEvent[]): Promise<void> {
    try {
      await this.log.write(events);
    } catch (error) {
      const [only] = events;
      if (isOutage(error) || (events.length === 1 && only?.type === 'quarantine')) throw error;
      if (events.length === 1) return this.store([quarantine(only, 'event: could not be stored')]);
      await this.store(events.slice(0, events.length >> 1));
      return this.store(events.slice(events.length >> 1));
    }
    for (const event of events) {
      if (event.type !== 'quarantine') continue;
      this.logger.error({ tenant: event.tenant, id: event.id, problem: event.problem }, 'audit event quarantined');
    }
  }
}
