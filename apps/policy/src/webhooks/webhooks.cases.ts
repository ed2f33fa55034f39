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
import { sealConfig } from '../changes/resources/resource-row';
import { SecretBox } from '../platform/secrets/secret-box';
import { TestApp, times } from '../runs/runs.fixture';
import { Outbox } from './outbox';
import { WebhookDispatcher } from './webhook-dispatcher';
import { webhookKind, WebhookResources } from './webhook-resources';
import { Webhooks } from './webhooks';

const secret = `whsec_${randomBytes(32).toString('base64')}`;
const PLAIN_SECRET = 'my hook-secret, in plain words';

export default function (): void {
  let receiver: Server;
  let received: { path: string; id: string; text: string; event: any; headers: Record<string, string> }[];
  /** Null: never answer. */
  let statusFor: (path: string) => number | null;
  let retryAfter: string | undefined;
  let policy: TestPolicy;
  let app: TestApp;

  beforeEach(async () => {
    const mine: typeof received = (received = []);
    statusFor = () => 204;
    retryAfter = undefined;
    receiver = createServer(async (request, response) => {
      const body = await text(request);
      const headers = request.headers as Record<string, string>;
      const event = request.url === '/unchecked' ? JSON.parse(body) : new Webhook(secret).verify(body, headers);
      mine.push({ path: request.url!, id: headers['webhook-id']!, text: body, event, headers });
      const status = statusFor(request.url!);
      if (status) response.writeHead(status, retryAfter ? { 'retry-after': retryAfter } : {}).end();
    });
    await once(receiver.listen(0, '127.0.0.1'), 'listening');
  });
  afterEach(() => receiver.close().closeAllConnections());

  const urlOf = (name: string) => `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/${name}`;
  const put = (name: string, fields = {}) =>
    policy.admin('PUT', `${app.path}/webhooks/${name}`, { url: urlOf(name), secret, ...fields });
  const outbox = () => policy.database.webhookDelivery.findMany({ where: { tenant: app.scope.tenant } });
  const drained = () => eventually(async () => expect(await outbox()).toEqual([]));
  const patch = (name: string, body: object) => policy.admin('PATCH', `${app.path}/webhooks/${name}`, body);
  /** Holds a call, and expects its delivery to have one signature for each verifier. */
  const expectSignedFor = async (...verifiers: Webhook[]) => {
    await app.hold();
    await drained();
    const { text, headers } = received.at(-1)!;
    expect(headers['webhook-signature']!.split(' ')).toHaveLength(verifiers.length);
    for (const verifier of verifiers) verifier.verify(text, headers);
  };
  /** Replaces a webhook's stored form, as another release or an earlier day left it. */
  const store = (name: string, config: object) => {
    const { tenant } = app.scope;
    const data = sealConfig(policy.app.get(SecretBox), webhookKind as any, tenant, name, config);
    return policy.database.webhook.updateMany({ where: { tenant, name }, data });
  };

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
      await put('unchecked', { secret: PLAIN_SECRET });
      await expectSignedFor(new Webhook(PLAIN_SECRET, { format: 'raw' }));
    });

    it('refuses a new key of under 24 bytes, and keeps a short one that a release stored', async () => {
      const keyOf = (bytes: number) => `whsec_${randomBytes(bytes).toString('base64')}`;
      for (const short of ['ab', 'x', 'too short a phrase', keyOf(23), 'a'.repeat(30)]) {
        expect((await put('unchecked', { secret: short })).body.error?.param).toBe('secret');
      }
      expect((await put('unchecked', { events: [] })).body.error?.param).toBe('events');
      expect((await put('unchecked', { secret: keyOf(24) })).status).toBe(200);

      await store('unchecked', { url: urlOf('unchecked'), secret: 'a b', events: ['approval.requested'] });
      expect((await patch('unchecked', { events: null })).body).toMatchObject({ enabled: true });
      expect((await put('unchecked', { secret: 'a b' })).status).toBe(200);
      await expectSignedFor(new Webhook('a b', { format: 'raw' }));
    });

    it('signs with the old secret too for a day, and never for a new URL', async () => {
      const [second, third] = [`whsec_${newSecretKey()}`, `whsec_${newSecretKey()}`];
      await put('unchecked');
      const saved = await patch('unchecked', { secret: second });
      await put('unchecked', { secret: second });
      await expectSignedFor(new Webhook(second), new Webhook(secret));
      const changes = await policy.admin('GET', `${app.path}/changes`);
      const rows = JSON.stringify(await policy.database.webhook.findMany());
      expect(saved.text + changes.text + rows).not.toContain(secret);

      const { config } = await policy.app.get(WebhookResources).require(policy.database, app.scope.tenant, 'unchecked');
      expect((Date.parse(config.previous_secret!.until) - Date.now()) / 86_400_000).toBeCloseTo(1, 1);
      await store('unchecked', { ...config, previous_secret: { secret, until: new Date().toISOString() } });
      await expectSignedFor(new Webhook(second));

      await put('unchecked', { url: urlOf('elsewhere'), secret: third });
      await put('unchecked');
      await expectSignedFor(new Webhook(secret));
    });

    it('is switched off by a 410, which the log records, until an operator switches it on', async () => {
      await put('all');
      statusFor = () => 410;
      await app.hold();
      await drained();
      await app.hold();
      expect([await outbox(), received.length]).toEqual([[], 1]);
      expect((await policy.admin('GET', `${app.path}/changes`)).body.data[0]).toMatchObject({
        member: '(receiver answered 410)',
        kind: 'webhook',
        after: { enabled: false },
      });
      statusFor = () => 204;
      await patch('all', { enabled: true });
      await expectSignedFor(new Webhook(secret));
    });

    it.each([
      ['seconds', () => '7200'],
      ['a date', () => new Date(Date.now() + 7_200_000).toUTCString()],
    ])('sends nothing more until a Retry-After in %s has passed, or the URL changes', async (_, header) => {
      await put('all');
      statusFor = (path) => (path === '/all' ? 503 : 204);
      retryAfter = header();
      await app.hold();
      await eventually(async () => expect((await outbox())[0]!.failures).toBe(1));
      expect(((await outbox())[0]!.due_at.getTime() - Date.now()) / 7_200_000).toBeCloseTo(1, 1);

      await put('other');
      await app.hold();
      await eventually(async () => expect((await outbox()).map(({ name }) => name)).toEqual(['all', 'all']));
      expect(received.map(({ path }) => path)).toEqual(['/all', '/other']);
      await put('all', { url: urlOf('mended') });
      await drained();
      expect(received).toHaveLength(4);
    });

    it('spreads the next tries of deliveries that failed together', async () => {
      const { tenant } = app.scope;
      const later = new Date(Date.now() + 600_000);
      const row = { tenant, name: 'all', body: '', failures: 10, due_at: later, leased_until: later };
      await policy.database.webhookDelivery.createMany({
        data: Array.from({ length: 20 }, (_, index) => ({ ...row, id: `${tenant}-${index}` })),
      });
      for (const each of await outbox()) await policy.app.get(Outbox).retry({ ...each, sealed_body: '' });
      const delays = (await outbox()).map(({ due_at, leased_until }) => (+due_at - +leased_until) / 1000);
      expect(Math.min(...delays)).toBeGreaterThan(1000);
      expect(Math.max(...delays)).toBeLessThan(1300);
      expect(Math.max(...delays) - Math.min(...delays)).toBeGreaterThan(20);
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
      expect((await outbox())[0]!.due_at.getTime() - Date.now()).toBeGreaterThan(900_000);
      await failAs(79);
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
      const patched = await patch('all', { events: ['approval.requested'] });
      const stored = JSON.stringify(await policy.database.webhook.findMany());
      const changes = await policy.admin('GET', `${app.path}/changes`);
      for (const shown of [saved.text, patched.text, changes.text, stored]) {
        expect(shown.includes('CANARY') || shown.includes(secret)).toBe(false);
      }
      const refused = [
        await patch('all', { url: urlOf('new') }),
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
      expect(received.at(-1)).toMatchObject({ id: received[0]!.id, text: received[0]!.text });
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
