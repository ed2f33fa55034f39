import { describeWithServices, startModel, type ScriptedModel } from '@toolgate/testing';
import { clusterSecrets, runCommand, startCluster, type Cluster } from '../harness';

describeWithServices('`toolgate secrets rotate` on a cluster', () => {
  let cluster: Cluster;
  let model: ScriptedModel;
  beforeAll(async () => {
    model = await startModel({ script: () => ({ text: 'Hello.' }) });
    cluster = await startCluster({ gateways: 1 });
  }, 120_000);
  afterAll(() => Promise.all([cluster?.stop(), model.stop()]));

  it('leaves stored credentials readable with the new key alone', async () => {
    const [policy] = cluster.policies;
    const provider = { kind: 'openai', base_url: model.url, api_key: 'sk-stored', models: ['*'] };
    const tenant = await cluster.admin.createTenant({ providers: { provider } });
    const oldKey = policy.env.TOOLGATE_SECRET_KEY;
    const newKey = clusterSecrets().TOOLGATE_SECRET_KEY;

    const rotate = (keys: string) => runCommand(['secrets', 'rotate'], { ...policy.env, TOOLGATE_SECRET_KEY: keys });
    expect(await rotate(newKey)).toMatchObject({ code: 1, stderr: expect.stringContaining('TOOLGATE_SECRET_KEY') });
    expect(await rotate(`${newKey},${oldKey}`)).toMatchObject({ code: 0 });

    policy.env.TOOLGATE_SECRET_KEY = newKey;
    await policy.process.restart();
    await cluster.gateways[0].process.restart();
    const messages = [{ role: 'user' as const, content: 'Hi' }];
    await tenant.openai(cluster.gateways[0]).chat.completions.create({ model: 'any', messages });
    expect(model.requests[0]!.headers.authorization).toBe('Bearer sk-stored');
  }, 180_000);
});
