import { setTimeout as sleep } from 'node:timers/promises';
import { describeWithServices, eventually } from '@toolgate/testing';
import { startCluster, type Cluster } from '../harness';
import { openScene } from '../harness/scene';

const CLIENTS = 12;

describeWithServices('a rolling restart of both planes under load', () => {
  let cluster: Cluster;
  beforeAll(async () => {
    cluster = await startCluster({ policies: 2, policyUrl: (policies) => policies.map(({ url }) => url).join() });
  }, 120_000);
  afterAll(() => cluster.stop());

  it('fails no request, and loses no record', async () => {
    // A slow tool keeps calls under way at every stop, and leaves the processes CPU to start with.
    const tools = [{ name: 'peek', run: () => sleep(200, 'peek ok') }];
    const { ask, server, tenant } = await openScene(cluster, { server: { tools } });
    const failures: unknown[] = [];
    let [sent, answered, restarting] = [0, 0, true];

    /** As the simplest load balancer does, it goes to the other gateway only if it could not connect. */
    async function send(number: number, gateway: number): Promise<void> {
      const headers: Record<string, string> = number % 3 ? { 'idempotency-key': `turn-${number}` } : {};
      try {
        const { text } = await ask({ gateway: cluster.gateways[gateway], stream: number % 5 === 0, headers });
        expect(text).toBe('peek ok');
        answered++;
      } catch (error) {
        let cause: any = error;
        while (cause.cause) cause = cause.cause;
        if (cause.code === 'ECONNREFUSED') return send(number, 1 - gateway);
        failures.push(String(cause));
      }
    }
    const clients = Array.from({ length: CLIENTS }, async () => {
      while (restarting) await send(++sent, sent % 2);
    });
    const serves = (more: number, before = answered) =>
      eventually(() => expect(answered).toBeGreaterThan(before + more));

    try {
      for (const { process } of [...cluster.policies, ...cluster.gateways]) {
        await serves(30);
        expect(await process.stop()).toBe(0);
        await process.start();
      }
      await serves(30);
    } finally {
      restarting = false;
      await Promise.all(clients);
    }
    expect(failures).toEqual([]);
    expect(server.calls).toHaveLength(sent);
    await eventually(async () => {
      const events: string = await cluster.admin.get(`${tenant.path}/audit/export?format=jsonl`);
      expect(events.match(/"outcome\\?":\\?"ok/g)).toHaveLength(sent);
    });
  }, 240_000);
});
