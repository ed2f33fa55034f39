import { join } from 'node:path';
import { verifyExport } from '@toolgate/audit-chain';
import { describeWithServices, seedDataFolder, startPostgres, startRedis, temporaryFolder } from '@toolgate/testing';
import { Admin, clusterSecrets, commandProcess, embeddedSettings, type Settings, type Toolgate } from '../harness';
import { calling, DEPOT, openScene, stopping } from '../harness/scene';
import { releasedCommand } from './released-build.fixture';

const TIMEOUT_MS = 240_000;
const folder = temporaryFolder('upgrade');
let released: string[];

beforeAll(async () => void (released = await releasedCommand()), TIMEOUT_MS);
afterAll(() => folder.remove());

/** Has the release store one of each kind of thing, and then checks that all of it works in this build. */
async function upgrade(env: Settings): Promise<void> {
  const urls = [env.TOOLGATE_GATEWAY_PORT, env.TOOLGATE_POLICY_PORT].map((port) => `http://127.0.0.1:${port}`);
  const [before, after] = [
    commandProcess('start', { env, urls, command: released }),
    commandProcess('start', { env, urls }),
  ];
  for (const process of [before, after]) stopping({ stop: () => process.kill() });
  const admin = new Admin(urls[1]!, env.TOOLGATE_ADMIN_TOKEN!);
  const toolgate = { admin, gateways: [{ url: urls[0] }] } as unknown as Toolgate;
  await before.start();

  const { ask, decide, logged, model, server, tenant } = await openScene(toolgate, {
    server: { instructions: 'Peek before you book.' },
    source: { pin: true, headers: { 'x-api-key': 'stored-secret' } },
    rules: [{ name: 'bookings', tools: ['depot/book'], effect: 'approve' }],
    script: ({ round, body, results }) =>
      round || body.model === 'talk'
        ? { text: results[0] ?? 'Noted.' }
        : calling(`depot__${body.model}`, { id: 'pay_1' }),
  });
  const { responses } = tenant.openai(toolgate.gateways[0]);
  const auditor = await admin.createMember('auditor', tenant.name, 'auditor');
  const read = (route: string) => auditor.get(`${tenant.path}/${route}`);
  const keyed = { model: 'peek', user: 'ada@example.com', headers: { 'idempotency-key': 'once' } };
  const answer = await ask(keyed);
  const response = await responses.create({
    model: 'peek',
    user: keyed.user,
    input: 'Remember the heron.',
    tools: [{ ...DEPOT, require_approval: 'never' } as any],
  });
  const held = await ask({ model: 'book' });
  const calls = await logged([{ outcome: 'ok' }, { outcome: 'ok' }, { decision: 'pending' }]);
  const [config, keys] = [await read('config'), await read('keys')];
  const [checkpoint, publicKey] = [await read('audit/checkpoint'), await read('audit/public-key')];
  const exported = await read('audit/export');

  expect(await before.stop()).toBe(0);
  await after.start();

  expect(await admin.get('/restores/latest')).toEqual({ restore: null });
  expect([await read('config'), await read('keys')]).toMatchObject([config, keys]);
  expect(await read('sources/depot')).toMatchObject({ allowed_resources: [], allowed_prompts: [] });
  expect((await tenant.calls({ argument: 'pay_1' })).reverse()).toMatchObject(calls);

  const rounds = model.requests.length;
  expect(await ask(keyed)).toMatchObject({ text: 'peek ok', toolgate: answer.toolgate });
  expect([model.requests.length, server.calls.length]).toEqual([rounds, 2]);

  await decide(true);
  const resume = { model: 'book', headers: { 'x-toolgate-run': held.toolgate.run_id } };
  expect([(await ask(resume)).text, (await ask(resume)).text]).toEqual(['book ok', 'book ok']);
  expect((await ask({ model: 'peek' })).text).toBe('peek ok');
  expect(server.calls.map(({ name, headers }) => `${name} ${headers['x-api-key']}`)).toEqual(
    ['peek', 'peek', 'book', 'peek'].map((name) => `${name} stored-secret`),
  );

  // The release pinned no instructions, so they wait for review while the tools above stay in use.
  expect(model.requests.at(-1)!.text).not.toContain('Peek before you book.');
  expect((await read('sources/depot/changes')).data).toMatchObject([{ kind: 'instructions', pin: 'new' }]);

  await responses.create({ model: 'talk', user: keyed.user, input: 'Which bird?', previous_response_id: response.id });
  expect(JSON.stringify(model.requests.at(-1)!.body)).toMatch(/Remember the heron\..*peek ok.*Which bird\?/);

  expect((await read('audit/export')).startsWith(exported)).toBe(true);
  expect(await admin.post(`${tenant.path}/erasures`, { user: keyed.user })).toMatchObject({ calls: 2 });
  await expect(ask(keyed)).rejects.toMatchObject({ code: 'run_unknown' });
  await expect(responses.retrieve(response.id)).rejects.toMatchObject({ status: 404 });

  const newest = await read('audit/checkpoint');
  const log: string = await read('audit/export');
  expect(log).not.toContain(keyed.user);
  for (const signed of [checkpoint, newest]) {
    const verdict = await verifyExport(log.trimEnd().split('\n'), JSON.stringify(signed), JSON.stringify(publicKey));
    expect(verdict).toMatchObject({ ok: true });
  }
}

it(
  "opens the last release's data folder whole",
  async () => {
    const dataDir = join(folder.path, 'data');
    await seedDataFolder(dataDir, { tables: false });
    await upgrade({
      ...(await embeddedSettings(dataDir)),
      TOOLGATE_ADMIN_TOKEN: clusterSecrets().TOOLGATE_ADMIN_TOKEN,
    });
  },
  TIMEOUT_MS,
);

describeWithServices('on Postgres', () => {
  it(
    "opens the last release's database whole",
    async () => {
      const [postgres, redis] = await Promise.all([startPostgres().then(stopping), startRedis().then(stopping)]);
      const ports = await embeddedSettings(join(folder.path, 'unused'));
      await upgrade({ ...ports, ...clusterSecrets(), DATABASE_URL: postgres.url, REDIS_URL: redis.url });
    },
    TIMEOUT_MS,
  );
});
