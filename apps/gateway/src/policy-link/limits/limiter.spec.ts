import { once } from 'node:events';
import { newId, type Limiter } from '@toolgate/contracts';
import { connectRedis } from '@toolgate/server';
import { describeWithServices, eventually, startRedis } from '@toolgate/testing';
import type { Redis } from 'ioredis';
import { logger } from '../policy-link.fixture';
import { MemoryLimiter } from './memory-limiter';
import { RedisLimiter } from './redis-limiter';

/** `limiters` gives the limiter as each of two gateways sees it. */
function limiterContract(limiters: () => [Limiter, Limiter]): void {
  const ten = <T>(act: (limiter: Limiter) => Promise<T>) =>
    Promise.all(Array.from({ length: 10 }, (_, i) => act(limiters()[i % 2]!)));

  it('gives exactly the points of a minute, then the time to wait', async () => {
    const bucket = newId('bucket');
    const waits = await ten((limiter) => limiter.take(bucket, 4));
    expect(waits.filter((wait) => wait === 0)).toHaveLength(4);
    expect(waits.filter((wait) => wait >= 1 && wait <= 60)).toHaveLength(6);
    expect(await limiters()[0].take(newId('bucket'), 4)).toBe(0);
    expect(await limiters()[0].take(bucket, 100)).toBe(0);
  });

  it('gives exactly the slots, and one more for each that is freed, however often', async () => {
    const bucket = newId('bucket');
    const taken = (await ten((limiter) => limiter.enter(bucket, 3))).filter((leave) => leave !== null);
    expect(taken).toHaveLength(3);
    expect(await limiters()[0].enter(newId('bucket'), 3)).not.toBeNull();
    taken[0]!();
    taken[0]!();
    await eventually(async () => expect(await limiters()[1].enter(bucket, 3)).not.toBeNull());
    expect(await limiters()[0].enter(bucket, 3)).toBeNull();
  });
}

describe('in memory', () => {
  const limiter = new MemoryLimiter();
  limiterContract(() => [limiter, limiter]);
});

describeWithServices('in Redis', () => {
  let server: Awaited<ReturnType<typeof startRedis>>;
  let connections: [Redis, Redis];
  let limiters: [RedisLimiter, RedisLimiter];
  beforeAll(async () => {
    server = await startRedis();
    connections = await Promise.all([connectRedis(server.url, logger), connectRedis(server.url, logger)]);
    await Promise.all(connections.map((redis) => once(redis, 'ready')));
    limiters = [new RedisLimiter(connections[0]), new RedisLimiter(connections[1])];
  });
  afterAll(async () => {
    for (const limiter of limiters) limiter.close();
    for (const redis of connections) redis.disconnect();
    await server.stop();
  });

  limiterContract(() => limiters);

  it('renews a slot while its gateway lives, and frees it when the gateway dies', async () => {
    const dying = new RedisLimiter(connections[0], 600);
    await dying.enter('runs', 1);
    const lapse = async () => Number((await connections[1].zrange('toolgate:slots:v1:runs', 0, '0', 'WITHSCORES'))[1]);
    const first = await lapse();
    await eventually(async () => expect(await lapse()).toBeGreaterThan(first));
    dying.close();
    await eventually(async () => expect(await limiters[1].enter('runs', 1)).not.toBeNull());
  });
});
