import { judgingEgress } from '../../app/judging-egress.fixture';
import { startTestPolicy, type TestPolicy } from '../../app/policy.fixture';
import { invalid, refusal } from '../../app/refusal.fixture';

const url = 'http://127.0.0.1:9/mcp';
const document = {
  providers: { main: { kind: 'openai', base_url: url, api_key: 'CANARY' } },
  sources: { crm: { url: `${url}?key=CANARY`, headers: { 'X-Key': 'CANARY' } }, files: { command: 'files' } },
  rules: [{ name: 'big', tools: ['crm/refund'], when: 'args.amount > 100', effect: 'approve' }],
  webhooks: { chat: { url, secret: `whsec_${'CANARY'.repeat(6)}`, events: ['tool.changed'] } },
};

export default function (): void {
  let policy: TestPolicy;
  let path: string;
  const apply = (body: unknown, query = '', headers?: object) => policy.admin('PUT', path + query, body, headers);
  const exported = () => policy.admin('GET', path);
  const summary = ({ body }: any) => body.changes.map(({ action, kind, name }: any) => `${action} ${kind} ${name}`);

  beforeAll(async () => (policy = await startTestPolicy({ egress: judgingEgress() })));
  beforeEach(async () => (path = `/tenants/${await policy.tenant()}/config`));
  afterAll(() => policy.close());

  test('a dry run gives the diff of the real run, and changes nothing', async () => {
    const before = await exported();
    const dry = await apply(document, '?dry_run=true');
    const after = await exported();
    expect([after.body, after.headers.get('etag')]).toEqual([before.body, before.headers.get('etag')]);
    expect(summary(dry)).toHaveLength(5);
    expect(dry.text).not.toContain('CANARY');
    expect((await apply(document)).body).toEqual({ ...dry.body, dry_run: false });
    expect(summary(await apply(document))).toEqual([]);
  });

  test('an export holds no secret, and applying it changes nothing', async () => {
    await apply(document);
    const { body, text } = await exported();
    expect(text).not.toContain('CANARY');
    expect(summary(await apply(body))).toEqual([]);
    expect(summary(await apply(document))).toEqual([]);
  });

  test('a given section is made to match, and another is left alone', async () => {
    await apply(document);
    const answer = await apply({ sources: { crm: { ...document.sources.crm, headers: { 'X-Key': 'new' } } } });
    expect(summary(answer)).toEqual(['update source crm', 'delete source files']);
    expect(answer.body.changes[0].after.replaced).toEqual(['headers']);
    expect((await exported()).body).toMatchObject({ providers: { main: {} }, rules: [{ name: 'big' }] });
  });

  test.each([
    [{ sources: { crm: { url: `${url}/moved` } } }, invalid('sources.crm.headers')],
    [{ sources: { crm: { url, pin: 'yes' } } }, invalid('sources.crm.pin')],
    [{ sources: { 'a b': { url } } }, invalid('sources.a b')],
    [{ sources: { far: { url: 'http://outside.test/' } } }, [403, 'egress_denied', 'sources.far.url']],
    [{ sources: null }, invalid('sources')],
    [{ rules: [{ ...document.rules[0], when: 'args.' }] }, invalid('rules[0].when')],
    [{ version: 2 }, invalid('version')],
    [{ keys: {} }, invalid('keys')],
  ])('a fault names its place and nothing is applied: %j', async (part, expected) => {
    await apply(document);
    const before = (await exported()).body;
    const answer = await apply({ providers: {}, ...part });
    expect(refusal(answer)).toEqual(expected);
    expect(answer.body.error.message).toContain(`'${expected[2]}'`);
    expect((await exported()).body).toEqual(before);
  });

  test('If-Match refuses a document that was exported before another change', async () => {
    const headers = { 'if-match': (await exported()).headers.get('etag') };
    expect((await apply(document, '', headers)).status).toBe(200);
    expect((await apply({ sources: {} }, '', headers)).status).toBe(412);
  });

  test('create_with makes a missing tenant in the same transaction', async () => {
    path = '/tenants/fresh/config';
    const whole = { ...document, create_with: { egress: ['127.0.0.1'] } };
    expect((await apply(document)).status).toBe(404);
    expect(refusal(await apply({ create_with: { egress: ['a b'] } }))).toEqual(invalid('create_with.egress[0]'));
    expect(refusal(await apply({ ...whole, create_with: {} }))).toEqual([
      403,
      'egress_denied',
      'providers.main.base_url',
    ]);
    expect(refusal(await apply({ ...whole, webhooks: { chat: { url } } }))).toEqual(invalid('webhooks.chat.secret'));
    expect(summary(await apply(whole, '?dry_run=true'))).toHaveLength(6);
    expect((await exported()).status).toBe(404);

    expect(summary(await apply(whole))[0]).toBe('create tenant fresh');
    expect(summary(await apply({ ...whole, create_with: { egress: [] } }))).toEqual([]);
    await policy.admin('DELETE', '/tenants/fresh');
    expect((await apply(whole)).status).toBe(409);
  });
}
