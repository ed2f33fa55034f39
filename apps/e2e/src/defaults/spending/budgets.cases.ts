import { eventually } from '@toolgate/testing';
import type { Toolgate } from '../../harness';
import { calling, openScene, thenEcho, type SceneSetup } from '../../harness/scene';
import { APIS, ask, type Question } from '../../spending/ask';
import { addIssuer } from '../issuer.fixture';

export const clustered = true;

export default function (toolgate: Toolgate): void {
  /** Each round uses 100 tokens. The key is made last, so every gateway that knows it knows the budget. */
  async function budgeted(budget: object, setup: SceneSetup = {}) {
    const scene = await openScene(toolgate, { script: [{ text: 'Done', usage: { input: 60, output: 40 } }], ...setup });
    await toolgate.admin.put(`${scene.tenant.path}/budgets/cap`, budget);
    const { key } = await toolgate.admin.post(`${scene.tenant.path}/keys`, { name: 'capped' });
    const turn = (question?: Question, at = 0) => ask(toolgate.gateways[at % toolgate.gateways.length]!, key, question);
    return { ...scene, key, turn };
  }

  test('a burst spends all of a budget, and passes it by less than a round', async () => {
    const { turn, model, tenant } = await budgeted({ keys: ['cap*'], max_tokens: 450 });
    const replies = await Promise.all(Array.from({ length: 12 }, (_, at) => turn({ api: APIS[at % 3] }, at)));
    expect(model.requests).toHaveLength(5);
    const refused = replies.filter(({ status }) => status !== 200);
    expect(
      refused.map(({ status, headers, text }) => [status, headers.get('x-should-retry'), JSON.parse(text).error.code]),
    ).toEqual(Array(7).fill([429, 'false', 'budget_exceeded']));
    expect((await ask(toolgate.gateways[0], tenant.key)).status).toBe(200);
    expect((await toolgate.admin.get(`${tenant.path}/budgets/cap/spending`)).data).toMatchObject([
      { tokens: 500, percent: 111 },
    ]);

    await toolgate.admin.patch(`${tenant.path}/budgets/cap`, { max_tokens: 501 });
    expect([(await turn()).status, (await turn()).status]).toEqual([200, 429]);
  });

  test('a budget in money counts each user apart, and refuses a model that has no price', async () => {
    const { turn, model } = await budgeted({ per: 'user', period: 'day', max_usd: 0.0005 });
    const statuses = [];
    for (const user of ['ann', 'ann', 'bob', undefined, undefined])
      statuses.push((await turn({ model: 'gpt-4o', user })).status);
    expect(statuses).toEqual([200, 429, 200, 200, 429]);
    const unpriced = await turn({ user: 'cy' });
    expect([unpriced.status, JSON.parse(unpriced.text).error.code]).toEqual([403, 'model_not_priced']);
    expect(model.requests).toHaveLength(3);
  });

  test('a run that waits for an approver holds nothing, and one that runs out keeps its call', async () => {
    const rules = [{ name: 'ask', tools: ['depot/book'], effect: 'approve' }];
    const booking = thenEcho(calling('depot__book'));
    const script: SceneSetup['script'] = (request) =>
      request.tools.length > 0 ? (booking as any)(request) : { text: 'Done' };
    const {
      turn,
      key,
      decide,
      refusal,
      ask: run,
      server,
      tenant,
    } = await budgeted({ max_tokens: 24 }, { rules, script });
    const waiting = refusal({ key, headers: { 'x-toolgate-wait': '60' } });
    await eventually(async () => expect(await tenant.calls()).toHaveLength(1));
    expect((await turn()).status).toBe(200);
    await decide(true);
    const error = await waiting;
    expect(error).toMatchObject({ status: 429, code: 'budget_exceeded' });

    await toolgate.admin.patch(`${tenant.path}/budgets/cap`, { max_tokens: 1000 });
    await run({ key, headers: { 'x-toolgate-run': error.headers.get('x-toolgate-run') } });
    expect(server.calls).toHaveLength(1);
  });

  test("a key's or issuer's models are all that it can see or use", async () => {
    const { tenant, model } = await openScene(toolgate, { key: { models: ['small-*'] }, script: [{ text: 'Done' }] });
    const [gateway] = toolgate.gateways;
    const token = await (await addIssuer(toolgate, tenant, 'company', { models: ['small-*'] })).sign();
    const questions = [...APIS.map((api) => ({ api })), { tools: true }, { model: 'small-1', models: ['large'] }];
    for (const key of [tenant.key, token]) {
      for (const question of questions) {
        const { status, text } = await ask(gateway, key, question);
        expect([status, JSON.parse(text).error.code]).toEqual([404, 'model_not_found']);
      }
      expect((await ask(gateway, key, { model: 'small-1' })).status).toBe(200);
    }
    const openai = tenant.openai(gateway);
    await expect(openai.embeddings.create({ model: 'scripted', input: 'a' })).rejects.toMatchObject({ status: 404 });
    expect((await openai.models.list()).data).toEqual([]);
    expect(model.requests).toHaveLength(2);
  });
}
