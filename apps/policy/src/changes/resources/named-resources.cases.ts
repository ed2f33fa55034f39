import { createHash } from 'node:crypto';
import { judgingEgress } from '../../app/judging-egress.fixture';
import { startTestPolicy, type TestPolicy } from '../../app/policy.fixture';
import { invalid, refusal } from '../../app/refusal.fixture';
import { dumpTables } from '../../platform/database/dump-tables.fixture';

const URL_A = 'http://127.0.0.1:9/a';
const URL_B = 'http://127.0.0.1:9/b';

export default function (): void {
  let policy: TestPolicy;
  let tenant: string;
  const api = (method: string, path: string, body?: unknown, headers?: object) =>
    policy.admin(method, `/tenants/${tenant}${path}`, body, headers);

  /** What a gateway is given. */
  async function snapshot() {
    const { key } = (await api('POST', '/keys', { name: 'app' })).body;
    return (await policy.plane.feed.snapshot({ key_hash: createHash('sha256').update(key).digest('hex') }))!;
  }
  const source = async () => (await snapshot()).sources[0]!;

  beforeAll(
    async () =>
      (policy = await startTestPolicy({ egress: judgingEgress(), env: { TOOLGATE_ADMIN_MAX_BODY_BYTES: '100000' } })),
  );
  beforeEach(async () => (tenant = await policy.tenant()));
  afterAll(() => policy.close());

  describe('secrets', () => {
    const secretSource = {
      url: 'http://me:CANARY1@127.0.0.1:9/mcp?token=CANARY2',
      headers: { 'X-Key': 'CANARY3', 'X-Team': 'CANARY4' },
      hook_key: 'CANARY5',
      oauth: { client_id: 'app', client_secret: 'CANARY6' },
    };

    test('reach the gateway, and no answer, log entry or table', async () => {
      const answers = [
        await api('PUT', '/sources/crm', secretSource),
        await api('PUT', '/providers/main', { kind: 'openai', base_url: `${URL_A}?CANARY7`, api_key: 'CANARY8' }),
        await api('PATCH', '/sources/crm', { headers: { 'X-Key': 'CANARY9' } }),
      ];
      for (const path of ['/sources', '/sources/crm', '/providers', '/config', '/changes', '/audit/export']) {
        answers.push(await api('GET', path));
      }
      expect(answers.map(({ status }) => status)).toEqual(answers.map(() => 200));
      answers.push(
        await api('PUT', '/sources/bad', { url: 'ftp://x/?CANARY' }),
        await api('PUT', '/sources/bad', { url: 'http://outside.test/?CANARY' }),
        await api('PUT', '/sources/bad', { url: URL_A, headers: { a: 'CANARY\nx' } }),
        await api('PUT', '/sources/bad', '{"hook_key": CANARY}'),
      );
      const dump = await dumpTables(policy.database);
      expect(dump).toContain('crm');
      expect(answers.map(({ text }) => text).join() + dump).not.toContain('CANARY');
      expect(answers[0]!.body).toMatchObject({ url: 'http://***@127.0.0.1:9/mcp?***', headers: { 'X-Key': '***' } });
      expect(await source()).toMatchObject({
        url: secretSource.url,
        headers: { 'X-Key': 'CANARY9', 'X-Team': 'CANARY4' },
      });
    });

    test('are kept when omitted or sent back masked, and removed by null', async () => {
      const first = await api('PUT', '/sources/crm', secretSource);
      const echoed = await api('PUT', '/sources/crm', first.body);
      expect(echoed.headers.get('etag')).toBe(first.headers.get('etag'));
      await api('PUT', '/sources/crm', { url: secretSource.url, allowed_tools: [] });
      expect(await source()).toMatchObject({ ...secretSource, oauth: true, allowed_tools: [] });

      await api('PATCH', '/sources/crm', { headers: { 'X-Team': null }, hook_key: null, oauth: null });
      const { headers, hook_key, oauth, allowed_tools } = await source();
      expect([headers, hook_key, oauth, allowed_tools]).toEqual([{ 'X-Key': 'CANARY3' }, null, false, []]);
    });

    test.each([
      ['sources', { url: URL_A, headers: { 'X-Key': 's' } }, { url: URL_B }, /^headers/],
      ['sources', { url: URL_A, headers: { 'X-Key': 's' } }, { url: URL_B, headers: { 'x-key': '***' } }, /^headers/],
      ['sources', { url: URL_A, hook_key: 's' }, { url: null, command: 'files' }, /^hook_key/],
      ['sources', { url: URL_A, oauth: { client_id: 'a', client_secret: 's' } }, { url: URL_B }, /^oauth/],
      ['sources', { url: `${URL_A}?key=s` }, { url: `${URL_B}?***` }, /^url/],
      ['providers', { kind: 'openai', base_url: URL_A, api_key: 's' }, { kind: 'openai', base_url: URL_B }, /^api_key/],
    ])('do not follow a new URL: %s %j', async (kind, stored, moved, field) => {
      const before = await api('PUT', `/${kind}/x`, stored);
      for (const method of ['PUT', 'PATCH']) {
        expect(refusal(await api(method, `/${kind}/x`, moved))).toEqual(invalid(expect.stringMatching(field)));
      }
      expect((await api('GET', `/${kind}/x`)).body).toEqual(before.body);
    });

    test('move with a URL when given again, and cached discovery is dropped', async () => {
      await api('PUT', '/sources/crm', { url: URL_A, headers: { 'X-Key': 'old' } });
      const { generation } = await source();
      await api('PATCH', '/sources/crm', { url: URL_B, headers: { 'X-Key': 'new' } });
      expect(await source()).toMatchObject({ url: URL_B, headers: { 'X-Key': 'new' } });
      expect((await source()).generation).toBeGreaterThan(generation);
    });
  });

  describe('bad input', () => {
    const rule = { name: 'r', tools: ['a/*'], effect: 'deny' };
    test.each<[string, unknown, string]>([
      ['PUT /sources/x', {}, 'url'],
      ['PUT /sources/x', { url: URL_A, command: 'files' }, 'command'],
      ['PUT /sources/x', { command: 'npx some-server' }, 'command'],
      ['PUT /sources/x', { command: 'files', headers: { a: 'b' } }, 'headers'],
      ['PUT /sources/x', { url: URL_A, alowed_tools: [] }, 'alowed_tools'],
      ['PUT /sources/x', { url: URL_A, label: 'y' }, 'label'],
      ['PUT /sources/x', { url: URL_A, description: 'a\0b' }, 'description'],
      ['PUT /sources/x', { url: URL_A, denied_tools: ['\ud800'] }, 'denied_tools[0]'],
      ['PUT /sources/x', { url: URL_A, headers: { Host: 'h' } }, 'headers.Host'],
      ['PUT /sources/x', { url: URL_A, headers: { a: '1', A: '2' } }, 'headers.A'],
      ['PUT /sources/x', { url: URL_A, hook_key: '***' }, 'hook_key'],
      ['PUT /sources/x', { url: URL_A, hook_key: 'é'.repeat(37) }, 'hook_key'],
      ['PUT /sources/x', { url: URL_A, redact: ['('] }, 'redact[0]'],
      ['PUT /sources/x', `{"url":"${URL_A}","headers":{"__proto__":"x"}}`, 'headers.__proto__'],
      ['PUT /sources/x', `{"url":"${URL_A}","allowed_tools":[],"allowed_tools":null}`, 'body'],
      ['PUT /sources/x', `{"url":${'['.repeat(40)}${']'.repeat(40)}}`, 'url'],
      ['PUT /sources/x', '[]', 'body'],
      ['PUT /sources/x', undefined, 'body'],
      ['PUT /sources/x?dry_run=true', { url: URL_A }, 'dry_run'],
      ['PUT /sources/a.b', { url: URL_A }, 'label'],
      ['GET /sources/a%00b', undefined, 'label'],
      ['GET /sources?limit=1001', undefined, 'limit'],
      ['GET /sources?cursor=%25', undefined, 'cursor'],
      ['GET /sources?sort=up', undefined, 'sort'],
      ['PUT /providers/x', { kind: 'other' }, 'kind'],
      ['PUT /sources/x', { url: URL_A, headers: { Authorization: '***Bearer new' } }, 'headers.Authorization'],
      ['PUT /sources/x', { url: URL_A, oauth: { client_id: 'c', client_secret: 'new***' } }, 'oauth.client_secret'],
      ['PUT /sources/x', { url: URL_A, oauth: { token_params: { a: '***new' } } }, 'oauth.token_params.a'],
      ['PUT /sources/x', { url: `${URL_A}?***&team=1` }, 'url'],
      ['PUT /providers/x', { kind: 'openai', base_url: URL_A, api_key: '***sk' }, 'api_key'],
      ['PUT /webhooks/x', { url: URL_A, secret: `***${'s'.repeat(32)}` }, 'secret'],
      ['PUT /providers/x', { kind: 'openai', base_url: URL_A, models: ['a', 'llama3, claude-x'] }, 'models[1]'],
      ['PUT /prices/x', { models: ['a;b'], input: 1, output: 1 }, 'models[0]'],
      ['POST /keys', { name: 'k', models: ['a,b'] }, 'models[0]'],
      ['PUT /sources/x', { url: URL_A, allowed_resources: ['wiki://a,wiki://b'] }, 'allowed_resources[0]'],
      ['PUT /sources/x', { url: URL_A, allowed_prompts: ['greet, sum'] }, 'allowed_prompts[0]'],
      ['POST /keys', { name: 'k', expires_at: '2001-01-01T00:00:00Z' }, 'expires_at'],
      ['POST /keys', { name: 'k', tools: ['refund'] }, 'tools[0]'],
      ['POST /keys', { name: 'k', expires_at: 'tomorrow' }, 'expires_at'],
      ['POST /keys', { name: 'k', context: { metadata: { 'toolgate/user': 'x' } } }, 'context.metadata.toolgate/user'],
      ['PUT /rules', { rules: [rule, rule] }, 'rules[1].name'],
      ['PUT /rules', { rules: [{ ...rule, when: '' }] }, 'rules[0].when'],
      ['PATCH ', { egress: ['public', 'http://x/'] }, 'egress[1]'],
      ['PATCH ', { limits: { concurrent_runs: 0 } }, 'limits.concurrent_runs'],
      ['PATCH ', { egres: null }, 'egres'],
    ])('%s %j names %s and changes nothing', async (route, body, field) => {
      const before = await policy.plane.feed.changes({ since: null });
      const [method, path] = route.split(' ');
      expect(refusal(await api(method!, path!, body))).toEqual(invalid(field));
      expect(await policy.plane.feed.changes({ since: null })).toEqual(before);
    });

    test('a member who has expired already is refused', async () => {
      const member = { name: 'late', grants: [{ tenant, role: 'auditor' }], expires_at: '2001-01-01T00:00:00Z' };
      expect(refusal(await policy.admin('POST', '/members', member))).toEqual(invalid('expires_at'));
    });

    test.each([
      [{ timeout_seconds: 0 }, "'timeout_seconds': must be more than 0"],
      [{ timeout_seconds: '5' }, "'timeout_seconds': must be a number"],
      [{ description: 'x'.repeat(4001) }, "'description': must have at most 4000 characters"],
      [{ denied_tools: [''] }, "'denied_tools[0]': must not be empty"],
      [{ session: 'each' }, "'session': must be one of 'run', 'conversation', 'shared'"],
    ])('problem %# is put in plain words', async (fields, words) => {
      const answer = await api('PUT', '/sources/x', { url: URL_A, ...fields });
      expect(answer.body.error.message).toBe(`Invalid ${words}`);
    });

    test('a bad condition is refused with its position', async () => {
      const answer = await api('PUT', '/rules', { rules: [{ ...rule, when: 'args.amount > > 1' }] });
      expect(answer.body.error.message).toMatch(/^Invalid 'rules\[0\]\.when': .*position 14\)$/);
    });

    test('what the framework refuses has the same envelope', async () => {
      expect(refusal(await api('PUT', '/sources/x', ' '.repeat(100_001)))).toEqual([413, 'request_too_large', null]);
      expect(refusal(await api('GET', '/nothing'))).toEqual([404, 'not_found', null]);
      expect(refusal(await api('GET', '/sources/%zz'))).toEqual(invalid(null));
      expect(refusal(await api('PATCH', '/sources/absent', {}))).toEqual([404, 'not_found', null]);
    });

    test('a body with a byte order mark, sent as curl -d sends it, reads as a clean one', async () => {
      const body = `\ufeff{\r\n"url": "${URL_A}"\r\n}\r\n`;
      const answer = await api('PUT', '/sources/x', body, { 'content-type': 'application/x-www-form-urlencoded' });
      expect(answer.body.url).toBe(URL_A);
    });
  });

  test("an address outside the tenant's egress is refused when saved, unless it cannot be judged yet", async () => {
    await api('PUT', '/sources/old', { url: URL_A });
    await api('PATCH', '', { egress: ['public'] });
    expect(refusal(await api('PUT', '/sources/new', { url: URL_A }))).toEqual([403, 'egress_denied', 'url']);
    const local = { kind: 'openai', base_url: 'https://localhost/v1' };
    expect(refusal(await api('PUT', '/providers/new', local))).toEqual([403, 'egress_denied', 'base_url']);
    expect((await api('PUT', '/sources/new', { url: 'https://later.example/mcp' })).status).toBe(200);
    expect((await api('PATCH', '/sources/old', { allowed_tools: [] })).status).toBe(200);
  });

  test.each([
    ['/sources/x', (n: number) => ({ url: URL_A, description: `v${n}` })],
    ['/rules', (n: number) => ({ rules: [{ name: `v${n}`, tools: ['*/*'], effect: 'deny' }] })],
    ['', (n: number) => ({ retention_days: n + 1 })],
  ])('of writers to "%s" with one If-Match, one wins', async (path, version) => {
    const tag = (await api('PUT', path, version(0))).headers.get('etag');
    const answers = await Promise.all([1, 2, 3].map((n) => api('PUT', path, version(n), { 'if-match': tag })));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 412, 412]);
    expect((await api('GET', path)).body).toEqual(answers.find(({ status }) => status === 200)!.body);
  });

  test('If-Match guards deletion, and never matches what is absent', async () => {
    expect((await api('PUT', '/sources/x', { url: URL_A }, { 'if-match': '*' })).status).toBe(412);
    const tag = (await api('PUT', '/sources/x', { url: URL_A })).headers.get('etag');
    expect((await api('DELETE', '/sources/x', undefined, { 'if-match': '"0"' })).status).toBe(412);
    expect((await api('DELETE', '/sources/x', undefined, { 'if-match': tag })).status).toBe(204);
    expect((await api('GET', '/sources/x')).status).toBe(404);
  });

  test('pages cover a list once, in order', async () => {
    for (const label of ['d', 'a', 'c', 'b']) await api('PUT', `/sources/${label}`, { command: 'files' });
    const first = (await api('GET', '/sources?limit=2')).body;
    const second = (await api('GET', `/sources?limit=2&cursor=${first.next_cursor}`)).body;
    expect([...first.data, ...second.data].map(({ label }) => label)).toEqual(['a', 'b', 'c', 'd']);
    expect(second.next_cursor).toBeNull();
  });

  test('an empty list stays empty and null stays null, from the request to the snapshot', async () => {
    await api('PATCH', '', { inline_egress: [] });
    await api('PUT', '/sources/all', { url: URL_A });
    await api('PUT', '/sources/none', { url: URL_A, allowed_tools: [] });
    await api('POST', '/keys', { name: 'none', tools: [] });
    const { inline_egress, sources, keys } = await snapshot();
    expect([inline_egress, sources.map((each) => each.allowed_tools)]).toEqual([[], [null, []]]);
    expect(Object.fromEntries(keys.map((key) => [key.name, key.tools]))).toEqual({ app: null, none: [] });
  });

  test('null in a body stands for the default, and an empty cursor for the first page', async () => {
    const nulls = { denied_tools: null, transport: null, pin: null };
    const { body } = await api('PUT', '/sources/x', { url: URL_A, ...nulls });
    expect(body).toMatchObject({ denied_tools: [], transport: 'auto', pin: false });
    expect((await api('POST', '/keys', { name: 'app', attach: null })).body.attach).toEqual([]);
    expect(refusal(await api('PUT', '/sources/x', { url: URL_A, pinned: null }))).toEqual(invalid('pinned'));
    expect(refusal(await api('PUT', '/rules', { rules: null }))).toEqual(invalid('rules'));
    expect((await api('GET', '/sources?cursor=')).body.data).toEqual([body]);
  });

  test("the environment's provider comes after the operator's own, and so loses a tie", async () => {
    for (const name of ['openai-env', 'vllm', 'azure'])
      await api('PUT', `/providers/${name}`, { kind: 'openai', base_url: URL_A });
    expect((await snapshot()).providers.map(({ name }) => name)).toEqual(['azure', 'vllm', 'openai-env']);
  });
}
