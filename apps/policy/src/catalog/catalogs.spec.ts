import { createHash } from 'node:crypto';
import { describeWithServices, eventually, freePort, startMcpServer } from '@toolgate/testing';
import { dumpTables } from '../database/dump-tables.fixture';
import { startTestPolicy, type TestPolicy } from '../policy.fixture';
import { invalid, refusal } from '../refusal.fixture';

const listed = (name: string, description: string) => ({
  name,
  fingerprint: createHash('sha256')
    .update(JSON.stringify([name, description]))
    .digest('hex'),
  definition: JSON.stringify({ name, description }),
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
    await api('PUT', '/sources/crm', { url: server.url, pin: true });
    expect((await source()).pins).toBeNull();
    server.setTools([{ name: 'find', description: 'Finds.' }]);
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
    await api('PUT', '/sources/crm', { url: server.url, pin: true });
    expect(await report([], 'It is down.')).toEqual({ pins: null });
    const answers = await Promise.all(['a', 'b', 'c', 'd'].map((text) => report([listed('fi\0nd', text)])));
    const { pins } = await source();
    expect(pins).toHaveLength(1);
    expect(answers).toEqual(answers.map(() => ({ pins })));
  });

  test('a change is announced once, however often and in whatever order it is reported', async () => {
    const hook = { url: server.url, secret: `whsec_${'a'.repeat(32)}`, events: ['tool.changed'] };
    server.set({ intercept: (_request, response) => response.end() });
    await api('PUT', '/webhooks/chat', hook);
    await api('PUT', '/sources/crm', { url: server.url, pin: true });
    const [old, changed, last] = [listed('find', 'old'), listed('find', 'changed'), listed('last', '')];
    await report([old]);
    const before = await source();
    await Promise.all([changed, changed, old, changed].map((tool) => report([tool])));
    const after = await source();
    expect(after.generation).toBeGreaterThan(before.generation);
    for (const tool of [old, changed]) await report([tool]);
    expect(await source()).toEqual(after);

    await report([last]);
    const heard = () =>
      server.requests.map(({ body }) => JSON.parse(body).data).sort((a, b) => a.tool.localeCompare(b.tool));
    await eventually(() =>
      expect(heard()).toEqual([
        { source: 'crm', tool: 'find', fingerprint: changed.fingerprint, previous_fingerprint: old.fingerprint },
        { source: 'crm', tool: 'last', fingerprint: last.fingerprint, previous_fingerprint: null },
      ]),
    );
  });

  test('pins outlast other edits, and start afresh after pin was off', async () => {
    await api('PUT', '/sources/crm', { url: server.url, pin: true });
    const { pins } = await report([listed('find', '')]);
    await api('PUT', '/sources/crm', { url: `${server.url}/v2`, pin: true, untrusted: true });
    const { generation, pins: kept } = await source();
    expect(kept).toEqual(pins);
    await api('POST', '/sources/crm/refresh');
    expect((await source()).generation).toBeGreaterThan(generation);
    await api('PATCH', '/sources/crm', { pin: false });
    expect((await api('POST', '/sources/crm/accept', { fingerprints: pins })).status).toBe(409);
    await api('PATCH', '/sources/crm', { pin: true });
    expect((await source()).pins).toBeNull();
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
