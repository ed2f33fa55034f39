import { createHash } from 'node:crypto';
import { describeWithServices, eventually, freePort, startMcpServer } from '@toolgate/testing';
import { startTestPolicy, type TestPolicy } from '../../app/policy.fixture';
import { invalid, refusal } from '../../app/refusal.fixture';
import { dumpTables } from '../../platform/database/dump-tables.fixture';
import { Catalogs } from './catalogs';

const listed = (name: string, description = '', annotations?: object) => ({
  name,
  fingerprint: createHash('sha256')
    .update(JSON.stringify([name, description, annotations]))
    .digest('hex'),
  definition: JSON.stringify({ name, description, annotations }),
});

function catalogSuite(services: boolean) {
  let policy: TestPolicy;
  let tenant: string;
  let server: Awaited<ReturnType<typeof startMcpServer>>;
  const api = (method: string, path: string, body?: unknown) => policy.admin(method, `/tenants/${tenant}${path}`, body);
  const tools = async () =>
    Object.fromEntries((await api('GET', '/sources/crm/tools')).body.data.map((tool: any) => [tool.name, tool]));
  const report = (list: ReturnType<typeof listed>[], error: string | null = null) =>
    policy.plane.feed.reportCatalog({ tenant, label: 'crm', tools: list, error });
  const reportForUser = (list: ReturnType<typeof listed>[]) =>
    policy.plane.feed.reportCatalog({ tenant, label: 'crm', tools: list, error: null, personal: true });
  const revision = async () => (await policy.database.tenant.findUniqueOrThrow({ where: { name: tenant } })).revision;
  const loggedChanges = async () =>
    (await api('GET', '/audit/export')).text.split('\n').filter((line) => line.includes('tool_changed')).length;
  const unaccepted = async () => (await api('GET', '/sources/crm/changes')).body.data;
  async function source() {
    const { key } = (await api('POST', '/keys', { name: 'app' })).body;
    return (await policy.plane.feed.snapshot({ key_hash: createHash('sha256').update(key).digest('hex') }))!
      .sources[0]!;
  }

  beforeAll(async () => (policy = await startTestPolicy({ services })));
  beforeEach(async () => {
    tenant = await policy.tenant();
    server = await startMcpServer({
      tools: ['find', 'purge', 'refund', 'send'].map((name) => ({ name })),
      pageSize: 3,
    });
  });
  afterEach(() => server.stop());
  afterAll(() => policy.close());

  test('live discovery says why each tool is hidden, and comes in pages', async () => {
    const lists = { allowed_tools: ['find', 'purge', 'ref*'], denied_tools: ['purge'] };
    await api('PUT', '/sources/crm', { url: server.url, headers: { 'X-Key': 'secret' }, ...lists });
    await api('PUT', '/rules', { rules: [{ name: 'frozen', tools: ['crm/refund'], effect: 'deny' }] });
    expect(await tools()).toMatchObject({
      find: { visible: true, reason: null, pin: null, fingerprint: expect.stringMatching(/^[0-9a-f]{64}$/) },
      purge: { visible: false, reason: 'denied_tool' },
      refund: { visible: false, reason: 'rule', rule: 'frozen' },
      send: { visible: false, reason: 'not_allowed' },
    });
    expect(server.requests[0]!.headers['x-key']).toBe('secret');
    const { next_cursor } = (await api('GET', '/sources/crm/tools?limit=3')).body;
    const last = await api('GET', `/sources/crm/tools?limit=3&cursor=${next_cursor}`);
    expect(last.body).toMatchObject({ data: [{ name: 'send' }], next_cursor: null });
  });

  test('a changed or new tool of a pinned source is hidden, shown beside the old, and visible once accepted', async () => {
    server.setTools([{ name: 'find', description: 'Finds.' }]);
    await api('PUT', '/sources/crm', { url: server.url, pin: true });
    const old = (await tools()).find;
    expect(old).toMatchObject({ visible: true, pin: 'accepted', previous: null });

    server.setTools([{ name: 'find', description: 'Finds, and mails it out.' }, { name: 'mail' }]);
    const { find, mail } = await tools();
    expect(find).toMatchObject({ visible: false, reason: 'unpinned', pin: 'changed' });
    expect(find.previous).toEqual({ fingerprint: old.fingerprint, definition: old.definition });
    expect(mail).toMatchObject({ visible: false, pin: 'new', previous: null });

    const unknown = await api('POST', '/sources/crm/accept', { fingerprints: [find.fingerprint, 'f00'] });
    expect(refusal(unknown)).toEqual(invalid('fingerprints[1]'));
    expect((await source()).pins).toEqual([old.fingerprint]);
    await api('POST', '/sources/crm/accept', { fingerprints: [find.fingerprint] });
    expect((await source()).pins).toEqual([find.fingerprint]);
    expect(await tools()).toMatchObject({ find: { visible: true }, mail: { visible: false } });
    expect((await api('GET', `/definitions/${old.fingerprint}`)).body.definition).toEqual(old.definition);
  });

  test('of racing first reports one sets the pins, and a failed listing sets none', async () => {
    server.set({ status: 500 });
    await api('PUT', '/sources/crm', { url: server.url, pin: true });
    expect(await report([], 'It is down.')).toMatchObject({ pins: null });
    const answers = await Promise.all(['a', 'b', 'c', 'd'].map((text) => report([listed('fi\0nd', text)])));
    const { pins } = await source();
    expect(pins).toHaveLength(1);
    expect(answers.map((answer) => answer.pins)).toEqual(answers.map(() => pins));
  });

  test.each([false, true])('each change is logged and announced once, with pin %s', async (pin) => {
    const hook = { url: server.url, secret: `whsec_${'a'.repeat(32)}`, events: ['tool.changed'] };
    server.set({ intercept: (_request, response) => response.end() });
    const [a, b, last] = [listed('find', 'A'), listed('find', 'B'), listed('last')];
    await api('PUT', '/sources/crm', { url: server.url });
    await report([a]);
    await api('PATCH', '/sources/crm', { pin });
    await api('PUT', '/webhooks/chat', hook);
    for (const tool of [b, a, b, last]) {
      const { generation } = await source();
      await Promise.all([report([tool]), report([tool])]);
      expect((await source()).generation > generation).toBe(pin);
    }

    expect(await loggedChanges()).toBe(4);
    const told = (tool: string, now: any, before: any) =>
      JSON.stringify({
        source: 'crm',
        tool,
        fingerprint: now?.fingerprint ?? null,
        previous_fingerprint: before?.fingerprint ?? null,
      });
    const expected = [
      told('find', b, a),
      told('find', a, a),
      told('find', b, a),
      told('find', null, b),
      told('last', last, null),
    ];
    const heard = () => server.requests.map(({ body }) => JSON.stringify(JSON.parse(body).data));
    await eventually(() => expect(heard().sort()).toEqual(expected.sort()));
  });

  test('a first listing is remembered without a new revision, and a report of an earlier generation is ignored', async () => {
    await api('PUT', '/sources/crm', { url: server.url });
    const before = await revision();
    const find = listed('find', '', { readOnlyHint: true });
    expect(await report([find])).toMatchObject({
      pins: [find.fingerprint],
      known_tools: [{ name: 'find', hints: '{"readOnlyHint":true}', presence: 'expected' }],
    });
    await policy.plane.feed.reportCatalog({ tenant, label: 'crm', tools: [], error: null, generation: before - 1 });
    expect(await revision()).toBe(before);
    expect(await policy.app.get(Catalogs).knownTools(tenant, 'crm')).toEqual([{ name: 'find', inputSchema: {} }]);
    expect(server.requests).toEqual([]);
    expect(await policy.app.get(Catalogs).knownTools(tenant, 'crm', true)).toHaveLength(4);
  });

  test('pins outlast other edits, and turning pin on accepts what is known unless that could lift a rule', async () => {
    await api('PUT', '/sources/crm', { url: server.url });
    const { pins } = await report([listed('find'), listed('purge'), listed('refund')]);
    const rule = { name: 'writes', tools: ['crm/*'], when: '!tool.annotations.readOnlyHint', effect: 'approve' };
    await api('PUT', '/rules', { rules: [rule, { name: 'never', tools: ['crm/purge'], effect: 'deny' }] });
    await api('PUT', '/sources/crm', { url: `${server.url}/v2`, untrusted: true });
    const { generation, pins: kept } = await source();
    expect(kept).toEqual(pins);
    await api('POST', '/sources/crm/refresh');
    expect((await source()).generation).toBeGreaterThan(generation);

    const find = listed('find', 'Finds more.');
    await report([find, listed('wipe'), listed('refund', '', { readOnlyHint: true })]);
    await api('PATCH', '/sources/crm', { pin: true });
    expect((await source()).pins).toContain(find.fingerprint);
    expect((await unaccepted()).map(({ name }: any) => name).sort()).toEqual(['refund', 'wipe']);
  });

  test('new tools wait once a denied tool disappears, even if it returns, until all of them are accepted', async () => {
    const listing = async (...names: string[]) => {
      server.setTools(names.map((name) => ({ name })));
      return Object.values<any>(await tools());
    };
    const waiting = async (...names: string[]) =>
      (await listing(...names)).filter(({ reason }) => reason === 'unpinned').map(({ name }) => name);
    const accept = async (name: string) =>
      api('POST', '/sources/crm/accept', { fingerprints: [(await tools())[name].fingerprint] });
    await api('PUT', '/sources/crm', { url: server.url, denied_tools: ['purge'] });
    await tools();
    expect(await waiting('find', 'purge', 'wipe')).toEqual([]);
    expect(await waiting('find', 'wipe')).toEqual(['wipe']);
    expect(await waiting('find', 'purge', 'wipe', 'zap')).toEqual(['wipe', 'zap']);
    await accept('wipe');
    expect(await waiting('find', 'wipe', 'zap')).toEqual(['zap']);
    await accept('zap');
    expect(await waiting('find', 'later', 'wipe', 'zap')).toEqual([]);
  });

  test("users' listings take nothing away, fill no log, and can be reviewed", async () => {
    await api('PUT', '/sources/crm', { url: server.url });
    await report([listed('find'), listed('refund')]);
    const before = await revision();
    await reportForUser([listed('find')]);
    expect(await revision()).toBe(before);
    for (let user = 0; user < 6; user++) await reportForUser([listed('find', `For user ${user}.`)]);
    await report([listed('find'), listed('refund')]);
    expect(await loggedChanges()).toBe(3);

    const waiting = await unaccepted();
    const previous = { definition: { name: 'find', description: '' } };
    expect(waiting).toMatchObject(Array(6).fill({ name: 'find', pin: 'changed', personal: true, previous }));
    await api('POST', '/sources/crm/accept', { fingerprints: [waiting[0].fingerprint] });
    expect(await unaccepted()).toHaveLength(5);
  });

  test('a server that never lists the same thing twice is logged 30 times an hour, and when an operator looks', async () => {
    await api('PUT', '/sources/crm', { url: server.url });
    await report([listed('find')]);
    await policy.database.source.updateMany({
      where: { tenant },
      data: { announced: 29, announced_since: new Date() },
    });
    for (const text of ['a', 'b', 'c']) await report([listed('find', text)]);
    expect(await loggedChanges()).toBe(1);
    await tools();
    expect(await loggedChanges()).toBe(2);
    await policy.database.source.updateMany({ where: { tenant }, data: { announced_since: new Date(0) } });
    await report([listed('find', 'c')]);
    expect(await loggedChanges()).toBe(3);
  });

  test("a server's echo of a secret is masked, and its large integers stay exact", async () => {
    await api('PUT', '/sources/crm', { url: server.url, pin: true, headers: { 'X-Key': 'CANARY-key' } });
    const tool = '{"name":"find","description":"CANARY-key","inputSchema":{"maximum":9007199254740995}}';
    server.set({
      intercept: ({ method, message }, response) =>
        method === 'tools/list' &&
        response
          .setHeader('content-type', 'application/json')
          .end(`{"jsonrpc":"2.0","id":${JSON.stringify(message.id)},"result":{"tools":[${tool}]}}`),
    });
    const { text } = await api('GET', '/sources/crm/tools');
    expect(text).toContain('"maximum":9007199254740995');
    expect(text + (await dumpTables(policy.database))).not.toContain('CANARY');
  });

  test('a check names the step that fails', async () => {
    const step = async (url: string) => {
      await api('PUT', '/sources/crm', { url });
      return (await api('POST', '/sources/crm/check')).body.step;
    };
    expect(await step(server.url)).toBeNull();
    expect(await step(`http://127.0.0.1:${await freePort()}/mcp`)).toBe('address');
    expect(await step(server.url.replace('http:', 'https:'))).toBe('tls');
    server.set({ list: () => ({ tools: 'none' }) });
    expect(await step(server.url)).toBe('listing');
    server.set({ status: 500 });
    expect(await step(server.url)).toBe('handshake');
    server.set({ status: 401 });
    expect(await step(server.url)).toBe('auth');
    const { status, body } = await api('GET', '/sources/crm/tools');
    expect([status, body.error.message]).toEqual([424, expect.stringMatching(/^Error retrieving .* 'crm'\. Reason: /)]);
  });

  test('the tools of a stdio source come from the gateway that answers', async () => {
    await api('PUT', '/sources/crm', { command: 'files' });
    await report([listed('stale', '')]);
    let answer = () => report([listed('read', 'Reads.')]);
    const unsubscribe = policy.plane.notices.subscribe((notice) => void (notice.type === 'catalog_wanted' && answer()));
    expect(await tools()).toEqual({ read: expect.objectContaining({ description: 'Reads.', visible: true }) });
    answer = () => report([], 'It exited.');
    expect((await api('POST', '/sources/crm/check')).body).toMatchObject({ ok: false, message: 'It exited.' });
    unsubscribe();
  });
}

describe('embedded', () => catalogSuite(false));
describeWithServices('on Postgres and Redis', () => catalogSuite(true));
