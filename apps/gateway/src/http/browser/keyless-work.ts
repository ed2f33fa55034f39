import { Injectable } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import type { HttpExchange } from '../http-exchange';

export const LANE = { running: 16, waiting: 256 };
export const MAX_LANES = 64;

interface Lane {
  running: number;
  readonly waiting: (() => void)[];
}

/** Bounds what requests with no key have under way in the policy app, so that they cannot crowd out the others. */
@Injectable()
export class KeylessWork {
  /** Only those with work under way. */
  private readonly lanes = new Map<string, Lane>();

  /** Each route of each tenant takes turns by itself, so that one which waits on a slow issuer delays no other. */
  async run<T>({ reply: { request } }: HttpExchange, work: () => Promise<T>): Promise<T> {
    const name = `${request.routeOptions.url} ${(request.params as { tenant?: string }).tenant}`;
    const known = this.lanes.get(name);
    if (known ? known.waiting.length >= LANE.waiting : this.lanes.size >= MAX_LANES) {
      throw new ToolgateError('rate_limited', 'Too many sign-ins are under way. Try again.', { retryAfterSeconds: 1 });
    }
    const lane = known ?? { running: 0, waiting: [] };
    this.lanes.set(name, lane);
    if (lane.running < LANE.running) lane.running++;
    else await new Promise<void>((resolve) => lane.waiting.push(resolve));
    try {
      return await work();
    } finally {
      const next = lane.waiting.shift();
      if (next) next();
      else if (--lane.running === 0) this.lanes.delete(name);
    }
  }
}
