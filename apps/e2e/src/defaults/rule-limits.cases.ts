import type { Toolgate } from '../harness';
import { openScene, type Scene, type SceneSetup } from '../harness/scene';
import { callText, postMcp, textOf } from '../mcp/mcp.fixture';

export const clustered = true;

const cap = (limit: object = {}, fields: object = {}) => ({
  name: 'cap',
  tools: ['depot/book'],
  effect: 'deny',
  limit: { sum: 'args.amount', per: 'args.customer', window_seconds: 86_400, max: 500, ...limit },
  ...fields,
});

export default function (toolgate: Toolgate): void {
  /** The model makes the calls whose arguments the user's message lists, all in one round. */
  async function open(setup: SceneSetup) {
    const scene = await openScene(toolgate, {
      script: ({ round, results, body }: any) =>
        round > 0
          ? { text: results.join(' | ') }
          : {
              calls: JSON.parse(body.messages.at(-1).content).map((args: object) => ({
                name: 'depot__book',
                arguments: args,
              })),
            },
      ...setup,
    });
    const book = (amounts: unknown[], question: object = {}) => {
      const content = JSON.stringify(amounts.map((amount) => ({ amount, customer: 'c1' })));
      return scene.ask({ messages: [{ role: 'user', content }], ...question });
    };
    const overMcp = async (args: string, key = scene.tenant.key) =>
      textOf((await postMcp(`${toolgate.gateways.at(-1)!.url}/mcp`, key, callText('depot__book', args))).body.result);
    return { ...scene, book, overMcp };
  }
  const decisions = ({ toolgate: { calls } }: any) => calls.map(({ decision }: any) => decision);
  const replay = ({ tenant }: Scene, rules: object[]) => toolgate.admin.post(`${tenant.path}/rules/replay`, { rules });

  it('holds across gateways, conversations, parallel calls and /mcp', async () => {
    const { book, overMcp, server } = await open({ rules: [cap()] });
    await Promise.all([
      book([100, 100, 100]),
      book([100, 100], { gateway: toolgate.gateways.at(-1), headers: { 'x-toolgate-conversation': 'one' } }),
      ...[1, 2, 3].map(() => overMcp('{"amount":100,"customer":"c1"}')),
    ]);
    expect(server.calls).toHaveLength(5);
    expect(await overMcp('{"amount":0.01,"customer":"c1"}')).toContain("would exceed the limit of the rule 'cap'");
    expect(await overMcp('{"amount":500,"customer":"c2"}')).toBe('book ok');
  });

  it('adds in decimal and in order, fails closed, and replays as it decided', async () => {
    const rules = [cap({ max: 0.3 })];
    const scene = await open({ rules });
    const reply = await scene.book([0.1, -1, '0.1', 0.25, 0.2, 1e-9]);
    expect(decisions(reply)).toEqual(['allowed', 'denied', 'denied', 'denied', 'allowed', 'denied']);
    expect(reply.text).toMatch(/negative.*not a number/);
    const calls = await scene.logged(Array(6).fill({}));
    expect(calls.find((call) => call.arguments.amount === 0.25).totals).toMatchObject([
      { rule: 'cap', used: '0.1', amount: '0.25', total: '0.35', max: '0.3', exceeded: true },
    ]);
    expect(await replay(scene, rules)).toMatchObject({ examined: 6, changed: 0 });
    expect(await replay(scene, [cap({ max: 0.31 })])).toMatchObject({ changed: 1 });
  });

  it('shows the approver the total, and checks the totals again on resume', async () => {
    const rules = [cap({ max: 150 }, { name: 'soft', effect: 'approve' }), cap({ max: 250 })];
    const { book, tenant, server } = await open({ rules });
    await book([100]);
    const held = [await book([120]), await book([130])];
    const { data } = await toolgate.admin.get(`${tenant.path}/approvals?status=pending`);
    expect(data.find((each: any) => each.arguments.amount === 120).totals).toMatchObject([
      { rule: 'cap', used: '100', total: '220', exceeded: false },
      { rule: 'soft', used: '100', total: '220', exceeded: true },
    ]);
    for (const { id } of data) await toolgate.admin.post(`${tenant.path}/approvals/${id}/decision`, { approve: true });
    const resume = (amount: number, { toolgate: { run_id } }: any) =>
      book([amount], { headers: { 'x-toolgate-run': run_id } }).then(decisions);
    expect([await resume(120, held[0]), await resume(130, held[1])]).toEqual([['approved'], ['denied']]);
    expect(server.calls).toHaveLength(2);
  });

  it('counts a call whose answer was lost, and not one that never left', async () => {
    const { book, overMcp, server, logged } = await open({
      rules: [cap()],
      server: { tools: [{ name: 'book', run: (_, { drop }) => drop() }] },
    });
    const gateway = toolgate.gateways.at(-1);
    await book([200], { gateway });
    await server.stop();
    // A kept connection may be found closed only after the call is written to it, so this one has no amount.
    await book([0], { gateway });
    await book([300], { gateway });
    await overMcp('{"amount":300,"customer":"c1"}');
    await book([301], { gateway });
    const unsent = { outcome: 'failed', flags: ['not_sent'] };
    await logged([{ outcome: 'unknown' }, {}, unsent, unsent, { decision: 'denied', totals: [{ used: '200' }] }]);
  });

  it('only logs a monitored rule, and keeps its count when it is enforced', async () => {
    const never = { name: 'never', tools: ['depot/*'], effect: 'deny', mode: 'monitor' };
    const { book, overMcp, tenant, logged } = await open({ rules: [cap({ max: 150 }, { mode: 'monitor' }), never] });
    expect(decisions(await book([100]))).toEqual(['allowed']);
    expect(decisions(await book([100]))).toEqual(['allowed']);
    await logged([{ monitored: ['never'] }, { monitored: ['never', 'cap'], rule: null, totals: [{ total: '200' }] }]);

    await toolgate.admin.put(`${tenant.path}/config`, {
      rules: [cap({ max: 250 }), cap({ sum: 1, max: 3 }, { name: 'count' })],
    });
    // A gateway that knows the new key knows the new rules.
    const { key } = await toolgate.admin.post(`${tenant.path}/keys`, { name: 'second' });
    const call = (amount: number) => overMcp(`{"amount":${amount},"customer":"c1"}`, key);
    expect(await call(51)).toContain("'cap'");
    expect([await call(1), await call(1)]).toEqual(['book ok', expect.stringContaining("'count'")]);
  });
}
