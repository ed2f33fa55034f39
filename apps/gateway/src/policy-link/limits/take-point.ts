import type { RateLimiterMemory, RateLimiterRedis } from 'rate-limiter-flexible';

/** One counter serves every limit, so that an edited limit applies to the minute under way. */
export const MINUTE_COUNTER = { keyPrefix: 'toolgate:rate:v1', points: 1, duration: 60 };

/** Returns 0, or the seconds until the bucket's minute ends. */
export async function takePoint(
  counter: RateLimiterMemory | RateLimiterRedis,
  bucket: string,
  perMinute: number,
): Promise<number> {
  // Unlike `consume`, `penalty` adds a point without comparing the total to the counter's own limit.
  const { consumedPoints, msBeforeNext } = await counter.penalty(bucket);
  return consumedPoints <= perMinute ? 0 : Math.max(1, Math.ceil(msBeforeNext / 1000));
}
