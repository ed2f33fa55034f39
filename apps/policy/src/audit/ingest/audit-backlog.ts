import { AUDIT_BACKLOG_KEY } from '@toolgate/contracts';
import type { QueueBase } from 'bullmq';
import type { Redis } from 'ioredis';

/** Subtracts from each tenant's count of queued bytes. A job may be delivered twice, so a count stops at zero. */
const RELEASE = `for i = 1, #ARGV, 2 do
  if redis.call('HINCRBY', KEYS[1], ARGV[i], ARGV[i + 1]) <= 0 then redis.call('HDEL', KEYS[1], ARGV[i]) end
end`;

/** EXISTS is 0 only if all three collections are empty. */
const RESET = `if redis.call('EXISTS', KEYS[2], KEYS[3], KEYS[4]) == 0 then redis.call('DEL', KEYS[1]) end`;

/** Subtracts stored bytes, given by tenant, from the counts that gateways compare with a tenant's share. */
export async function releaseBacklog(redis: Redis, bytes: readonly [string, number][]): Promise<void> {
  await redis.eval(RELEASE, 1, AUDIT_BACKLOG_KEY, ...bytes.flatMap(([tenant, count]) => [tenant, -count]));
}

/**
 * Clears the counts if the queue is empty. A gateway that crashes between counting and queueing leaves a count that no
 * job will release.
 */
export async function resetIdleBacklog(redis: Redis, queue: QueueBase): Promise<void> {
  await redis.eval(RESET, 4, AUDIT_BACKLOG_KEY, ...['wait', 'active', 'delayed'].map((state) => queue.toKey(state)));
}

export function waitingJobs(redis: Redis, queue: QueueBase): Promise<number> {
  return redis.llen(queue.toKey('wait'));
}
