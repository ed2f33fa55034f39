import { AUDIT_BACKLOG_KEY, AUDIT_QUEUE, NOTICE_CHANNEL, type AuditJob, type Notice } from '@toolgate/contracts';
import { describeWithServices, eventually, freePort, startOwnRedis } from '@toolgate/testing';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { connectClusterLink } from './cluster-link';
import type { PolicyLink } from './policy-link';
import { intent, logger, outcome } from './policy-link.fixture';

describeWithServices(
  'a link over Redis',
  () => {
    let server: Awaited<ReturnType<typeof startOwnRedis>>;
    let redis: Redis;
    let queue: Queue<AuditJob>;
    let connection: PolicyLink;

    async function connect(): Promise<void> {
      const policyUrl = `http://127.0.0.1:${await freePort()}`;
      connection = await connectClusterLink({
        policyUrl,
        redisUrl: server.url,
        internalToken: 't',
        maxBacklogBytes: 5000,
        logger,
      });
      await connection.started;
    }

    async function expectWorking(): Promise<void> {
      const heard: Notice[] = [];
      const notice = { type: 'policy_changed', tenant: 'acme', revision: 3 };
      connection.ports.notices.subscribe((each) => heard.push(each));
      await eventually(async () => {
        await connection.ports.audit.write([outcome('acme')]);
        expect(await connection.limiter.take('bucket', 1000)).toBe(0);
        expect(await connection.limiter.enter('bucket', 1000)).not.toBeNull();
        await redis.publish(NOTICE_CHANNEL, 'not a notice');
        await redis.publish(NOTICE_CHANNEL, JSON.stringify(notice));
        expect(heard).toContainEqual(notice);
      });
      expect(await connection.ready()).toBe(true);
    }

    async function expectRefusals(): Promise<void> {
      const { ports, limiter } = connection;
      const tries = [ports.audit.write([intent('acme')]), limiter.take('bucket', 1), limiter.enter('bucket', 1)];
      const codes = ['audit_unavailable', 'limiter_unavailable', 'limiter_unavailable'];
      expect(await Promise.allSettled(tries)).toMatchObject(codes.map((code) => ({ reason: { code } })));
    }

    beforeEach(async () => {
      server = await startOwnRedis();
      redis = new Redis(server.url, { retryStrategy: () => 50, maxRetriesPerRequest: null }).on(
        'error',
        () => undefined,
      );
      queue = new Queue<AuditJob>(AUDIT_QUEUE, { connection: redis }).on('error', () => undefined);
      await queue.waitUntilReady();
    });
    afterEach(async () => {
      await connection.close();
      await queue.close();
      redis.disconnect();
      await server.stop();
    });

    it('queues a batch as one job that outlives Redis, with its bytes counted by tenant', async () => {
      await connect();
      const events = [intent('acme', '{"a":"\u0000\ud800"}'), intent('constructor'), outcome('acme')];
      await connection.ports.audit.write(events);
      await server.process.restart();
      const jobs = await queue.getWaiting();
      expect(jobs.map((job) => job.data.events)).toEqual([events]);
      expect(Object.keys(jobs[0]!.data.bytes)).toEqual(['acme', 'constructor']);
      expect(Number(await redis.hget(AUDIT_BACKLOG_KEY, 'acme'))).toBe(jobs[0]!.data.bytes.acme);
    });

    it('refuses only the calls of a tenant over its share, until they are stored', async () => {
      await connect();
      const { audit } = connection.ports;
      await audit.write([intent('loud', 'x'.repeat(5000))]);
      await expect(audit.write([intent('loud')])).rejects.toMatchObject({ code: 'rate_limited', tenants: ['loud'] });
      await audit.write([outcome('loud'), intent('quiet')]);
      await redis.hset(AUDIT_BACKLOG_KEY, 'loud', 0);
      await audit.write([intent('loud')]);
      expect(await queue.count()).toBe(3);
    });

    it('forgets a count that has no job behind it', async () => {
      await connect();
      await connection.ports.audit.write([intent('loud', 'x'.repeat(5000))]);
      await queue.drain();
      await connection.ports.audit.write([intent('loud')]);
      expect(Number(await redis.hget(AUDIT_BACKLOG_KEY, 'loud'))).toBeLessThan(5000);
    });

    it.each([
      ['appendonly', 'no'],
      ['appendfsync', 'everysec'],
      ['no-appendfsync-on-rewrite', 'yes'],
      ['maxmemory', '1gb', 'maxmemory-policy', 'allkeys-lru'],
    ])('acknowledges nothing from a Redis with %s %s, and leaves it a copy of each outcome', async (...settings) => {
      await redis.call('CONFIG', 'SET', ...settings);
      await connect();
      const events = [intent('acme'), outcome('acme')];
      for (let tries = 0; tries < 2; tries++) {
        await expect(connection.ports.audit.write(events)).rejects.toMatchObject({ code: 'audit_unavailable' });
      }
      expect((await queue.getWaiting()).map((job) => job.data.events)).toEqual([[events[1]]]);
    });

    it('stops trusting a Redis that hides its settings or gains a replica', async () => {
      await connect();
      const write = () => connection.ports.audit.write([outcome('acme')]);
      await redis.acl('SETUSER', 'default', '-config');
      await eventually(() => expect(write()).rejects.toMatchObject({ code: 'audit_unavailable' }));
      await redis.acl('SETUSER', 'default', '+config');
      await eventually(write);

      const replica = await startOwnRedis();
      const client = new Redis(replica.url);
      try {
        await client.replicaof('127.0.0.1', new URL(server.url).port);
        await eventually(() => expect(write()).rejects.toMatchObject({ code: 'audit_unavailable' }));
      } finally {
        client.disconnect();
        await replica.stop();
      }
    });

    it('starts without Redis, and recovers each time that it returns', async () => {
      await server.process.kill();
      await connect();
      expect(await connection.ready()).toBe(false);
      await expectRefusals();
      await server.process.start();
      await expectWorking();

      await server.process.kill();
      await expectRefusals();
      await server.process.start();
      await expectWorking();

      server.process.pause();
      await expectRefusals();
      server.process.resume();
      await expectWorking();
    });
  },
  { own: true },
);
