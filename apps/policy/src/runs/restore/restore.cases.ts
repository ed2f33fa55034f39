import { cpSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import {
  describeWithServices,
  eventually,
  seedDataFolder,
  startPostgres,
  startRedis,
  temporaryFolder,
  type Service,
} from '@toolgate/testing';
import { Redis } from 'ioredis';
import { newSecretKey, startTestPolicy, type TestPolicy } from '../../app/policy.fixture';
import { logOf } from '../../audit/audit.fixture';
import { TestApp } from '../runs.fixture';
import { MARK_KEY, RestoreWatch } from './restore-watch';

const latest = async (policy: TestPolicy) => (await policy.admin('GET', '/restores/latest')).body.restore;

export default function (): void {
  test('a data folder counts as restored when it is a copy, and not when it was restarted or moved', async () => {
    const folder = temporaryFolder('restore');
    const [first, moved, backup] = ['first', 'moved', 'backup'].map((name) => join(folder.path, name)) as string[];
    const env = { TOOLGATE_SECRET_KEY: newSecretKey() };
    const causeAtStart = async (dataDir = moved) => {
      const policy = await startTestPolicy({ env, dataDir });
      return (await latest(policy).finally(policy.close))?.cause;
    };
    await seedDataFolder(first!);
    expect(await causeAtStart(first)).toBeUndefined();
    renameSync(first!, moved!);
    cpSync(moved!, backup!, { recursive: true, preserveTimestamps: true });
    expect(await causeAtStart()).toBeUndefined();
    // Copied over the folder, each file keeps its inode.
    cpSync(backup!, moved!, { recursive: true, preserveTimestamps: true });
    expect(await causeAtStart()).toBe('folder_copied');
    await folder.remove();
  }, 180_000);

  describeWithServices('on Postgres', () => {
    let services: Service[];
    let policy: TestPolicy;
    let redis: Redis;

    beforeAll(async () => {
      services = await Promise.all([startPostgres(), startRedis()]);
      policy = await startTestPolicy({ env: { DATABASE_URL: services[0]!.url, REDIS_URL: services[1]!.url } });
      redis = new Redis(services[1]!.url);
    }, 120_000);
    afterAll(async () => {
      await policy.close();
      redis.disconnect();
      await Promise.all(services.map((service) => service.stop()));
    });

    /**
     * Stops the app, and takes its marked events away with every id kept, as a disk's snapshot or a lagging standby
     * would. Background work logs too, so a mark may be in any tenant's chain.
     */
    async function stopAndGoBack() {
      const restored = Date.parse((await latest(policy)).time) + 1;
      const marks = async () => [policy.app.get(RestoreWatch).mark, JSON.parse((await redis.get(MARK_KEY))!)];
      await policy.tenant();
      await eventually(async () => expect((await marks()).map(({ time }) => time > restored)).toEqual([true, true]));
      await policy.app.get(RestoreWatch).onModuleDestroy();
      const { mark } = await policy.plane.storage.status({ seen: null });
      const OR = (await marks()).map(({ tenant, seq }) => ({ tenant, seq: { gte: seq } }));
      await policy.database.auditEvent.deleteMany({ where: { OR } });
      await policy.close();
      return mark;
    }

    test('a second replica is no restore', async () => {
      await policy.tenant();
      const replica = await startTestPolicy({ env: policy.env });
      expect(await latest(replica).finally(replica.close)).toBeNull();
    });

    test('a declared restore closes what is open, is logged in each chain, and lists what to review', async () => {
      const [app, idle] = [await TestApp.on(policy), await policy.tenant()];
      const { tenant } = app.scope;
      const key = (await policy.admin('POST', `${app.path}/keys`, { name: 'app' })).body;
      const operator = await policy.member(tenant, 'operator', 'Olga');
      const [running, finished] = [await app.start(), await app.start()];
      await app.commit(finished, { release: 'completed' });
      const [pending, approved] = [await app.hold(), await app.hold()];
      await app.decide(approved.id, true);
      expect((await operator('POST', '/restores')).status).toBe(403);

      const { status, body } = await policy.admin('POST', '/restores');
      await policy.admin('POST', `${app.path}/keys`, { name: 'newer' });
      expect([status, await latest(policy)]).toEqual([201, body]);
      expect(body).toMatchObject({
        cause: 'declared',
        approvals_expired: 2,
        runs_closed: 1,
        reviewed_at: null,
        keys: [{ tenant, id: key.id, name: 'app' }],
        members: [{ name: 'Olga' }],
      });
      for (const { id } of [pending, approved]) expect(await app.approval(id)).toMatchObject({ status: 'expired' });
      expect(await app.commit(null, { spend: [approved.id] })).toBe('spent');
      expect(await app.commit(running, { entries: ['late'] })).toBe('fenced');
      const stored = ({ run_id }: { run_id: string }) => policy.database.run.findUnique({ where: { id: run_id } });
      expect([await stored(running), await stored(finished)]).toMatchObject([
        { status: 'unknown' },
        { status: 'completed' },
      ]);

      for (const [name, runs_closed] of [
        [tenant, 1],
        [idle, 0],
        ['*', 1],
      ] as const) {
        const log = logOf(policy, name);
        expect((await log.get('changes')).body.data.filter(({ kind }: any) => kind === 'restore')).toMatchObject([
          { name: body.id, member: 'admin', after: { cause: 'declared', runs_closed } },
        ]);
        expect(await log.verify()).toMatchObject({ ok: true });
      }
      expect((await policy.admin('POST', '/restores/none/review')).status).toBe(404);
      await policy.admin('POST', `/restores/${body.id}/review`);
      expect(await latest(policy)).toMatchObject({ reviewed_by: 'admin', reviewed_at: expect.any(String) });
    });

    test('a restore ends the sign-ins of MCP clients', async () => {
      const tenant = await policy.tenant();
      await policy.database.issuer.create({ data: { tenant, name: 'corp', settings: {}, secrets: '', revision: 1 } });
      const client = { client_hash: '', client_name: 'Editor', redirect_uri: '' };
      const signIn = { id: 'sin_1', tenant, issuer: 'corp', binding: '', user: 'ann', sealed: '' };
      await policy.database.mcpSignIn.create({ data: { ...signIn, ...client, expires_at: new Date('2999-01-01') } });
      await policy.admin('POST', '/restores');
      expect(await policy.database.mcpSignIn.count()).toBe(0);
    });

    test('a Redis that has seen a later state shows a restore before the app serves', async () => {
      const before = await policy.database.restore.count();
      await stopAndGoBack();
      policy = await startTestPolicy({ env: policy.env });
      expect(await latest(policy)).toMatchObject({ cause: 'later_state_seen' });
      expect(await policy.database.restore.count()).toBe(before + 1);
    });

    test('so does a gateway, once', async () => {
      const before = await policy.database.restore.count();
      const seen = await stopAndGoBack();
      await redis.del(MARK_KEY);
      policy = await startTestPolicy({ env: policy.env });
      await policy.plane.storage.status({ seen: { ...seen!, installation: 'another' } });
      expect(await policy.database.restore.count()).toBe(before);
      await Promise.all([1, 2, 3].map(() => policy.plane.storage.status({ seen })));
      expect(await policy.database.restore.count()).toBe(before + 1);
    });

    test('rows that were loaded again into the same tables are a restore', async () => {
      await policy.database
        .$executeRaw`WITH old AS (DELETE FROM place RETURNING *) INSERT INTO place SELECT * FROM old`;
      await eventually(async () => expect(await latest(policy)).toMatchObject({ cause: 'dump_loaded' }));
    });
  });
}
