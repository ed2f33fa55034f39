import { describeWithServices, eventually } from '@toolgate/testing';
import { startCluster, type Cluster } from '../harness';
import { calling, gate, openScene, type Scene, type SceneSetup } from '../harness/scene';
import { callText, postMcp, textOf } from '../mcp/mcp.fixture';

describeWithServices('beside a tenant that floods the gateway', () => {
  let cluster: Cluster;
  beforeAll(async () => {
    cluster = await startCluster({
      gateways: 1,
      ownServices: true,
      env: { TOOLGATE_MAX_AUDIT_BACKLOG_BYTES: '500000' },
    });
  }, 120_000);
  afterAll(() => cluster.stop());

  it('another is served while hundreds of its requests wait for a server', async () => {
    const released = gate();
    const loud = await openScene(cluster, {
      settings: { limits: { concurrent_runs: 150 } },
      server: { tools: [{ name: 'peek', run: () => released.passed }] },
    });
    const quiet = await openScene(cluster);
    let refused = 0;
    const flood = Array.from({ length: 200 }, () => loud.ask().catch(({ status }) => status === 429 && refused++));
    await eventually(() => expect([loud.server.calls.length, refused]).toEqual([150, 50]));
    expect((await quiet.ask()).text).toBe('peek ok');
    released.open();
    await Promise.all(flood);
  });

  const next = (level: number) => ({ $ref: `#/$defs/${level + 1}` });
  const levels = Array.from({ length: 40 }, (_, level) => ({ allOf: [next(level), next(level)] }));
  const doubling = { type: 'object', properties: { code: next(0) }, $defs: { ...levels, 40: { minLength: 1 } } };
  const code = 'a';
  it.each<[string, SceneSetup, object, number]>([
    ['an input schema', { server: { tools: [{ name: 'peek', inputSchema: doubling }] } }, { code }, 8],
    [
      'an output schema',
      {
        server: {
          tools: [{ name: 'peek', outputSchema: doubling, run: () => ({ content: [], structuredContent: { code } }) }],
        },
      },
      {},
      8,
    ],
    [
      'a rule',
      { rules: [{ name: 'slow', tools: ['*/*'], when: 'args.n.all(a, args.n.all(b, a == b))', effect: 'deny' }] },
      { n: Array(1500).fill(0) },
      100,
    ],
  ])(
    'another does not wait behind its calls, which %s makes slow',
    async (_, setup, args, count) => {
      const allAsked = gate();
      let asked = 0;
      let judged = 0;
      const loud = await openScene(cluster, {
        ...setup,
        async script({ round }) {
          if (round > 0) return { text: String(++judged) };
          if (++asked === count) allAsked.open();
          await allAsked.passed;
          return calling('depot__peek', args);
        },
      });
      const quiet = await openScene(cluster);
      await quiet.ask();
      const flood = Array.from({ length: count }, () => loud.ask());
      await allAsked.passed;
      await quiet.ask();
      expect(judged).toBeLessThan(count);
      await Promise.all(flood);
    },
    120_000,
  );

  it('another can still call while its records fill their share of the audit queue, and none is lost', async () => {
    const [loud, quiet] = [await openScene(cluster), await openScene(cluster)];
    // A call on /mcp has no journal, so its records go through the queue.
    const call = async ({ tenant }: Scene, note = '') =>
      (await postMcp(`${cluster.gateways[0].url}/mcp`, tenant.key, callText('depot__peek', JSON.stringify({ note }))))
        .body;
    const flood = () => call(loud, 'x'.repeat(100_000));
    await Promise.all([flood(), call(quiet)]);
    const [{ process: policy }] = cluster.policies;
    await policy.kill();
    await eventually(async () => expect(JSON.stringify((await flood()).error)).toContain('rate_limited'));
    expect(loud.server.calls.length).toBeLessThan(10);
    expect(textOf((await call(quiet)).result)).toBe('peek ok');

    await policy.start();
    await loud.logged(loud.server.calls.map(() => ({ outcome: 'ok' })));
    await quiet.logged([{ outcome: 'ok' }, { outcome: 'ok' }]);
    await eventually(async () => expect(textOf((await flood()).result)).toBe('peek ok'));
  }, 120_000);
});
