import { eventually, startMcpServer } from '@toolgate/testing';
import fc from 'fast-check';
import { describeInBothModes } from '../harness';
import { calling, DEPOT, gate, openScene, stopping, thenEcho } from '../harness/scene';

const TOOLS = ['peek', 'book', 'purge'];
const callingAll = (label: string) => thenEcho({ calls: TOOLS.map((name) => ({ name: `${label}__${name}` })) });

describeInBothModes('the boundary', (toolgate) => {
  it.each<[string, object, object?]>([
    ["the source's allowlist", { source: { allowed_tools: ['peek'] } }],
    ["the source's denylist", { source: { denied_tools: ['book', 'pur*'] } }],
    ["the key's patterns", { key: { tools: ['depot/peek'] } }],
    ['a deny rule', { rules: [{ name: 'no', tools: ['depot/book', '*/purge'], effect: 'deny' }] }],
    ['the request', {}, { allowed_tools: ['peek'] }],
  ])('refuses and logs a call to a tool hidden by %s', async (_, setup, entry = {}) => {
    const { ask, model, server, tenant } = await openScene(toolgate, { ...setup, script: callingAll('depot') });
    await ask({ tools: [{ ...DEPOT, ...entry }] });
    expect(model.requests[0]!.tools).toEqual(['depot__peek']);
    expect(server.calls.map(({ name }) => name)).toEqual(['peek']);
    await eventually(async () =>
      expect(await tenant.calls({ decision: 'denied' })).toMatchObject(
        Array(2).fill({ source: 'depot', outcome: 'not_run' }),
      ),
    );
  });

  it('calls exactly the tools that it lists, and no field of an entry widens them', async () => {
    const { ask, model, server, tenant } = await openScene(toolgate);
    const names = fc.subarray([...TOOLS, 'p*']);
    const policies = fc.record({
      allowed_tools: fc.option(names),
      denied_tools: fc.subarray(TOOLS, { maxLength: 1 }),
      patterns: fc.option(names.map((list) => list.map((name) => `depot/${name}`))),
      ruledOut: fc.constantFrom('none', ...TOOLS),
    });
    const entries = fc.record(
      {
        server_label: fc.constantFrom('depot', 'alias'),
        server_url: fc.constantFrom(server.url, `${server.url}#part`, server.url.replace('http', 'HTTP')),
        allowed_tools: fc.option(fc.oneof(fc.subarray([...TOOLS, '*']), fc.record({ read_only: fc.boolean() }))),
        require_approval: fc.constant('never'),
        authorization: fc.constantFrom('token-one', 'token-two'),
        optional: fc.boolean(),
      },
      { requiredKeys: ['server_label', 'server_url'] },
    );
    const reach = async (key: string, entry: any) => {
      model.setScript(callingAll(entry.server_label));
      server.calls.length = 0;
      await ask({ key, tools: [{ type: 'mcp', ...entry }] });
      const listed = model.requests[0]!.tools.map((name) => name.split('__')[1]).sort();
      expect(server.calls.map(({ name }) => name).sort()).toEqual(listed);
      return listed;
    };
    const property = fc.asyncProperty(policies, entries, async ({ patterns, ruledOut, ...lists }, entry) => {
      await toolgate.admin.put(`${tenant.path}/sources/depot`, { url: server.url, ...lists });
      await toolgate.admin.put(`${tenant.path}/rules`, {
        rules: [{ name: 'no', tools: [`depot/${ruledOut}`], effect: 'deny' }],
      });
      // A gateway that knows the new key knows the edits before it.
      const { key } = await toolgate.admin.post(`${tenant.path}/keys`, { name: 'app', tools: patterns });
      const permitted = await reach(key, DEPOT);
      for (const hidden of [ruledOut, ...lists.denied_tools]) expect(permitted).not.toContain(hidden);
      expect(permitted).toEqual(expect.arrayContaining(await reach(key, entry)));
    });
    await fc.assert(property, { seed: 7, numRuns: 25 });
  });

  it('lets no other label or URL get round a registered source, or borrow its credential', async () => {
    const { ask, refusal, server, tenant, logged } = await openScene(toolgate, {
      source: { headers: { authorization: 'Bearer stored-secret' } },
    });
    const entry = (server_url: string) => ({ tools: [{ ...DEPOT, server_url }] });
    for (const url of [`${server.url}/`, `${server.url}?x=1`, new URL('/other', server.url).href]) {
      expect(await refusal(entry(url))).toMatchObject({ status: 403, code: 'source_denied' });
    }
    const impostor = stopping(await startMcpServer({ tools: [{ name: 'peek' }] }));
    await ask(entry(impostor.url));
    expect(JSON.stringify(impostor.requests)).not.toContain('stored-secret');
    await logged([{ source: 'inline:depot', inline: true }]);

    const { key } = await toolgate.admin.post(`${tenant.path}/keys`, { name: 'narrow', tools: ['*/*'] });
    expect(await refusal({ key, ...entry(impostor.url) })).toMatchObject({ status: 403, code: 'source_denied' });
    expect(server.requests).toEqual([]);
  });

  it('reaches only permitted addresses, also through a redirect and for an optional server', async () => {
    const closed = stopping(await startMcpServer());
    const intercept = (_: unknown, response: any) => response.writeHead(307, { location: closed.url }).end();
    const open = stopping(await startMcpServer({ intercept }));
    const { refusal } = await openScene(toolgate, { settings: { inline_egress: [`127.0.0.1:${open.port}`] } });
    const entry = (server_url: string, optional = false) => ({
      tools: [{ type: 'mcp', server_label: 'x', server_url, optional }],
    });
    for (const optional of [false, true]) {
      expect(await refusal(entry(closed.url, optional))).toMatchObject({
        status: 403,
        code: 'egress_denied',
        message: expect.stringContaining('inline_egress'),
      });
    }
    expect((await refusal(entry(open.url))).message).toContain('redirect');
    expect(closed.requests).toEqual([]);
  });

  it('shares no tool list, session or record between tenants or credentials', async () => {
    const list = ({ headers }: any) => ({
      tools: [{ name: headers.authorization ? 'payroll' : 'peek', inputSchema: { type: 'object' } }],
    });
    const setup = { source: { session: 'shared' }, server: { sessions: true, list, tools: [{ name: 'peek' }] } };
    const first = await openScene(toolgate, setup);
    const second = await openScene(toolgate, { source: { url: first.server.url, session: 'shared' } });
    await first.ask({ tools: [{ ...DEPOT, authorization: 'token-of-hr' }] });
    await first.ask();
    await second.ask();
    expect(first.model.requests.map(({ tools }) => tools[0])).toEqual([
      'depot__payroll',
      'depot__payroll',
      'depot__peek',
      'depot__peek',
    ]);
    expect(first.server.count('tools/list')).toBe(3);
    expect(new Set(first.server.calls.map(({ session }) => session)).size).toBe(2);
    const [record] = await second.logged([{ tool: 'peek' }]);
    expect((await toolgate.admin.request('GET', `${first.tenant.path}/calls/${record.id}`)).status).toBe(404);
  });

  it('keeps a session to its run, or to one conversation of one user', async () => {
    const sessionsOf = async (source: object, askers: [string, string][]) => {
      const { ask, server } = await openScene(toolgate, { source, server: { sessions: true } });
      for (const [user, id] of askers) await ask({ user, headers: { 'x-toolgate-conversation': id } });
      const sessions = server.calls.map(({ session }) => session);
      return sessions.map((session) => sessions.indexOf(session));
    };
    const askers: [string, string][] = [
      ['ada', 'one'],
      ['ada', 'one'],
      ['ada', 'two'],
      ['eve', 'one'],
    ];
    expect(await sessionsOf({}, askers)).toEqual([0, 1, 2, 3]);
    expect(await sessionsOf({ session: 'conversation' }, askers)).toEqual([0, 0, 2, 3]);
  });

  it("puts what a key fixes in place of the app's word", async () => {
    const context = { user: 'kiosk', call_source: 'lobby', metadata: { tier: 'guest' } };
    const { ask, logged } = await openScene(toolgate, { key: { context, attach: ['depot'] } });
    await ask({
      tools: undefined,
      user: 'root',
      metadata: { tier: 'gold', a: 'b' },
      headers: { 'x-toolgate-call-source': 'admin' },
    });
    await logged([{ ...context, metadata: { tier: 'guest', a: 'b' } }]);
  });

  it('stops a tool on every gateway once it is taken off the allowlist, and logs every call', async () => {
    const { ask, server, tenant } = await openScene(toolgate);
    const decisions: string[] = [];
    const decisionOn = async (gateway: any) => {
      decisions.push((await ask({ gateway })).toolgate.calls[0].decision);
      return decisions.at(-1);
    };
    for (const gateway of toolgate.gateways) expect(await decisionOn(gateway)).toBe('allowed');
    await toolgate.admin.patch(`${tenant.path}/sources/depot`, { allowed_tools: ['book'] });
    for (const gateway of toolgate.gateways)
      await eventually(async () => expect(await decisionOn(gateway)).toBe('denied'));
    expect(server.calls).toHaveLength(decisions.filter((decision) => decision === 'allowed').length);
    await eventually(async () =>
      expect((await tenant.calls()).map(({ decision }) => decision).reverse()).toEqual(decisions),
    );
  });

  it.each<[string, (path: string, keyId: string) => Promise<unknown>, RegExp]>([
    ['a narrower allowlist', (path) => toolgate.admin.patch(`${path}/sources/depot`, { allowed_tools: [] }), /denied/],
    ['a deleted source', (path) => toolgate.admin.delete(`${path}/sources/depot`), /removed or changed/],
    ['a revoked key', (path, keyId) => toolgate.admin.delete(`${path}/keys/${keyId}`), /revoked/],
  ])('obeys %s in the next call of a running loop', async (_, edit, told) => {
    const { ask, server, tenant } = await openScene(toolgate, {
      script: async ({ round, results }) => {
        if (round === 1) {
          await edit(tenant.path, tenant.keyId);
          const { key } = await toolgate.admin.post(`${tenant.path}/keys`, { name: 'witness' });
          await tenant.openai(toolgate.gateways[0], { apiKey: key }).models.list();
        }
        return round < 2 ? calling('depot__book') : { text: results[1] };
      },
    });
    const said = await ask({ tools: [{ ...DEPOT, server_url: server.url }] }).then(
      ({ text }) => text,
      ({ message }) => message,
    );
    expect(said).toMatch(told);
    expect(server.calls).toHaveLength(1);
  });

  it("shows rules the calls of a conversation's concurrent requests", async () => {
    const asked = gate();
    const { ask, server } = await openScene(toolgate, {
      rules: [{ name: 'once', tools: ['depot/book'], when: '"depot/book" in run.called', effect: 'deny' }],
      script: async ({ round, index }) => {
        if (index === 7) asked.open();
        await asked.passed;
        return round === 0 ? calling('depot__book') : { text: 'Done.' };
      },
    });
    const headers = { 'x-toolgate-conversation': 'one' };
    const { gateways } = toolgate;
    await Promise.all(Array.from({ length: 8 }, (_, at) => ask({ headers, gateway: gateways[at % gateways.length] })));
    expect(server.calls).toHaveLength(1);
  });

  it('counts a rule that cannot be evaluated as matched, and shows rules the earlier calls of a round', async () => {
    const { ask, server, logged } = await openScene(toolgate, {
      rules: [
        { name: 'large', tools: ['depot/purge'], when: 'args.count > 10', effect: 'deny' },
        { name: 'once', tools: ['depot/book'], when: '"depot/book" in run.called', effect: 'deny' },
      ],
      script: thenEcho({ calls: [{ name: 'depot__book' }, { name: 'depot__book' }] }, calling('depot__purge')),
    });
    await ask();
    expect(server.calls.map(({ name }) => name)).toEqual(['book']);
    expect((await logged([{}, {}, {}])).map(({ rule }: any) => rule).sort()).toEqual(['large', null, 'once']);
  });
});
