import { eventually } from '@toolgate/testing';
import { decodeJwt } from 'jose';
import type { Toolgate } from '../harness';
import { MODEL_APIS, said, type Asking } from '../harness/model-apis';
import { calling, gate, openScene, thenEcho, type SceneSetup } from '../harness/scene';
import { connectMcp } from '../mcp/mcp.fixture';
import { addIssuer } from './issuer.fixture';

const HOLD = { name: 'bookings', tools: ['depot/book'], effect: 'approve' };
const FINANCE = { name: 'finance', tools: ['depot/*'], when: '!("finance" in identity.groups)', effect: 'deny' };
const BOOKING: SceneSetup = { script: thenEcho(calling('depot__book')), rules: [HOLD, FINANCE] };
const IN_FINANCE = { groups: ['finance'] };

const beside = (token: string, headers = {}) => ({ headers: { 'x-toolgate-user-token': token, ...headers } });

export const clustered = true;

export default function (toolgate: Toolgate): void {
  async function open(setup: SceneSetup = {}, fields = {}) {
    const scene = await openScene(toolgate, setup);
    return { ...scene, issuer: await addIssuer(toolgate, scene.tenant, 'company', fields) };
  }
  const gateway = () => toolgate.gateways[0].url;

  it.each([...Object.keys(MODEL_APIS), 'MCP'])('%s knows the user whatever the request says', async (api) => {
    const { tenant, issuer, server, model, logged } = await open({ source: { sign_context: true } });
    const token = await issuer.sign({ ...IN_FINANCE, level: 3, access_token: 'CANARY-of-another-service' });
    async function turn(key: string, user: string, { headers = {} } = {}) {
      if (api !== 'MCP') return MODEL_APIS[api]!({ url: gateway(), key, history: [said('Go on.')], user, headers });
      const client = await connectMcp('SDK 1', `${gateway()}/mcp`, key, { 'x-toolgate-user': user, ...headers });
      return client.call('depot__peek');
    }
    await turn(token, 'mallory');
    await turn(tenant.key, 'mallory', beside(token));
    await turn(tenant.key, 'alice');

    const verified = { user: 'alice', user_verified: true, user_issuer: issuer.url };
    const claims = { level: 3, access_token: '***' };
    await logged([
      { key: 'company', ...verified, ...IN_FINANCE, claims, outcome: 'ok' },
      { key: 'app', ...verified, outcome: 'ok' },
      { key: 'app', user: 'alice', user_verified: false, user_issuer: null, groups: [], outcome: 'ok' },
    ]);
    expect(server.calls.map(({ meta }: any) => decodeJwt(meta['toolgate/assertion']))).toMatchObject([
      verified,
      verified,
      { user: 'alice', user_verified: false },
    ]);
    const csv = await toolgate.admin.get(`${tenant.path}/audit/export?format=csv`);
    expect(csv).toContain(',user_verified,user_issuer,');
    expect(csv.split(`,true,"${issuer.url}",`)).toHaveLength(3);

    const everywhere = JSON.stringify([model.requests, server.calls, csv]);
    for (const secret of [...token.split('.').slice(1), 'CANARY-of']) expect(everywhere).not.toContain(secret);
  });

  it.each([
    ['openai', '/v1/chat/completions', { messages: [said('Hi')] }],
    ['openai-responses', '/v1/responses', { input: 'Hi' }],
    ['anthropic', '/v1/messages', { messages: [said('Hi')], max_tokens: 10 }],
  ] as const)('relays to %s without the token', async (kind, path, body) => {
    const { tenant, issuer, model } = await open({ kind, script: [{ text: 'Hello.' }] });
    const token = await issuer.sign();
    for (const headers of [
      { 'x-api-key': token },
      { authorization: `Bearer ${tenant.key}`, ...beside(token).headers },
    ]) {
      const reply = await fetch(gateway() + path, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...headers } as Record<string, string>,
        body: JSON.stringify({ model: 'scripted', ...body }),
      });
      expect(await reply.text()).toContain('Hello.');
    }
    expect(JSON.stringify(model.requests)).toContain('provider-key');
    expect(JSON.stringify(model.requests)).not.toContain(token.split('.')[2]);
  });

  it("gives a token alone its issuer's tools and sources, and beside a key the key's", async () => {
    const { issuer, ask, model } = await open(
      { script: [{ text: 'Hi.' }] },
      { tools: ['depot/peek'], attach: ['depot'] },
    );
    const token = await issuer.sign();
    await ask({ key: token, tools: undefined });
    await ask(beside(token));
    expect(model.requests.map(({ tools }) => tools.length)).toEqual([1, 3]);
  });

  it('lets rules and their replay read the identity', async () => {
    const senior = { ...FINANCE, name: 'senior', when: '!identity.verified || identity.claims.level < 3' };
    const { tenant, issuer, ask, logged } = await open({ rules: [FINANCE] });
    await ask({ key: await issuer.sign({ ...IN_FINANCE, level: 3 }) });
    await ask({ key: await issuer.sign({ ...IN_FINANCE, level: 2 }) });
    await ask({ key: await issuer.sign({ groups: ['sales'], level: 3 }) });
    await ask({ user: 'alice', metadata: { groups: 'finance' } });
    await logged([{ outcome: 'ok' }, { outcome: 'ok' }, { rule: 'finance' }, { rule: 'finance' }]);

    const replay = (rule: object) => toolgate.admin.post(`${tenant.path}/rules/replay`, { rules: [rule] });
    expect(await replay(FINANCE)).toMatchObject({ examined: 4, changed: 0 });
    expect((await replay(senior)).examples).toMatchObject([
      { call: { groups: ['sales'] }, draft: { effect: 'allow' } },
      { call: { claims: { level: 2 } }, draft: { effect: 'deny' } },
    ]);
    for (const when of ['"a" in identity.group', 'identity.verified == "true"']) {
      const saved = await toolgate.admin.request('PUT', `${tenant.path}/rules`, { rules: [{ ...FINANCE, when }] });
      expect([when, saved.status]).toEqual([when, 400]);
    }
  });

  it("keeps a verified user's run, approval and response from everyone else", async () => {
    const { tenant, issuer, ask, refusal, decide, server } = await open({ ...BOOKING, rules: [HOLD] });
    const partner = await addIssuer(toolgate, tenant, 'partner');
    const alice = await issuer.sign();
    const { toolgate: held } = await ask(beside(alice));
    const { responses } = tenant.openai(toolgate.gateways[0]);
    const { id } = await responses.create({ model: 'scripted', input: 'Hi' }, beside(alice));
    expect(await decide(true)).toMatchObject({ user: 'alice', user_verified: true, user_issuer: issuer.url });

    const read = async (path: string, { headers = {} }) =>
      (await fetch(gateway() + path, { headers: { 'x-api-key': tenant.key, ...headers } })).status;
    const paths = [`/v1/runs/${held.run_id}`, `/v1/responses/${id}`, `/v1/responses/${id}/input_items`];
    const others = [{ headers: {} }, beside(await issuer.sign({ sub: 'bob' })), beside(await partner.sign())];
    for (const other of others) {
      for (const path of paths) {
        expect([path, await read(path, other), await read(`${path}?user=alice`, other)]).toEqual([path, 404, 404]);
      }
      const headers = { ...other.headers, 'x-toolgate-run': held.run_id };
      expect((await refusal({ user: 'alice', headers })).status).toBe(404);
      expect((await ask({ user: 'alice', ...other })).toolgate.status).toBe('awaiting_approval');
    }
    expect(server.calls).toEqual([]);
    for (const path of paths) expect([path, await read(path, beside(await issuer.sign()))]).toEqual([path, 200]);
    expect((await ask(beside(await issuer.sign(), { 'x-toolgate-run': held.run_id }))).text).toBe('book ok');
  });

  describe.each(['a resume', 'a later turn'])('%s under a fresh token', (way) => {
    it.each([
      [IN_FINANCE, /^book ok$/, 1],
      [{ groups: [] }, /finance/, 0],
    ])('judges the held call by %j', async (claims, text, calls) => {
      const script: SceneSetup['script'] = ({ results }) =>
        results.length > 0 ? { text: results.join() } : calling('depot__book');
      const { issuer, decide, server } = await open({ ...BOOKING, script });
      const turn = (key: string, history: any[], headers?: Asking['headers']) =>
        MODEL_APIS['Chat Completions']!({ url: gateway(), key, history, headers });
      const history = [said('Book it.')];
      const held = await turn(await issuer.sign(IN_FINANCE), history);
      await decide(true);
      const fresh = await issuer.sign(claims);
      const reply = await (way === 'a resume'
        ? turn(fresh, history, { 'x-toolgate-run': held.toolgate.run_id })
        : turn(fresh, [...history, ...held.kept, said('And now?')]));
      expect([reply.text, server.calls.length]).toEqual([expect.stringMatching(text), calls]);
    });
  });

  it('ends a wait for an approver when the token expires, and keeps the call held', async () => {
    const { issuer, ask, decide } = await open(BOOKING);
    const key = await issuer.sign({ ...IN_FINANCE, exp: Date.now() / 1000 + 3 });
    const { toolgate: held } = await ask({ key, headers: { 'x-toolgate-wait': '3000' } });
    expect(held.status).toBe('awaiting_approval');
    await decide(true);
    const resumed = await ask({ key: await issuer.sign(IN_FINANCE), headers: { 'x-toolgate-run': held.run_id } });
    expect(resumed.text).toBe('book ok');
  });

  it('makes no further call of a run whose issuer is deleted', async () => {
    const [asked, deleted] = [gate(), gate()];
    const script = async () => (asked.open(), await deleted.passed, calling('depot__peek'));
    const { tenant, issuer, refusal, server } = await open({ script });
    const token = await issuer.sign();
    const refused = refusal(beside(token));
    await asked.passed;
    await toolgate.admin.delete(`${tenant.path}/issuers/company`);
    const { models } = tenant.openai(toolgate.gateways[0], { apiKey: token });
    await eventually(() => expect(models.list()).rejects.toMatchObject({ status: 401 }));
    deleted.open();
    expect([(await refused).status, server.calls]).toEqual([401, []]);
  });
}
