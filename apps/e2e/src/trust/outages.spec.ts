import { describeWithServices, eventually } from '@toolgate/testing';
import { Client } from 'undici';
import { startCluster, type Cluster } from '../harness';
import { calling, gate, openScene } from '../harness/scene';

describeWithServices(
  'a gateway whose surroundings fail',
  () => {
    let cluster: Cluster;
    beforeAll(async () => {
      cluster = await startCluster({ gateways: 1, ownServices: true, env: { TOOLGATE_POLICY_MAX_AGE_SECONDS: '4' } });
    }, 120_000);
    afterAll(() => cluster.stop());

    it('records and sends calls without Redis', async () => {
      const { ask, logged } = await openScene(cluster);
      await cluster.redis.process!.kill();
      expect((await ask()).text).toBe('peek ok');
      await logged([{ outcome: 'ok' }]);
      await cluster.redis.process!.start();
    });

    it('sends no call that it cannot record, and recovers unaided', async () => {
      const { ask, refusal, server, logged } = await openScene(cluster);
      await ask();
      await logged([{ outcome: 'ok' }]);
      await cluster.postgres.process!.kill();
      expect(await refusal()).toMatchObject({ status: 503, code: 'policy_unavailable' });
      expect(server.calls).toHaveLength(1);
      await cluster.postgres.process!.start();
      await eventually(() => ask());
    });

    it('stops a running loop once its policy is too old, and recovers unaided', async () => {
      const [{ process: policy }] = cluster.policies;
      const { ask, refusal, server, model } = await openScene(cluster, {
        script: async ({ round }) => {
          if (round === 1) {
            await policy.kill();
            await eventually(async () => expect((await fetch(`${cluster.gateways[0].url}/readyz`)).status).toBe(503));
          }
          return calling('depot__book');
        },
      });
      const refused = await refusal();
      expect([refused.status, refused.code, refused.headers.get('x-should-retry')]).toEqual([
        503,
        'policy_unavailable',
        'false',
      ]);
      expect(await refusal()).toMatchObject({ status: 503 });
      expect(server.calls).toHaveLength(1);
      await policy.start();
      model.setScript([{ text: 'Back.' }]);
      await eventually(() => ask());
    });

    it('leaves an unknown record, not a gap, when it is killed during a call', async () => {
      const [{ process: gateway }] = cluster.gateways;
      const killed = gate();
      const { refusal, server, logged } = await openScene(cluster, {
        server: { tools: [{ name: 'peek', run: () => gateway.kill().then(killed.open) }] },
      });
      await Promise.all([refusal(), killed.passed]);
      await logged([{ outcome: 'unknown', nonce: server.calls[0]!.meta['toolgate/nonce'] }]);
      await gateway.start();
    });

    it('finishes its streams and their records when it is told to stop', async () => {
      const [{ process: gateway, url }] = cluster.gateways;
      let stopped: Promise<unknown> | undefined;
      const run = async () => {
        stopped = gateway.stop();
        await eventually(() => expect(fetch(`${url}/healthz`)).rejects.toThrow('fetch failed'));
      };
      const { ask, logged } = await openScene(cluster, { server: { tools: [{ name: 'peek', run }] } });
      expect((await ask({ stream: true })).text).toBe('peek ok');
      await stopped;
      await logged([{ outcome: 'ok' }]);
    });

    it('has clients give up their open connections while it stops, whatever the route', async () => {
      const [{ process: gateway, url }] = cluster.gateways;
      await gateway.restart();
      const [called, release] = [gate(), gate()];
      const run = () => (called.open(), release.passed);
      const { ask, tenant } = await openScene(cluster, { server: { tools: [{ name: 'peek', run }] } });
      const answer = ask();
      await called.passed;

      const paths = ['/healthz', '/readyz', '/.well-known/jwks.json', '/openapi.json', '/docs', '/v1/models', '/none'];
      const connections = paths.map((path) => ({ path, client: new Client(url) }));
      const told = () =>
        Promise.all(
          connections.map(async ({ path, client }) => {
            const { headers, body } = await client.request({
              method: 'GET',
              path,
              headers: { 'x-api-key': tenant.key },
            });
            await body.text();
            return [path, headers['connection']];
          }),
        );
      expect(await told()).toEqual(paths.map((path) => [path, 'keep-alive']));

      const stopped = gateway.stop();
      await eventually(() => expect(fetch(`${url}/healthz`, { method: 'HEAD' })).rejects.toThrow('fetch failed'));
      expect(await told()).toEqual(paths.map((path) => [path, 'close']));
      release.open();
      expect([(await answer).text, await stopped]).toEqual(['peek ok', 0]);
    });
  },
  { own: true },
);
