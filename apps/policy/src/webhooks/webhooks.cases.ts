import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import {
  describeWithServices,
  eventually,
  freePort,
  ServerProcess,
  startOwnRedis,
  startPostgres,
} from '@toolgate/testing';
import { Webhook } from 'standardwebhooks';
import { newDataDir, newSecretKey, startTestPolicy, type TestPolicy } from '../app/policy.fixture';
import { rotateSecrets } from '../app/rotate-secrets';
import { ConfigChanges } from '../changes/config-changes';
import { TestApp, times } from '../runs/runs.fixture';
import { WebhookDispatcher } from './webhook-dispatcher';
import { Webhooks } from './webhooks';

const secret = `whsec_${randomBytes(32).toString('base64')}`;
const PLAIN_SECRET = 'my hook-secret';

export default function (): void {
  let receiver: Server;
  let received: { path: string; id: string; text: string; event: any }[];
  /** Null: never answer. */
  let statusFor: (path: string) => number | null;
  let policy: TestPolicy;
  let app: TestApp;

  beforeEach(async () => {
    const mine: typeof received = (received = []);
    statusFor = () => 204;
    receiver = createServer(async (request, response) => {
      const body = await text(request);
      const headers = request.headers as Record<string, string>;
      const verifier = request.url === '/plain' ? new Webhook(PLAIN_SECRET, { format: 'raw' }) : new Webhook(secret);
      const event = verifier.verify(body, headers);
      mine.push({ path: request.url!, id: headers['webhook-id']!, text: body, event });
      const status = statusFor(request.url!);
      if (status) response.writeHead(status).end();
    });
    await once(receiver.listen(0, '127.0.0.1'), 'listening');
  });
  afterEach(() => receiver.close().closeAllConnections());

  const urlOf = (name: string) => `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/${name}`;
  const put = (name: string, fields = {}) =>
    policy.admin('PUT', `${app.path}/webhooks/${name}`, { url: urlOf(name), secret, ...fields });
  const outbox = () => policy.database.webhookDelivery.findMany({ where: { tenant: app.scope.tenant } });
  const drained = () => eventually(async () => expect(await outbox()).toEqual([]));

  function webhookSuite(dataDirOf: () => string | undefined): void {
    beforeEach(async () => void (app = await TestApp.on(policy)));
    afterEach(() => policy.admin('DELETE', app.path));

    it('signs each event for the webhooks of its tenant that ask for it', async () => {
      await put('all');
      await put('decisions', { events: ['approval.decided'] });
      await (await TestApp.on(policy)).hold();
      await app.hold({ audience: 'app' });
      const { id } = await app.hold({}, { arguments: '{"row":9007199254740995,"note":"é🙂"}' });
      await app.decide(id, false, 'No receipt');
      await drained();

      expect(received.map(({ path, event }) => `${path} ${event.type} ${event.data.status}`).sort()).toEqual([
        '/all approval.decided rejected',
        '/all approval.requested pending',
        '/decisions approval.decided rejected',
      ]);
      for (const { text, event } of received) {
        expect(event).toMatchObject({ version: 1, tenant: app.scope.tenant, data: { id } });
        expect(text).toContain('"arguments":{"row":9007199254740995,"note":"é🙂"}');
      }
    });

    it('signs with a secret that is not base64 as it is written', async () => {
      await put('plain', { secret: PLAIN_SECRET });
      await app.hold();
      await drained();
      expect(received).toMatchObject([{ path: '/plain', event: { type: 'approval.requested' } }]);
    });

    it('masks a path secret that an old change event holds, except in the export that must verify', async () => {
      const view = { url: urlOf('CANARYn5Hc8BwE3uJf6GyA1k') };
      await policy.app.get(ConfigChanges).apply({ tenant: app.scope.tenant, member: 'ann' }, async ({ record }) => {
        record({ action: 'update', kind: 'webhook', name: 'chat', before: view, after: view });
      });
      const read = (route: string) => policy.admin('GET', `${app.path}/${route}`);
      const shown = { url: urlOf('***') };
      expect((await read('changes')).body.data[0]).toMatchObject({ before: shown, after: shown });
      expect((await read('audit/export?format=csv')).text).not.toContain('CANARY');
      expect((await read('audit/export')).text).toContain(view.url);
    });

    it('sends nothing for a transaction that rolls back', async () => {
      await put('all');
      const failing = policy.database.$transaction(async (tx) => {
        await policy.app.get(Webhooks).emit(tx, app.scope.tenant, 'tool.changed', {});
        expect(await tx.webhookDelivery.count({ where: { tenant: app.scope.tenant } })).toBe(1);
        throw new Error('rolled back');
      });
      await expect(failing).rejects.toThrow('rolled back');
      expect([await outbox(), received]).toEqual([[], []]);
    });

    it('backs off after a failure, and gives up in the end', async () => {
      await put('all');
      statusFor = () => 500;
      await app.hold();
      const where = { tenant: app.scope.tenant };
      const failAs = async (failures: number) => {
        await eventually(async () => expect((await outbox())[0]!.failures).toBeGreaterThan(0));
        await policy.database.webhookDelivery.updateMany({
          where,
          data: { failures, due_at: new Date(0), leased_until: new Date(0) },
        });
      };
      await failAs(10);
      await eventually(async () => expect((await outbox())[0]!.failures).toBe(11));
      expect(((await outbox())[0]!.due_at.getTime() - Date.now()) / 1_000_000).toBeCloseTo(1.024, 1);
      await failAs(35);
      await drained();
      expect(new Set(received.map(({ id, text }) => id + text)).size).toBe(1);
    });

    it('does not let a silent receiver hold up another', async () => {
      await put('silent');
      statusFor = (path) => (path === '/silent' ? null : 200);
      await times(12, () => app.hold());
      await put('live');
      await app.hold();
      await eventually(() => expect(received.map(({ path }) => path)).toContain('/live'));
      const leased = (await outbox()).filter((row) => row.name === 'silent' && row.leased_until > new Date());
      expect(leased.length).toBeLessThanOrEqual(4);
    });

    it("obeys the tenant's egress as it is at delivery, and drops what a deleted webhook was owed", async () => {
      await put('all');
      await policy.admin('PATCH', app.path, { egress: [] });
      await app.hold();
      await eventually(async () => expect((await outbox())[0]!.failures).toBeGreaterThan(0));
      expect((await put('other')).body.error.code).toBe('egress_denied');
      await policy.admin('DELETE', `${app.path}/webhooks/all`);
      expect([await outbox(), received]).toEqual([[], []]);
    });

    it('never shows its secrets, and wants the secret again for a new URL', async () => {
      const saved = await put('all', { url: urlOf('all?token=CANARY') });
      const patch = (body: object) => policy.admin('PATCH', `${app.path}/webhooks/all`, body);
      const patched = await patch({ events: ['approval.requested'] });
      const stored = JSON.stringify(await policy.database.webhook.findMany());
      const changes = await policy.admin('GET', `${app.path}/changes`);
      for (const shown of [saved.text, patched.text, changes.text, stored]) {
        expect(shown.includes('CANARY') || shown.includes(secret)).toBe(false);
      }
      const refused = [
        await patch({ url: urlOf('new') }),
        await put('new', { secret: undefined }),
        await put('new', { secret: ' ' }),
      ];
      expect(refused.map(({ body }) => body.error.param)).toEqual(['secret', 'secret', 'secret']);
      expect((await put('new', { events: ['approval.made'] })).body.error.param).toBe('events[0]');
      await app.hold();
      await drained();
      expect(received).toMatchObject([{ path: '/all?token=CANARY' }]);
    });

    it('delivers after a restart and a change of secret key, which journals and approvals survive too', async () => {
      await put('all');
      statusFor = () => null;
      const [{ scope }, lease, { id }] = [app, await app.start(), await app.hold({ audience: 'app' })];
      await app.commit(lease, { entries: ['kept'], spend: [id], release: 'completed' });
      await app.store.shareResult({ scope, approval_id: id, result: 'kept' });
      await app.store.keepResponse({ scope, id, text: 'kept' });
      const held = await app.hold();
      await eventually(() => expect(received).not.toEqual([]));
      await policy.close();

      const key = newSecretKey();
      const [env, dataDir] = [policy.env, dataDirOf()];
      await rotateSecrets({ env: { ...env, TOOLGATE_SECRET_KEY: `${key},${env.TOOLGATE_SECRET_KEY}` }, dataDir });
      statusFor = () => 200;
      policy = await startTestPolicy({ env: { ...env, TOOLGATE_SECRET_KEY: key }, dataDir });
      app = new TestApp(policy, scope);
      await drained();
      expect(received.at(-1)).toEqual(received[0]);
      expect(received.length).toBeGreaterThan(1);
      expect(await app.claim({ run_id: lease.run_id })).toMatchObject({ entries: ['kept'] });
      expect([(await app.approval(id))!.result, await app.store.response({ scope, id })]).toEqual(['kept', 'kept']);
      expect((await app.decide(held.id, false)).body.tool).toBe('issue_refund');
      await drained();
    }, 180_000);
  }

  describe('embedded', () => {
    let dataDir: string;
    beforeAll(async () => void (policy = await startTestPolicy({ dataDir: (dataDir = await newDataDir()) })), 180_000);
    afterAll(() => policy.close().finally(() => rmSync(dataDir, { recursive: true })));
    webhookSuite(() => dataDir);

    it("is accepted by the manual's receiver, unless the secret differs", async () => {
      const manual = readFileSync(new URL('../../../../docs/approvals.md', import.meta.url), 'utf8');
      const url = `http://127.0.0.1:${await freePort()}`;
      const example = new ServerProcess({
        command: process.execPath,
        args: ['--input-type=module', '--eval', /```js\n(.*?)```/s.exec(manual)![1]!],
        env: { WEBHOOK_SECRET: secret, PORT: new URL(url).port },
        ready: () => fetch(url),
      });
      await example.start();
      try {
        await put('right', { url });
        await put('wrong', { url, secret: `whsec_${newSecretKey()}` });
        const { id } = await app.hold();
        await eventually(async () => {
          expect((await outbox()).map(({ name, failures }) => [name, failures > 0])).toEqual([['wrong', true]]);
          expect(example.output).toBe(`approval.requested ${id}\n`);
        });
      } finally {
        await example.stop();
      }
    });
  });

  describeWithServices(
    'in a cluster',
    () => {
      let postgres: Awaited<ReturnType<typeof startPostgres>>;
      let redis: Awaited<ReturnType<typeof startOwnRedis>>;
      beforeAll(async () => {
        [postgres, redis] = await Promise.all([startPostgres(), startOwnRedis({ durable: false })]);
        policy = await startTestPolicy({ env: { DATABASE_URL: postgres.url, REDIS_URL: redis.url } });
      }, 180_000);
      afterAll(() => policy.close().finally(() => Promise.all([postgres.stop(), redis.stop()])));
      webhookSuite(() => undefined);

      it('holds, decides and delivers while Redis is down', async () => {
        await put('all');
        await redis.process.kill();
        expect((await app.decide((await app.hold()).id, true)).status).toBe(200);
        await drained();
        expect(received).toHaveLength(2);
        await redis.process.start();
      });

      it('sends each delivery once from two replicas, and from either alone', async () => {
        await put('all');
        const other = await startTestPolicy({ env: policy.env });
        try {
          const there = new TestApp(other, app.scope);
          await times(20, (index) => (index % 2 ? app : there).hold());
          await drained();
          expect([received.length, new Set(received.map(({ id }) => id)).size]).toEqual([20, 20]);

          await other.app.get(WebhookDispatcher).onModuleDestroy();
          await there.hold();
          await drained();
          expect(received).toHaveLength(21);
        } finally {
          await other.close();
        }
      });
    },
    { own: true },
  );
}
