import type { Limiter } from '@toolgate/contracts';
import { RateLimiterMemory } from 'rate-limiter-flexible';
import { MINUTE_COUNTER, takePoint } from './take-point';

export class MemoryLimiter implements Limiter {
  private readonly counter = new RateLimiterMemory(MINUTE_COUNTER);
  private readonly occupied = new Map<string, Set<() => void>>();

  take(bucket: string, perMinute: number): Promise<number> {
    return takePoint(this.counter, bucket, perMinute);
  }

  enter(bucket: string, slots: number): Promise<(() => void) | null> {
    const holders = this.occupied.get(bucket) ?? new Set();
    if (holders.size >= slots) return Promise.resolve(null);
    const leave = (): void => {
      if (holders.delete(leave) && holders.size === 0) this.occupied.delete(bucket);
    };
    this.occupied.set(bucket, holders.add(leave));
    return Promise.resolve(leave);
  }
}
