import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { verifyExport } from '@toolgate/audit-chain';
import { describeWithServices, startPostgres, startRedis, temporaryFolder } from '@toolgate/testing';
import pg from 'pg';
import { ROOT, runCommand, runProgram, startCluster, startEmbedded, type Settings, type Toolgate } from '../harness';
import { calling, openScene, stopping } from '../harness/scene';

const TIMEOUT_MS = 180_000;
const folder = temporaryFolder('backup');
afterAll(() => folder.remove());

/** Runs the line of the backup page that starts with this program. */
async function runDocumented(program: string, env: Settings): Promise<void> {
  const [line] = new RegExp(`^${program} .*`, 'm').exec(readFileSync(join(ROOT, 'docs/backup.md'), 'utf8'))!;
  expect(await runProgram(['sh', '-c', line], { env, cwd: folder.path })).toMatchObject({ code: 0, stderr: '' });
}

/** Stores one of each kind of thing, and an approval to spend after the backup. A restore keeps the first and closes the second. */
async function fill(toolgate: Toolgate) {
  const { ask, decide, logged, refusal, server, tenant } = await openScene(toolgate, {
    source: { headers: { 'x-api-key': 'stored-secret' } },
    rules: [{ name: 'bookings', tools: ['depot/book'], effect: 'approve' }],
    script: ({ round, body, results }) => (round ? { text: results[0] } : calling(`depot__${body.model}`)),
  });
  const auditor = await toolgate.admin.createMember('auditor', tenant.name, 'auditor');
  const keyed = { model: 'peek', headers: { 'idempotency-key': 'once' } };
  const [answer, held] = [await ask(keyed), await ask({ model: 'book' })];
  await logged([{ outcome: 'ok' }, { decision: 'pending' }]);
  const read = (...routes: string[]) => Promise.all(routes.map((route) => auditor.get(`${tenant.path}/${route}`)));
  const { id: approval } = await decide(true);
  // A key's use is noted a while after its request.
  const contents = async () =>
    JSON.stringify(await read('config', 'keys'), (name, value) => (name === 'last_used_at' ? undefined : value));
  const [before, [log]] = [await contents(), await read('audit/export')];
  const [checkpoint, publicKey] = (await read('audit/checkpoint', 'audit/public-key')).map((v) => JSON.stringify(v));
  const resume = { model: 'book', headers: { 'x-toolgate-run': held.toolgate.run_id } };
  const spend = async () => expect((await ask(resume)).text).toBe('book ok');

  async function isRestored(cause: string): Promise<void> {
    expect(await contents()).toEqual(before);
    expect((await ask(keyed)).toolgate).toEqual(answer.toolgate);
    expect(await refusal(resume)).toMatchObject({ status: 409 });
    expect(await toolgate.admin.get(`${tenant.path}/approvals/${approval}`)).toMatchObject({ status: 'expired' });
    await ask({ model: 'purge' });
    expect(server.calls.map(({ name, headers }) => `${name} ${headers['x-api-key']}`)).toEqual(
      ['peek', 'book', 'purge'].map((name) => `${name} stored-secret`),
    );
    expect((await read('changes'))[0].data[0]).toMatchObject({ kind: 'restore', after: { cause, runs_closed: 1 } });
    expect(toolgate.logs()).toContain(`key app (${tenant.keyId}) of the tenant ${tenant.name}\n  member auditor`);
    expect((await read('audit/export'))[0].startsWith(log)).toBe(true);
    const lines = Readable.from((await read('audit/export'))[0].trimEnd().split('\n'));
    expect(await verifyExport(lines, checkpoint!, publicKey!)).toMatchObject({ ok: true });
  }
  return { spend, isRestored };
}

it(
  'restores an embedded Toolgate from a copy of its folder, and spends no approval twice',
  async () => {
    const toolgate = stopping(await startEmbedded());
    const { spend, isRestored } = await fill(toolgate);
    const [{ process, env }] = toolgate.gateways;
    await process.stop();
    await runDocumented('cp', { TOOLGATE_DATA_DIR: toolgate.dataDir });
    await process.start();
    await spend();
    await process.kill();
    env.TOOLGATE_DATA_DIR = join(folder.path, 'toolgate-backup');
    await process.start();
    await isRestored('folder_copied');
    await process.kill();
  },
  TIMEOUT_MS,
);

describeWithServices('a cluster', () => {
  it(
    'restores whole from a dump made while it served, and refuses a database from a newer release',
    async () => {
      const [cluster, postgres, redis] = await Promise.all([
        startCluster({ gateways: 1 }),
        startPostgres().then(stopping),
        startRedis().then(stopping),
      ]);
      stopping(cluster);
      const { spend, isRestored } = await fill(cluster);
      await runDocumented('pg_dump', { DATABASE_URL: cluster.postgres.url });
      await spend();
      const [[policy], [gateway]] = [cluster.policies, cluster.gateways];
      await Promise.all([gateway.process.kill(), policy.process.kill()]);
      await runDocumented('pg_restore', { DATABASE_URL: postgres.url });
      policy.env.DATABASE_URL = postgres.url;
      policy.env.REDIS_URL = gateway.env.REDIS_URL = redis.url;
      await Promise.all([policy.process.start(), gateway.process.start()]);
      await isRestored('dump_loaded');

      expect(await runCommand(['restore', 'declare'], policy.env)).toMatchObject({
        code: 0,
        stdout: expect.stringContaining('member auditor'),
      });
      expect((await cluster.admin.get('/restores/latest')).restore).toMatchObject({ cause: 'declared' });

      await policy.process.kill();
      const client = new pg.Client(postgres.url);
      await client.connect();
      await client.query("INSERT INTO _prisma_migrations (id, checksum, migration_name) VALUES ('1', '', '9999_next')");
      await client.end();
      expect(await runCommand(['policy'], policy.env)).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('The database is from a newer release (migration 9999_next)'),
      });
    },
    TIMEOUT_MS,
  );
});
