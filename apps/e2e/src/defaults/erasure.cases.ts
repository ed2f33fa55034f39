import { eventually } from '@toolgate/testing';
import type { Toolgate } from '../harness';
import { calling, DEPOT, gate, openScene, thenEcho } from '../harness/scene';

export default function (toolgate: Toolgate): void {
  it('keeps nothing of a request that is under way when its user is erased, and does not repeat its call', async () => {
    const slow = gate();
    const book = { name: 'book', run: () => slow.passed.then(() => 'booked for CANARY') };
    const { ask, refusal, tenant, server, logged, model } = await openScene(toolgate, {
      script: thenEcho(calling('depot__book', { for: 'CANARY' })),
      server: { tools: [book] },
    });
    const { responses } = tenant.openai(toolgate.gateways[0]);
    const body: any = {
      model: 'scripted',
      user: 'CANARY',
      input: 'Book.',
      tools: [{ ...DEPOT, require_approval: 'never' }],
    };
    const question = { user: 'CANARY', headers: { 'idempotency-key': 'once' } };
    const underWay = [refusal(question), responses.create(body).catch((error) => error)];
    await eventually(() => expect(server.calls).toHaveLength(2));

    expect(await toolgate.admin.post(`${tenant.path}/erasures`, { user: 'CANARY' })).toMatchObject({ calls: 2 });
    slow.open();
    await Promise.allSettled(underWay);
    await logged(Array(2).fill({ outcome: 'ok', erased: true, user: null, result: null }));
    expect(await refusal(question)).toMatchObject({ code: 'run_unknown' });
    expect(server.calls).toHaveLength(2);
    await eventually(async () => {
      const { data } = await toolgate.admin.get(`${tenant.path}/usage?group_by=user`);
      expect(data).toMatchObject([{ user: null, requests: model.requests.length }]);
    });
    expect(await toolgate.admin.get(`${tenant.path}/audit/export`)).not.toContain('CANARY');

    await ask({ user: 'CANARY' });
    await logged([{ erased: true }, { erased: true }, { user: 'CANARY', outcome: 'ok' }]);
  });
}
