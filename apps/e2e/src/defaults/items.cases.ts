import { eventually, startEverything, startMcpServer } from '@toolgate/testing';
import type { Toolgate } from '../harness';
import { calling, stopping, thenEcho } from '../harness/scene';
import { itemRequests, MENU, openItems, PAYROLL, REVISIONS } from './items.fixture';

const urisOf = ({ resources }: any) => resources.map(({ uri }: any) => uri);
const namesOf = (list: any[]) => list.map(({ name }) => name);
const completing = (ref: object, name = 'who') => ({ ref, argument: { name, value: '' } });

export default function (toolgate: Toolgate): void {
  it.each(REVISIONS)('serves the resources and prompts of several sources under %s', async (revision) => {
    const link = { type: 'resource_link', uri: MENU, name: 'menu' };
    const embedded = { type: 'resource', resource: { uri: MENU, text: 'Soup.' } };
    const web = { type: 'resource_link', uri: 'https://example.com/', name: 'web' };
    const other = stopping(
      await startMcpServer({
        transport: 'stateless-http',
        resources: [{ uri: MENU, text: 'Stew.' }],
        prompts: [
          { name: 'cook', get: ({ dish }) => ({ messages: [{ role: 'assistant', content: [dish, embedded] }] }) },
        ],
      }),
    );
    const { connect, server, logged } = await openItems(toolgate, {
      server: { tools: [{ name: 'peek', run: () => ({ content: [link, embedded, web] }) }] },
      sources: { my_inn: { url: other.url } },
    });
    const { client } = await connect(revision);
    const [menu, stew] = [`toolgate://depot/${MENU}`, `toolgate://my_inn/${MENU}`];
    expect(urisOf(await client.listResources())).toEqual([menu, `toolgate://depot/${PAYROLL}`, stew]);
    expect((await client.listResourceTemplates()).resourceTemplates).toMatchObject([
      { uriTemplate: 'toolgate://depot/file:///{+path}' },
    ]);
    expect(namesOf((await client.listPrompts()).prompts)).toEqual(['depot__greet', 'depot__fire', 'my_inn__cook']);

    expect((await client.callTool({ name: 'depot__peek' })).content).toMatchObject([
      { uri: menu },
      { resource: { uri: menu } },
      web,
    ]);
    expect((await client.readResource({ uri: menu })).contents).toEqual([
      { uri: menu, mimeType: 'text/plain', text: 'Soup.' },
    ]);
    expect((await client.readResource({ uri: stew })).contents).toEqual([{ uri: stew, text: 'Stew.' }]);
    expect(itemRequests(other)[0].headers['mcp-name']).toBe(MENU);
    expect((await client.getPrompt({ name: 'my_inn__cook', arguments: { dish: 'Pie.' } })).messages).toMatchObject([
      { role: 'assistant', content: { type: 'text', text: 'Pie.' } },
      { role: 'assistant', content: { resource: { uri: stew } } },
    ]);
    const ref = { type: 'ref/prompt', name: 'depot__greet' };
    expect((await client.complete(completing(ref))).completion).toMatchObject({ values: { length: 2 }, total: 2 });
    expect(itemRequests(server).at(-1)!.params.ref).toEqual({ ...ref, name: 'greet' });
    await logged([
      { tool: 'peek', method: 'tools/call' },
      {
        source: 'depot',
        tool: `resource:${MENU}`,
        method: 'resources/read',
        outcome: 'ok',
        result: { size: expect.any(Number) },
      },
      { source: 'my_inn', tool: `resource:${MENU}`, arguments: { uri: MENU } },
      { tool: 'prompt:cook', method: 'prompts/get', arguments: { dish: 'Pie.' } },
      { tool: 'prompt:greet', method: 'completion/complete' },
    ]);

    expect((await client.readResource({ uri: PAYROLL })).contents).toEqual([{ uri: PAYROLL, text: 'Salaries.' }]);
    await expect(client.readResource({ uri: MENU })).rejects.toThrow(`Ask for ${menu} or ${stew}`);
    await expect(client.readResource({ uri: 'toolgate://depot/x:y' })).rejects.toMatchObject({
      data: { uri: 'toolgate://depot/x:y' },
    });
  });

  it.each([
    [
      'an allowlist',
      { source: { allowed_resources: ['file:///docs/*', 'file:///%7B+path%7D'], allowed_prompts: ['gr*'] } },
    ],
    [
      'the key',
      { key: { tools: ['depot/resource:file:///docs/*', 'depot/resource:file:///%7B+path%7D', 'depot/prompt:greet'] } },
    ],
    [
      'a rule',
      { rules: [{ name: 'no', effect: 'deny', tools: ['depot/resource:file:///secret/*', '*/prompt:fire'] }] },
    ],
  ])('keeps what %s hides from the client, and the request from the server', async (_, setup) => {
    const read = (uri: string) =>
      uri === 'file:///docs/' ? [MENU, PAYROLL].map((uri) => ({ uri, text: uri })) : undefined;
    const { rpc, connect, server, tenant } = await openItems(toolgate, {
      ...setup,
      server: { read, listChanged: true },
    });
    expect(urisOf(await rpc('resources/list'))).toEqual([MENU]);
    expect(namesOf((await rpc('prompts/list')).prompts)).toEqual(['greet']);
    const disguises = [
      'file:///docs/../secret/a',
      'file:///docs/%2e%2E%2fsecret/a',
      'FILE://localhost//%53ecret/a',
      'file:secret/a',
    ];
    for (const uri of [PAYROLL, ...disguises]) {
      expect(await rpc('resources/read', { uri })).toMatchObject({
        code: -32002,
        message: `Resource not found: ${uri}`,
      });
    }
    for (const uri of [PAYROLL, `toolgate://depot/${PAYROLL}`]) {
      expect(await rpc('resources/read', { uri }, { path: '/mcp' })).toMatchObject({ code: -32002 });
    }
    expect(await rpc('resources/subscribe', { uri: PAYROLL })).toMatchObject({ code: -32002 });
    expect(await rpc('prompts/get', { name: 'fire' })).toMatchObject({ code: -32602, message: 'Unknown prompt: fire' });
    expect(await rpc('completion/complete', completing({ type: 'ref/prompt', name: 'fire' }))).toMatchObject({
      code: -32602,
    });
    const template = { type: 'ref/resource', uri: 'file:///secret/{name}' };
    expect(await rpc('completion/complete', completing(template))).toMatchObject({ code: -32002 });
    const { client } = await connect('2026-07-28', '/mcp/depot');
    expect((await client.listen({ resourceSubscriptions: [PAYROLL] })).honoredFilter).toEqual({});
    expect(itemRequests(server)).toEqual([]);
    expect(server.requests.map(({ body }) => body).join()).not.toMatch(/ecret|fire/);
    await eventually(async () => expect(await tenant.calls({ decision: 'denied' })).toHaveLength(11));

    const open = completing({ type: 'ref/resource', uri: 'file:///{+path}' }, 'path');
    expect((await rpc('completion/complete', open)).completion).toEqual({ values: ['docs/menu.txt'], hasMore: false });
    expect((await rpc('resources/read', { uri: 'file:///docs/' })).contents).toEqual([{ uri: MENU, text: MENU }]);
  });

  it.each([
    { source: { allowed_tools: ['peek'] } },
    { source: { denied_tools: ['purge'] } },
    { source: { pin: true } },
    { key: { tools: ['depot/p*', '*/*e*'] } },
  ])('exposes nothing unasked where tools are restricted by %j', async (setup) => {
    const { rpc, server } = await openItems(toolgate, setup);
    expect(await rpc('resources/list')).toEqual({ resources: [] });
    expect(await rpc('resources/templates/list')).toEqual({ resourceTemplates: [] });
    expect(await rpc('prompts/list')).toEqual({ prompts: [] });
    expect(await rpc('resources/read', { uri: MENU })).toMatchObject({ code: -32002 });
    expect(await rpc('prompts/get', { name: 'greet' })).toMatchObject({ code: -32602 });
    expect(server.requests.filter(({ method }) => /^(resources|prompts)/.test(method))).toEqual([]);
  });

  it('shows an operator what is visible, and refuses a pattern that would cover nothing', async () => {
    const { tenant } = await openItems(toolgate, {
      source: { denied_tools: ['purge'], allowed_resources: ['file:///{+path}'] },
      rules: [{ name: 'no', effect: 'deny', tools: [`depot/resource:${PAYROLL}`] }],
    });
    const { admin } = toolgate;
    expect((await admin.get(`${tenant.path}/sources/depot/resources`)).data).toMatchObject([
      { name: MENU, visible: true },
      { name: PAYROLL, visible: false, reason: 'rule', rule: 'no' },
      { name: 'file:///{+path}', template: true, visible: true },
    ]);
    expect(await admin.get(`${tenant.path}/sources/depot/prompts?limit=1`)).toMatchObject({
      data: [{ name: 'greet', visible: false, reason: 'not_allowed' }],
      next_cursor: expect.any(String),
      allowed: [],
    });
    const save = (pattern: string) =>
      admin.put(`${tenant.path}/rules`, {
        rules: [{ name: 'new', effect: 'deny', tools: [pattern], when: 'args.uri != ""' }],
      });
    expect((await save('depot/resource:file:///*')).warnings ?? []).toEqual([]);
    await expect(save('depot/resources:file:///*')).rejects.toThrow("'depot/resource:file:///*'");
  });

  it('keeps an empty allowlist until it is replaced', async () => {
    const { tenant, server } = await openItems(toolgate, {
      source: { allowed_resources: [], allowed_prompts: ['greet'] },
    });
    const path = `${tenant.path}/sources/depot`;
    expect(await toolgate.admin.put(path, { url: server.url })).toMatchObject({
      allowed_resources: [],
      allowed_prompts: null,
    });
    expect(await toolgate.admin.patch(path, { allowed_resources: null })).toMatchObject({ allowed_resources: null });
  });

  it('applies conditions and approvals', async () => {
    const { rpc, server, decide, logged } = await openItems(toolgate, {
      rules: [
        { name: 'ask', effect: 'approve', tools: [`depot/resource:${PAYROLL}`] },
        { name: 'polite', effect: 'deny', tools: ['depot/prompt:greet'], when: 'args.who == "bob"' },
        { name: 'writes', effect: 'deny', tools: ['*'], when: '!tool.annotations.readOnlyHint' },
      ],
    });
    expect(await rpc('prompts/get', { name: 'greet', arguments: { who: 'bob' } })).toMatchObject({
      data: { code: 'call_denied' },
    });
    expect(await rpc('resources/subscribe', { uri: PAYROLL })).toMatchObject({ data: { code: 'call_denied' } });
    const uri = PAYROLL;
    expect(await rpc('resources/read', { uri })).toMatchObject({ data: { code: 'approval_required' } });
    expect(itemRequests(server)).toEqual([]);
    await decide(true);
    expect((await rpc('resources/read', { uri })).contents).toEqual([{ uri, text: 'Salaries.' }]);
    expect(await rpc('resources/read', { uri: `${uri}#top` })).toMatchObject({ data: { code: 'approval_required' } });
    await logged([
      { rule: 'polite' },
      { rule: 'ask', decision: 'denied' },
      { decision: 'approved', outcome: 'ok' },
      { decision: 'pending' },
    ]);
  });

  it('cleans what it lists and reads, and fences and taints what is untrusted', async () => {
    const secret = 'sk-4f9a8b7c6d5e4f3a2b1c';
    const dirty = `a\u202e ${secret} 4111-1111`;
    const { rpc } = await openItems(toolgate, {
      server: {
        resources: [{ uri: MENU, description: dirty, size: 'large', text: dirty }, { uri: '' }],
        prompts: [
          {
            name: 'greet',
            get: () => ({ description: dirty, messages: [{ content: { type: 'text', text: dirty } }] }),
          },
        ],
        complete: ['fine', secret],
      },
      source: { headers: { 'x-api-key': secret }, redact: ['\\d{4}-\\d{4}'], untrusted_tools: ['peek'] },
      rules: [{ name: 'tainted', effect: 'deny', tools: ['depot/book'], when: 'run.tainted' }],
    });
    const headers = { 'x-toolgate-conversation': 'one' };
    const list = await rpc('resources/list', {}, headers);
    expect(list.resources).toEqual([{ uri: MENU, name: MENU, description: expect.stringMatching(/^a /) }]);
    expect(await rpc('tools/call', { name: 'book' }, headers)).toMatchObject({ isError: false });
    const [read, prompt] = [
      await rpc('resources/read', { uri: MENU }, headers),
      await rpc('prompts/get', { name: 'greet' }),
    ];
    for (const text of [read.contents[0].text, prompt.messages[0].content.text]) {
      expect(text).toMatch(/^<untrusted-data-\w+>\n.*\na .*\n<\/untrusted-data-\w+>$/);
    }
    expect(JSON.stringify([list, read, prompt])).not.toMatch(/\u202e|sk-4f9a|4111-/);
    expect(
      (await rpc('completion/complete', completing({ type: 'ref/prompt', name: 'greet' }))).completion.values,
    ).toEqual(['fine']);
    expect(await rpc('tools/call', { name: 'book' }, headers)).toMatchObject({ isError: true });
  });

  it("serves server-everything's resources, prompts, completions and updates", async () => {
    const { url } = stopping(await startEverything('streamable-http'));
    const { connect } = await openItems(toolgate, { source: { url, session: 'shared' } });
    const { client, heard } = await connect('2026-07-28');
    const { resources } = await client.listResources();
    const [{ uri }] = resources;
    expect((await client.readResource({ uri })).contents).toMatchObject([{ uri, text: expect.stringContaining('#') }]);
    const { content } = await client.callTool({ name: 'depot__get-resource-links', arguments: { count: 2 } });
    for (const link of content.slice(1)) {
      expect(link.uri).toMatch(/^toolgate:\/\/depot\/demo:/);
      expect((await client.readResource({ uri: link.uri })).contents).toMatchObject([{ uri: link.uri }]);
    }
    const prompt = await client.getPrompt({ name: 'depot__args-prompt', arguments: { city: 'Oslo' } });
    expect(prompt.messages[0].content.text).toContain('Oslo');
    const ref = { type: 'ref/prompt', name: 'depot__completable-prompt' };
    expect((await client.complete(completing(ref, 'department'))).completion.values).toContain('Sales');

    await client.listen({ resourceSubscriptions: [uri] });
    await client.callTool({ name: 'depot__toggle-subscriber-updates', arguments: {} });
    await eventually(() => expect(heard).toContain(`resources/updated ${uri}`));
  });

  it('passes an MCP App through on its own URL, and keeps its tools from models', async () => {
    const [uri, text] = ['ui://depot/map.html', `<script>${'x'.repeat(400_000)}</script>`];
    const _meta = { ui: { csp: { connectDomains: ['https://tiles.example'] } } };
    const tools = [
      {
        name: 'map',
        _meta: { 'ui/resourceUri': uri },
        run: () => ({ content: [], _meta: { view: 7, 'toolgate/call': 1 } }),
      },
      { name: 'pan', _meta: { ui: { resourceUri: 'ui://depot/hidden', visibility: ['app'] } } },
    ];
    const { rpc, ask, model, server } = await openItems(toolgate, {
      server: { tools, resources: [{ uri, mimeType: 'text/html;profile=mcp-app', text, _meta }] },
      source: { allowed_resources: [uri], untrusted: true },
      script: thenEcho(calling('depot__pan')),
    });
    expect((await rpc('tools/list')).tools.map((tool: any) => tool._meta)).toEqual([
      { ui: { resourceUri: uri }, 'ui/resourceUri': uri },
      { ui: { visibility: ['app'] } },
    ]);
    expect((await rpc('resources/read', { uri })).contents).toEqual([
      { uri, mimeType: 'text/html;profile=mcp-app', text, _meta },
    ]);
    expect((await rpc('tools/call', { name: 'map' }))._meta).toMatchObject({
      view: 7,
      'toolgate/call': { tool: 'map' },
    });

    expect(namesOf((await rpc('tools/list', {}, { path: '/mcp' })).tools)).toEqual(['depot__map']);
    expect(await rpc('tools/call', { name: 'depot__pan' }, { path: '/mcp' })).toMatchObject({ code: -32602 });
    expect((await ask()).text).toContain('no such tool');
    expect(JSON.stringify(model.requests[0].body.tools)).not.toContain('depot__pan');
    expect(namesOf(server.calls)).toEqual(['map']);
    expect(await rpc('tools/call', { name: 'pan' })).toMatchObject({ isError: false });
  });
}
