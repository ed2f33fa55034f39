import { newId, type Limiter } from '@toolgate/contracts';
import type { Redis } from 'ioredis';
import { RateLimiterRedis } from 'rate-limiter-flexible';
import { unavailable } from '../unavailable';
import { MINUTE_COUNTER, takePoint } from './take-point';

/**
 * A bucket is a sorted set of slots, each scored by when it lapses on Redis's clock.
 * ARGV: the lease in ms, the limit (negative for a renewal), then the slots to add.
 */
const OCCUPY = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
local limit = tonumber(ARGV[2])
if limit >= 0 and redis.call('ZCARD', KEYS[1]) >= limit then return 0 end
for i = 3, #ARGV do redis.call('ZADD', KEYS[1], now + ARGV[1], ARGV[i]) end
redis.call('PEXPIRE', KEYS[1], ARGV[1])
return 1`;

/** Counts in Redis. A slot is leased and renewed, so the slots of a gateway that dies free themselves. */
export class RedisLimiter implements Limiter {
  private readonly counter: RateLimiterRedis;
  private readonly held = new Map<string, Set<string>>();
  private readonly renewal: NodeJS.Timeout;

  constructor(
    private readonly redis: Redis,
    private readonly leaseMs = 15_000,
  ) {
    this.counter = new RateLimiterRedis({ ...MINUTE_COUNTER, storeClient: redis });
    this.renewal = setInterval(() => this.renew(), leaseMs / 3).unref();
  }

  take(bucket: string, perMinute: number): Promise<number> {
    return takePoint(this.counter, bucket, perMinute).catch(refuse);
  }

  async enter(bucket: string, slots: number): Promise<(() => void) | null> {
    const key = `toolgate:slots:v1:${bucket}`;
    const slot = newId('slot');
    if ((await this.redis.eval(OCCUPY, 1, key, this.leaseMs, slots, slot).catch(refuse)) === 0) return null;
    const held = this.held.get(key) ?? new Set();
    this.held.set(key, held.add(slot));
    return () => {
      if (held.delete(slot) && held.size === 0) this.held.delete(key);
      this.redis.zrem(key, slot).catch(leaveToLease);
    };
  }

  close(): void {
    clearInterval(this.renewal);
  }

  /** This also puts the slots back into a Redis that lost them. */
  private renew(): void {
    for (const [key, slots] of this.held) {
      this.redis.eval(OCCUPY, 1, key, this.leaseMs, -1, ...slots).catch(leaveToLease);
    }
  }
}

function refuse(cause: unknown): never {
  throw unavailable('limiter_unavailable', cause);
}

/** A slot that could not be freed lapses, and one that could not be renewed is renewed next time. */
function leaveToLease(): void {}
