import { Inject, Injectable } from '@nestjs/common';
import { AUDIT_BACKLOG_KEY, AUDIT_QUEUE } from '@toolgate/contracts';
import { Metrics } from '@toolgate/telemetry';
import type { Redis } from 'ioredis';
import { REDIS } from '../../platform/tokens';

const sum = (counts: (number | string)[]): number => counts.reduce<number>((total, count) => total + Number(count), 0);

/** What gateways have queued and the log does not hold yet. An embedded gateway queues nothing. */
@Injectable()
export class QueueGauges {
  constructor(metrics: Metrics, @Inject(REDIS) redis: Redis | null) {
    metrics.gauge('audit_queue_jobs', 'Batches of audit events in the queue', () => (redis ? queuedJobs(redis) : 0));
    metrics.gauge('audit_queue_bytes', 'Bytes of audit events in the queue', async () =>
      redis ? sum(await redis.hvals(AUDIT_BACKLOG_KEY)) : 0,
    );
  }
}

async function queuedJobs(redis: Redis): Promise<number> {
  const { QueueKeys } = await import('./bullmq');
  const keyOf = (state: string): string => new QueueKeys().toKey(AUDIT_QUEUE, state);
  return sum(
    await Promise.all([redis.llen(keyOf('wait')), redis.llen(keyOf('active')), redis.zcard(keyOf('delayed'))]),
  );
}
