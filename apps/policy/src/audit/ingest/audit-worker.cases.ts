import { AUDIT_BACKLOG_KEY, AUDIT_QUEUE } from '@toolgate/contracts';
import { describeWithServices, eventually, startOwnPostgres, startOwnRedis } from '@toolgate/testing';
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { newSecretKey, startTestPolicy, type TestPolicy } from '../../app/policy.fixture';
import { SigningKeys } from '../../platform/secrets/signing-keys';
import { rotateSecrets } from '../..';
import { logOf, newLog } from '../audit.fixture';
import { callEvent, outcomeEvent } from '../events.fixture';
import { AuditLog } from '../log/audit-log';

export default function (): void {
  describeWithServices(
    'two policy replicas',
    () => {
      let postgres: Awaited<ReturnType<typeof startOwnPostgres>>;
      let server: Awaited<ReturnType<typeof startOwnRedis>>;
      let one: TestPolicy;
      let two: TestPolicy;
      let redis: Redis;
      let queue: Queue;

      const start = async (env: Record<string, string>) => {
        one = await startTestPolicy({ env });
        two = await startTestPolicy({ env: one.env });
      };
      const stop = () => Promise.all([one?.close(), two?.close()]);
      const enqueue = async (tenant: string, events: unknown) => {
        await redis.hincrby(AUDIT_BACKLOG_KEY, tenant, 100);
        await queue.add('events', { events, bytes: { [tenant]: 100 } });
      };
      const drained = () =>
        eventually(async () => {
          expect(await queue.getJobCountByTypes('waiting', 'active', 'delayed', 'failed', 'completed')).toBe(0);
          expect(await redis.hgetall(AUDIT_BACKLOG_KEY)).toEqual({});
        });

      beforeAll(async () => {
        [postgres, server] = await Promise.all([startOwnPostgres(), startOwnRedis()]);
        await start({ DATABASE_URL: postgres.url, REDIS_URL: server.url });
        redis = new Redis(server.url, { maxRetriesPerRequest: null }).on('error', () => {});
        queue = new Queue(AUDIT_QUEUE, { connection: redis }).on('error', () => {});
      }, 120_000);

      afterAll(async () => {
        await stop();
        await queue?.close();
        redis?.disconnect();
        await Promise.all([postgres.stop(), server.stop()]);
      });

      it('append to the same chains at once with no deadlock, gap, fork or repeat', async () => {
        const logs = [await newLog(one), await newLog(one), await newLog(two)];
        const writers = Array.from({ length: 8 }, async (_, writer) => {
          const policy = writer % 2 ? one : two;
          const audit = policy.app.get(AuditLog);
          for (let batch = 0; batch < 15; batch++) {
            const calls = logs.flatMap(({ tenant }) => [1, 2].map(() => callEvent(tenant, { definition: '{}' })));
            const events = [...calls, ...calls.map((call) => outcomeEvent(call))];
            if (batch % 2) events.reverse();
            await Promise.all([
              writer < 4 ? audit.write(events) : policy.database.$transaction((tx) => audit.append(tx, events)),
              batch % 5 === 0 && one.app.get(AuditLog).write(events),
              batch % 7 === 0 && logOf(policy, logs[0]!.tenant).ids({ limit: '1' }),
            ]);
          }
        });
        await Promise.all(writers);
        for (const log of logs) {
          expect(await log.verify()).toMatchObject({ ok: true, verified: 481 });
          expect(await log.ids({ outcome: 'ok', limit: '1000' })).toHaveLength(240);
        }
      }, 120_000);

      it('quarantine a bad event and store those around it', async () => {
        const log = await newLog(one);
        const [first, last] = [callEvent(log.tenant), callEvent(log.tenant)];
        const bad = [{ ...callEvent(log.tenant), version: 2 }, callEvent(log.tenant, { time: 'noon' })];
        await enqueue(log.tenant, [first, ...bad, callEvent('no\0tenant'), last]);
        await enqueue(log.tenant, 'nonsense');
        await enqueue(log.tenant, [first, ...bad]);
        await drained();

        expect((await log.ids()).sort()).toEqual([first.call_id, last.call_id].sort());
        const { data } = (await log.get('audit/quarantine')).body;
        expect(data.map(({ received }: { received: string }) => JSON.parse(received))).toEqual(bad.toReversed());
        expect(data[0].problem).toMatch(/^time/);
        expect((await log.get('overview')).body.quarantined).toBe(2);
        expect((await logOf(one, '*').get('audit/quarantine')).body.data).toHaveLength(2);
        expect(await log.verify()).toMatchObject({ ok: true, verified: 5 });
      });

      it('quarantine an event that Postgres itself refuses', async () => {
        const log = await newLog(one);
        await one.database.$executeRaw`ALTER TABLE audit_events ADD CHECK (header NOT LIKE '%"tool":"refused"%')`;
        const events = ['a', 'refused', 'b'].map((tool) => callEvent(log.tenant, { tool }));
        await enqueue(log.tenant, events);
        await drained();
        expect(await log.ids()).toHaveLength(2);
        expect((await log.get('audit/quarantine')).body.data).toMatchObject([{ received: JSON.stringify(events[1]) }]);
      });

      it('keep events queued while Postgres is down, and carry on after Redis restarts', async () => {
        const log = await newLog(one);
        const call = callEvent(log.tenant);
        await postgres.process.kill();
        await expect(log.write(call)).rejects.toMatchObject({ code: 'audit_unavailable' });
        await enqueue(log.tenant, [call]);
        await eventually(async () => expect(await queue.getDelayedCount()).toBe(1));
        await server.process.restart();
        await postgres.process.start();
        await enqueue(log.tenant, [outcomeEvent(call)]);
        await drained();
        expect(await eventually(() => log.ids({ outcome: 'ok' }))).toEqual([call.call_id]);
        expect((await log.get('audit/quarantine')).body.data).toEqual([]);
      }, 120_000);

      it('agree on one key of each kind, and keep it when secrets are rotated', async () => {
        const log = await newLog(one);
        const contextKeys = (policy: TestPolicy) => policy.app.get(SigningKeys).contextKeys();
        const [keys, twin] = await Promise.all([contextKeys(one), contextKeys(two)]);
        expect(twin).toEqual(keys);
        const { d, ...published } = keys.private_key;
        expect(keys.public_keys).toEqual([{ ...published, alg: 'ES256', crv: 'P-256' }]);
        expect(JSON.stringify(await one.database.signingKey.findMany())).not.toContain(d);
        const checkpoint = (await log.get('audit/checkpoint')).text;

        await stop();
        const newest = newSecretKey();
        await rotateSecrets({ env: { ...one.env, TOOLGATE_SECRET_KEY: `${newest},${one.env.TOOLGATE_SECRET_KEY}` } });
        await start({ ...one.env, TOOLGATE_SECRET_KEY: newest });
        expect(await contextKeys(two)).toEqual(keys);
        expect(await logOf(one, log.tenant).verify(checkpoint)).toMatchObject({ ok: true });
      }, 120_000);

      it('take over the job of a worker that died, and clear the count that a gateway leaked', async () => {
        const { tenant } = await newLog(one);
        await stop();
        const call = callEvent(tenant);
        await enqueue(tenant, [call]);
        await redis.hincrby(AUDIT_BACKLOG_KEY, 'leaked', 5);
        const dying = new Worker(AUDIT_QUEUE, null, { connection: redis, lockDuration: 100 });
        await eventually(async () => expect(await dying.getNextJob('token')).toBeDefined());
        await dying.close(true);

        await start(one.env);
        await drained();
        expect(await logOf(one, tenant).ids()).toEqual([call.call_id]);
      }, 120_000);
    },
    { own: true },
  );
}
