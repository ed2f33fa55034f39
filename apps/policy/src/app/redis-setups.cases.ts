import { AUDIT_QUEUE } from '@toolgate/contracts';
import {
  describeWithServices,
  eventually,
  freePort,
  startOwnRedis,
  startPostgres,
  startSentinel,
  type Service,
} from '@toolgate/testing';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { callEvent } from '../audit/events.fixture';
import { newSecretKey, startTestPolicy } from './policy.fixture';

export default function (): void {
  describeWithServices(
    "a policy app on a company's Redis",
    () => {
      let postgres: Service;
      const TOOLGATE_SECRET_KEY = newSecretKey();
      const closers: (() => unknown)[] = [];
      beforeAll(async () => (postgres = await startPostgres()), 120_000);
      afterEach(async () => {
        for (const close of closers.splice(0).reverse()) await close();
      });
      afterAll(() => postgres.stop());

      async function start(redis: Service) {
        closers.push(() => redis.stop());
        const env = { DATABASE_URL: postgres.url, REDIS_URL: redis.url, TOOLGATE_SECRET_KEY };
        const policy = await startTestPolicy({ env });
        closers.push(() => policy.close());
        const status = async () => (await fetch(`${policy.url}/readyz`)).status;
        return { policy, status, ready: () => eventually(async () => expect(await status()).toBe(200)) };
      }

      function clientOf({ url }: Service): Redis {
        const redis = new Redis(url).on('error', () => {});
        closers.push(() => redis.disconnect());
        return redis;
      }

      test('is not ready while its Redis is a replica', async () => {
        const [server, other] = await Promise.all([startOwnRedis(), startOwnRedis()]);
        closers.push(() => other.stop());
        const { status, ready } = await start(server);
        const redis = clientOf(server);
        await redis.replicaof('127.0.0.1', new URL(other.url).port);
        expect(await status()).toBe(503);
        await redis.replicaof('NO', 'ONE');
        await ready();
      });

      test('stores what is queued on the new primary after a failover under Sentinel', async () => {
        const group = await startSentinel();
        const { policy, ready } = await start(group);
        const event = callEvent(await policy.tenant());
        const old = await group.settled();
        const queue = new Queue(AUDIT_QUEUE, { connection: clientOf(await group.failOver()) });
        closers.push(() => queue.close());
        // Silent, as a lost machine is.
        old.process.pause();
        await queue.add('events', { events: [event], bytes: {} });
        await eventually(async () => {
          expect((await policy.admin('GET', `/tenants/${event.tenant}/audit/export`)).text).toContain(event.id);
        });
        await ready();
      }, 300_000);

      test('refuses to start on Redis in cluster mode', async () => {
        const args = ['--cluster-enabled', 'yes', '--cluster-port', String(await freePort())];
        const server = await startOwnRedis({ args });
        // On a starved machine the first try may time out, which is no reason to refuse.
        await eventually(() => expect(start(server)).rejects.toThrow(/REDIS_URL: .*cluster mode/));
      });
    },
    { own: true },
  );
}
