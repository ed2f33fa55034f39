import { request } from 'node:http';
import { SettingsError, type Notice } from '@toolgate/contracts';
import {
  describeWithServices,
  eventually,
  freePort,
  startOwnPostgres,
  startOwnRedis,
  type OwnService,
} from '@toolgate/testing';
import { newSecretKey, startTestPolicy, type TestPolicy } from './policy.fixture';
import { refusal } from './refusal.fixture';
import { startPolicy } from './start-policy';

const valid = { TOOLGATE_ADMIN_TOKEN: 'a', TOOLGATE_INTERNAL_TOKEN: 'i', TOOLGATE_SECRET_KEY: newSecretKey() };

export default function (): void {
  test.each([
    [{ TOOLGATE_ADMIN_TOKEN: ' ' }, 'TOOLGATE_ADMIN_TOKEN'],
    [{ TOOLGATE_INTERNAL_TOKEN: 'i,a' }, 'TOOLGATE_INTERNAL_TOKEN'],
    [{ TOOLGATE_SECRET_KEY: 'CANARY' }, 'TOOLGATE_SECRET_KEY'],
    [{ TOOLGATE_POLICY_PORT: 'CANARY' }, 'TOOLGATE_POLICY_PORT'],
    [{ DATABASE_URL: 'mysql://CANARY' }, 'DATABASE_URL'],
    [{ DATABASE_URL: 'postgres://u:CANARY@127.0.0.1/db' }, 'REDIS_URL'],
    [{ REDIS_URL: 'redis://:CANARY@127.0.0.1' }, 'DATABASE_URL'],
  ])('%j stops start-up, naming %s and not its value', async (env, name) => {
    const error = await startPolicy({ env: { ...valid, ...env } }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(SettingsError);
    expect(error.message).toMatch(new RegExp(`^${name}: (?!.*CANARY)`));
  });

  test('a database that is not there stops start-up', async () => {
    const address = `127.0.0.1:${await freePort()}`;
    const env = { ...valid, DATABASE_URL: `postgres://u:p@${address}/db`, REDIS_URL: `redis://${address}` };
    await expect(startPolicy({ env })).rejects.toThrow('DATABASE_URL: could not connect to Postgres (ECONNREFUSED)');
  });

  test('closing finishes a request that is under way', async () => {
    const policy = await startTestPolicy();
    const headers = { authorization: `Bearer ${policy.env.TOOLGATE_ADMIN_TOKEN}`, expect: '100-continue' };
    const put = request(`${policy.url}/admin/v1/tenants/late`, { method: 'PUT', headers });
    await new Promise((resolve) => put.once('continue', resolve).flushHeaders());
    const closed = policy.close();
    await eventually(() => expect(policy.app.getHttpServer().listening).toBe(false));
    const status = await new Promise((resolve) =>
      put.on('response', (answer) => resolve(answer.resume().statusCode)).end('{}'),
    );
    await closed;
    expect(status).toBe(200);
  });

  describeWithServices(
    'while a service is down',
    () => {
      let postgres: OwnService;
      let redis: OwnService;
      let policy: TestPolicy;
      let tenant: string;
      let days = 0;
      const status = async (path: string) => (await fetch(policy.url + path)).status;
      const edit = () => policy.admin('PATCH', `/tenants/${tenant}`, { retention_days: ++days });
      const patiently = <T>(check: () => Promise<T>) => eventually(check, { timeoutMs: 30_000 });

      beforeAll(async () => {
        [postgres, redis] = await Promise.all([startOwnPostgres(), startOwnRedis()]);
        const env = { DATABASE_URL: postgres.url, REDIS_URL: redis.url, TOOLGATE_DATABASE_TIMEOUT_SECONDS: '1.5' };
        policy = await startTestPolicy({ env });
        tenant = await patiently(() => policy.tenant());
      });
      afterAll(async () => {
        await policy.close();
        await Promise.all([postgres.stop(), redis.stop()]);
      });

      test.each([
        ['killed', 'kill', 'start'],
        ['paused', 'pause', 'resume'],
      ] as const)('Postgres %s gives 503, and recovery is unaided', async (_how, down, up) => {
        await postgres.process[down]();
        try {
          const [edited, ready] = await Promise.all([
            edit(),
            status('/readyz'),
            expect(policy.plane.feed.changes({ since: 0 })).rejects.toMatchObject({ code: 'policy_unavailable' }),
            expect(policy.tenant()).rejects.toThrow('policy_unavailable'),
          ]);
          expect([refusal(edited), ready, await status('/healthz')]).toEqual([
            [503, 'policy_unavailable', null],
            503,
            200,
          ]);
        } finally {
          await postgres.process[up]();
        }
        await patiently(async () => expect([await status('/readyz'), (await edit()).status]).toEqual([200, 200]));
      });

      test('a transaction that Postgres left unanswered is rolled back, and its connection is not used again', async () => {
        const stalled = policy.database.$transaction(async (tx) => {
          await tx.tenant.update({ where: { name: tenant }, data: { record_prompts: true } });
          postgres.process.pause();
          await tx.$queryRaw`SELECT 1`;
        });
        await expect(stalled.finally(() => postgres.process.resume())).rejects.toThrow('Connection terminated');
        await patiently(async () => expect((await edit()).body).toMatchObject({ record_prompts: false }));
      });

      test('without Redis edits still commit, and notices flow again when it is back', async () => {
        const heard: Notice[] = [];
        policy.plane.notices.subscribe((notice) => heard.push(notice));
        await redis.process.kill();
        expect(await status('/readyz')).toBe(503);
        await patiently(async () => expect((await edit()).status).toBe(200));
        await redis.process.start();
        await patiently(async () => {
          await edit();
          expect([await status('/readyz'), heard.length > 0]).toEqual([200, true]);
        });
      });
    },
    { own: true },
  );
}
