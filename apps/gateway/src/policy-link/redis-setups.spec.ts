import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect as dial, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createSecureContext, createServer } from 'node:tls';
import { NOTICE_CHANNEL, type GatewayEvent, type Notice, type Storage } from '@toolgate/contracts';
import {
  describeWithServices,
  eventually,
  freePort,
  selfSignedPem,
  startOwnRedis,
  startSentinel,
  temporaryFolder,
} from '@toolgate/testing';
import { Redis } from 'ioredis';
import { connectClusterLink } from './cluster-link';
import { intent, logger as silent } from './policy-link.fixture';

describeWithServices(
  "a gateway on a company's Redis",
  () => {
    const closers: (() => unknown)[] = [];
    afterEach(async () => {
      for (const close of closers.splice(0).reverse()) await close();
    });

    async function own<T extends { stop(): unknown }>(starting: Promise<T>): Promise<T> {
      const service = await starting;
      closers.push(() => service.stop());
      return service;
    }

    function clientOf({ url }: { url: string }): Redis {
      const redis = new Redis(url).on('error', () => {});
      closers.push(() => redis.disconnect());
      return redis;
    }

    /** `stored` has the events that went to the policy app. */
    async function connect(redisUrl: string, logger = silent) {
      const policyUrl = `http://127.0.0.1:${await freePort()}`;
      const link = await connectClusterLink({ policyUrl, redisUrl, internalToken: 't', maxBacklogBytes: 1e6, logger });
      closers.push(() => link.close());
      const stored: GatewayEvent[] = [];
      link.ports.storage.appendEvents = (async ({ events }) => void stored.push(...events)) as Storage['appendEvents'];
      await link.started;
      const becomes = (ready: boolean) => eventually(async () => expect(await link.ready()).toBe(ready));
      return { link, stored, becomes };
    }

    /** On a starved machine the first try may time out, which is no reason to refuse. */
    const refuses = (url: string, message: RegExp) => eventually(() => expect(connect(url)).rejects.toThrow(message));

    it('loses no event when its primary becomes a replica, and is not ready until it has a primary again', async () => {
      const [server, other] = await Promise.all([own(startOwnRedis()), own(startOwnRedis())]);
      const redis = clientOf(server);
      const { link, stored, becomes } = await connect(server.url);
      await becomes(true);

      await redis.replicaof('127.0.0.1', new URL(other.url).port);
      const event = intent('acme');
      await link.ports.audit.write([event]);
      expect(stored).toEqual([event]);
      await expect(link.limiter.take('bucket', 5)).rejects.toMatchObject({ code: 'limiter_unavailable' });
      expect(await link.ready()).toBe(false);

      await redis.replicaof('NO', 'ONE');
      await becomes(true);
      // Neither refused write was sent again.
      expect(await redis.keys('*')).toEqual([]);
    });

    it('finds the new primary behind an address that has moved', async () => {
      const [first, second] = await Promise.all([own(startOwnRedis()), own(startOwnRedis())]);
      let target = first;
      const pem = selfSignedPem('localhost');
      // As a hosted Redis does, it serves only a client that names the host.
      const front = createServer(
        { SNICallback: (_name, done) => done(null, createSecureContext({ key: pem, cert: pem })) },
        (near) => {
          const far = dial(Number(new URL(target.url).port), '127.0.0.1');
          near.on('error', () => {}).pipe(far.on('error', () => {}));
          far.pipe(near);
        },
      );
      await once(front.listen(0, '127.0.0.1'), 'listening');
      const folder = temporaryFolder('ca');
      closers.push(() => front.close(), folder.remove);
      const ca = join(folder.path, 'ca.pem');
      writeFileSync(ca, pem);
      const url = `rediss://localhost:${(front.address() as AddressInfo).port}?sslrootcert=${ca}`;
      await expect(connect(`${url}.missing`)).rejects.toThrow(/REDIS_URL: .*ca\.pem\.missing/);
      const { link, becomes } = await connect(url);
      await becomes(true);

      target = second;
      await clientOf(first).replicaof('127.0.0.1', new URL(second.url).port);
      await eventually(() => link.limiter.take('bucket', 5));
      expect(await clientOf(second).keys('*bucket')).toHaveLength(1);
    });

    it('follows a failover under Sentinel, and never trusts such a Redis with an event', async () => {
      const group = await own(startSentinel());
      const old = await group.settled();
      const { link, stored, becomes } = await connect(group.url.replace('//', `//127.0.0.1:${await freePort()},`));
      const heard: Notice[] = [];
      link.ports.notices.subscribe((notice) => heard.push(notice));
      await becomes(true);
      await eventually(() => link.limiter.take('before', 5));
      const replica = clientOf(group.servers.find((server) => server !== old)!);
      await eventually(async () => expect(await replica.keys('*before')).toHaveLength(1));

      await group.failOver();
      await old.process.kill();
      await eventually(async () => {
        expect(await link.limiter.take('before', 1)).toBeGreaterThan(0);
        await replica.publish(NOTICE_CHANNEL, JSON.stringify({ type: 'policy_changed', tenant: 'acme', revision: 3 }));
        expect(heard).not.toEqual([]);
      });

      // A primary that has just restarted looks as if it had no replica.
      await (await group.primary()).process.restart();
      const restarted = await connect(group.url);
      await restarted.link.ports.audit.write([intent('acme')]);
      await link.ports.audit.write([intent('acme')]);
      expect([stored.length, restarted.stored.length]).toEqual([1, 1]);

      await refuses(group.url.replace(/\+sentinel|\/toolgate/g, ''), /redis\+sentinel:/);
      await expect(connect(group.url.replace('/toolgate', ''))).rejects.toThrow("REDIS_URL: must name the primary's");
    }, 300_000);

    it('refuses to start on Redis in cluster mode, or says so once it is up', async () => {
      const args = ['--cluster-enabled', 'yes', '--cluster-port', String(await freePort())];
      const server = await own(startOwnRedis({ args }));
      await refuses(server.url, /REDIS_URL: .*cluster mode/);
      await clientOf(server).call('CLUSTER', 'ADDSLOTSRANGE', 0, 16383);
      await refuses(`${server.url}/1`, /REDIS_URL: .*cluster mode/);

      await server.process.kill();
      const errors: unknown[] = [];
      const { link } = await connect(
        server.url,
        Object.assign(Object.create(silent), { error: errors.push.bind(errors) }),
      );
      await server.process.start();
      await eventually(async () => {
        expect(await link.ready()).toBe(false);
        expect(errors).toContainEqual(expect.stringContaining('cluster mode'));
      });
    });
  },
  { own: true },
);
