import type { Toolgate } from '../harness';
import { MODEL_APIS } from '../harness/model-apis';
import { openScene } from '../harness/scene';
import { allow, CLIENT } from './accounts.fixture';
import { openStage, says } from './stage.fixture';

export function describeConnecting(toolgate: Toolgate): void {
  it('gives a link on each model API, streamed or not, after which the same request works', async () => {
    const { tenant, url, api, consentTo, accounts, model } = await openStage(toolgate);
    for (const [at, ask] of Object.values(MODEL_APIS).entries()) {
      for (const stream of [false, true]) {
        const user = `user${at}${stream}`;
        const request = () => ask({ url, key: tenant.key, history: says(`I am ${user}`), user, stream });
        const thrown: any = await request().catch((error) => error);
        const error = thrown.error.error ?? thrown.error;
        expect([thrown.status, error.code]).toEqual([424, 'oauth_required']);
        expect(error.message).toContain(error.connect_url);

        await api('POST', '/confirm', { user, confirmation: await consentTo(error.connect_url, user) });
        expect((await request()).text).toBe(`data of ${user}`);
      }
    }
    expect(accounts.registrations).toBe(1);
    expect(JSON.stringify(model.requests)).not.toContain('CANARY');
  });

  it('says why there is no link when no user is named, and goes on without an optional source', async () => {
    const { refusal, ask } = await openStage(toolgate, { script: [{ text: 'Hello.' }] });
    expect((await refusal()).error).toEqual({
      type: 'external_connector_error',
      code: 'oauth_required',
      param: 'tools',
      message: expect.stringContaining('names no user'),
    });
    const answer = await ask({ user: 'ann', tools: [{ type: 'mcp', server_label: 'depot', optional: true }] });
    expect(answer.toolgate.warnings).toEqual([
      expect.stringMatching(/not connected for this user.*\/connect\/v1\?link=/),
    ]);
  });

  it("keeps each user's tool list and session to themselves, even where sessions are shared", async () => {
    const stage = await openStage(toolgate, { server: { sessions: true }, source: { session: 'shared' } });
    const { accounts, ask, model, refusal, tenant } = stage;
    const tool = (name: string) => ({ name, inputSchema: { type: 'object' } });
    accounts.source.set({
      list: ({ headers }) => ({ tools: [tool('peek'), tool(`of_${accounts.accountOf(headers)}`)] }),
    });
    await Promise.all([stage.connect('ann'), stage.connect('bob')]);

    for (const user of ['ann', 'bob', 'ann', 'bob']) {
      expect((await ask({ user, messages: says(`I am ${user}`) })).text).toBe(`data of ${user}`);
      expect(
        JSON.stringify(model.requests.at(-1))
          .match(/depot__of_\w+/g)
          ?.at(-1),
      ).toBe(`depot__of_${user}`);
    }
    const [ann, bob, ...again] = accounts.ledger.map(({ session }) => session);
    expect([ann === bob, again]).toEqual([false, [ann, bob]]);
    expect(
      accounts.source.requests.filter(({ method, headers }) => method === 'tools/list' && headers.authorization),
    ).toHaveLength(2);

    // Another app may call anyone ann.
    const other = await toolgate.admin.post(`${tenant.path}/keys`, { name: 'other' });
    expect((await refusal({ user: 'ann', key: other.key })).code).toBe('oauth_required');

    // A connection to another account starts with nothing of the first one's.
    await stage.connect('ann', 'anna');
    expect((await ask({ user: 'ann' })).text).toBe('data of anna');
    expect(accounts.ledger.at(-1)!.session).not.toBe(ann);
    await ask({ user: 'bob' });
    expect(accounts.ledger.at(-1)!.session).toBe(bob);
  });

  it("lets no user spend another's approval, or be given another's earlier results", async () => {
    const rules = [{ name: 'hold', tools: ['depot/peek'], effect: 'approve' }];
    const { ask, connect, decide, accounts, model } = await openStage(toolgate, { rules });
    await Promise.all([connect('ann'), connect('bob')]);
    const held = await ask({ user: 'ann' });
    await decide(true);
    expect((await ask({ user: 'bob' })).toolgate.status).toBe('awaiting_approval');
    const done = await ask({ user: 'ann', headers: { 'x-toolgate-run': held.toolgate.run_id } });
    expect(accounts.ledger).toMatchObject([{ account: 'ann' }]);

    const messages = [...says('Go on.'), done.message, ...says('And then?')];
    const restored = async (user: string) => {
      const before = model.requests.length;
      await ask({ user, messages });
      return model.requests[before]!.results.includes('data of ann');
    };
    expect([await restored('bob'), await restored('ann')]).toEqual([false, true]);
  });

  it('lists and revokes connections for the user, the app and operators, and logs that', async () => {
    const { api, connect, ask, refusal, tenant, accounts } = await openStage(toolgate);
    const [ann, bob, cat] = [await connect('ann'), await connect('bob'), await connect('cat')];
    const { admin } = toolgate;
    const own = (await admin.post(`${tenant.path}/keys`, { name: 'other' })).key;
    const users = (page: any) => page.data.map(({ user }: any) => user).sort();
    expect(ann).toMatchObject({ source: 'depot', user_verified: false, key: 'app', issuer: null, scope: 'read' });
    expect(users((await api('GET')).body)).toEqual(['ann', 'bob', 'cat']);
    expect(users((await api('GET', '?user=bob')).body)).toEqual(['bob']);
    expect(users((await api('GET', '', undefined, own)).body)).toEqual([]);
    const first = await admin.get(`${tenant.path}/connections?limit=2`);
    const rest = await admin.get(`${tenant.path}/connections?cursor=${first.next_cursor}`);
    expect(users({ data: [...first.data, ...rest.data] })).toEqual(['ann', 'bob', 'cat']);

    for (const user of ['ann', 'bob', 'cat']) await ask({ user });
    const stranger = await admin.createTenant();
    expect((await api('DELETE', `/${ann.id}?user=bob`)).status).toBe(404);
    expect((await api('DELETE', `/${ann.id}`, undefined, own)).status).toBe(404);
    expect((await admin.request('DELETE', `${stranger.path}/connections/${ann.id}`)).status).toBe(404);
    const auditor = await admin.createMember(`aud-${tenant.name}`, tenant.name, 'auditor');
    expect((await auditor.request('DELETE', `${tenant.path}/connections/${ann.id}`)).status).toBe(403);

    expect((await api('DELETE', `/${ann.id}?user=ann`)).body).toEqual({ id: ann.id, deleted: true });
    await admin.delete(`${tenant.path}/connections/${bob.id}`);
    for (const user of ['ann', 'bob']) expect((await refusal({ user })).code).toBe('oauth_required');
    expect((await ask({ user: 'cat' })).text).toBe('data of cat');
    expect(accounts.revocations).toMatchObject([{ account: 'ann' }, { account: 'bob' }]);

    const { data: changes } = await admin.get(`${tenant.path}/changes`);
    expect(changes.filter(({ kind }: any) => kind === 'connection').slice(0, 3)).toMatchObject([
      { action: 'revoke', name: 'depot', member: expect.not.stringContaining('('), before: { user: 'bob' } },
      { action: 'revoke', member: '(user)', before: { user: 'ann' } },
      { action: 'connect', member: '(user)', after: { id: cat.id, user: 'cat' } },
    ]);
    expect(JSON.stringify(changes)).not.toContain('CANARY');
  });

  it('gives a new link when a grant ends, in the middle of a turn too', async () => {
    const { ask, connect, accounts, refusal, api } = await openStage(toolgate);
    await connect('ann');
    await ask({ user: 'ann' });
    accounts.endGrants();
    expect((await ask({ user: 'ann' })).text).toMatch(
      /expired OAuth grant for this user.*http:\S+\/connect\/v1\?link=/,
    );
    expect((await refusal({ user: 'ann' })).error.connect_url).toBeDefined();
    expect((await api('GET')).body.data).toMatchObject([{ status: 'expired' }]);
    expect(accounts.ledger).toHaveLength(1);
  });

  it("keeps connections when the client's secret runs out and is replaced, and ends them when the source moves", async () => {
    const { ask, connect, accounts, tenant, api } = await openStage(toolgate, {
      oauth: () => ({ per_user: true, ...CLIENT }),
    });
    const path = `${tenant.path}/sources/depot`;
    await connect('ann');
    await ask({ user: 'ann' });
    accounts.secret = 'CANARY-new';
    accounts.expireAccessTokens();
    expect((await ask({ user: 'ann' })).text).toContain('invalid_client');
    await toolgate.admin.patch(path, { oauth: { client_secret: accounts.secret } });
    expect((await ask({ user: 'ann' })).text).toBe('data of ann');

    await toolgate.admin.patch(path, {
      url: `${accounts.source.url}/other`,
      oauth: { client_secret: accounts.secret },
    });
    expect((await api('GET')).body.data).toEqual([]);
  });

  it("lists tools for an operator with that member's own connection, which no call uses", async () => {
    const { tenant, connect, refusal, url, accounts } = await openStage(toolgate);
    const path = `${tenant.path}/sources/depot`;
    const [olga, otto] = await Promise.all(
      ['olga', 'otto'].map((name) => toolgate.admin.createMember(`${name}-${tenant.name}`, tenant.name, 'operator')),
    );
    await connect('ann');
    expect((await olga!.request('GET', `${path}/tools`)).body.error.code).toBe('oauth_required');

    const { authorization_url } = await olga!.post(`${path}/oauth/connect`);
    const page = await (await fetch(await allow(authorization_url, 'olga'))).text();
    expect(await olga!.post(`${path}/oauth/confirm`, { confirmation: /confirm_\w+/.exec(page)![0] })).toMatchObject({
      per_user: true,
      status: 'connected',
      user_redirect_uri: `${url}/connect/v1/${tenant.name}/depot/callback`,
    });
    expect((await olga!.get(`${path}/tools`)).data).toMatchObject([{ name: 'peek' }]);
    expect(accounts.accountOf(accounts.source.requests.at(-1)!.headers)).toBe('olga');
    expect((await otto!.request('GET', `${path}/tools`)).status).toBe(424);
    expect((await refusal({ user: `olga-${tenant.name}` })).code).toBe('oauth_required');

    await olga!.delete(`${path}/oauth`);
    expect((await olga!.get(`${tenant.path}/connections`)).data).toMatchObject([{ user: 'ann' }]);
  });

  it("warns when a request's authorization loses to a stored header or to OAuth", async () => {
    const tools = [{ type: 'mcp', server_label: 'depot', authorization: 'CANARY-own', headers: { 'x-other': '1' } }];
    const stored = await openScene(toolgate, { source: { headers: { Authorization: 'Bearer CANARY-stored' } } });
    expect((await stored.ask({ tools })).toolgate.warnings).toEqual([
      expect.stringMatching(/'authorization'.*stored header/),
    ]);
    expect((await (await openScene(toolgate)).ask({ tools })).toolgate.warnings).toEqual([]);

    const { connect, ask } = await openStage(toolgate);
    await connect('ann');
    expect(await ask({ user: 'ann', tools })).toMatchObject({
      text: 'data of ann',
      toolgate: { warnings: [expect.stringMatching(/'authorization'.*OAuth token/)] },
    });
  });
}
