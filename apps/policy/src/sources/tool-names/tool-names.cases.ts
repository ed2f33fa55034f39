import { sourceInputSchema } from '@toolgate/contracts';
import { startMcpServer } from '@toolgate/testing';
import { sharedTestPolicy, type Answer, type TestPolicy } from '../../app/policy.fixture';
import { invalid, refusal } from '../../app/refusal.fixture';
import { ConfigChanges } from '../../changes/config-changes';
import { Sources } from '../sources';

const line = { type: 'object', properties: { price: {}, parts: { type: 'array', items: { $ref: '#/$defs/line' } } } };
const REFUND = {
  name: 'refund',
  inputSchema: {
    type: 'object',
    properties: {
      amount: { type: 'number' },
      tags: { type: 'array', items: { type: 'string' } },
      extra: { type: 'object' },
      lines: { anyOf: [{ type: 'array', items: { $ref: '#/$defs/line' } }, { type: 'null' }] },
    },
    $defs: { line },
  },
};
const TOOLS = [
  REFUND,
  ...['lookup', 'lookups', 'delete_user'].map((name) => ({ name, inputSchema: { type: 'object' } })),
];

export default function (): void {
  let policy: TestPolicy;
  let server: Awaited<ReturnType<typeof startMcpServer>>;
  let down: typeof server;
  let path: string;

  beforeAll(async () => {
    [policy, server, down] = await Promise.all([
      sharedTestPolicy(),
      startMcpServer({ tools: TOOLS }),
      startMcpServer({ status: 503 }),
    ]);
  });
  afterAll(() => Promise.all([server.stop(), down.stop()]));

  async function newTenant() {
    path = `/tenants/${await policy.tenant()}`;
    await send('PUT', '/sources/desk', { url: server.url });
  }
  const send = (method: string, to: string, body?: unknown) => policy.admin(method, path + to, body);
  const rule = (tools: string, when: string | null = null, name = 'r') => ({
    name,
    tools: [tools],
    when,
    effect: 'deny',
  });
  const putRules = (...rules: object[]) => send('PUT', '/rules', { rules });
  const warned = (...parts: string[]) => ({
    status: 200,
    body: { warnings: parts.map((part) => expect.stringContaining(part)) },
  });

  function expectMisspelt(answer: Answer, param: string, advice: string) {
    expect(refusal(answer)).toEqual(invalid(param));
    expect(answer.body.error.message).toContain(advice);
  }

  describe('a new rule', () => {
    beforeAll(newTenant);
    afterEach(() => putRules());

    it.each([
      ['desk/refnud', "'desk/refund'"],
      ['dsek/refund', "'desk/refund'"],
      ['dsek/refnud', "'desk/refnud'"],
      ['Desk/refund', "'desk/refund'"],
      ['dsek/*', "'desk/*'"],
      ['dsek*/refund', "'desk*/refund'"],
      ['*/Refund', "'*/refund'"],
      ['desk/deleteUser', "'desk/delete_user'"],
      ['desk/desk__refund', "'desk/refund'"],
      ['*/delte_*', "'*/delete_*'"],
      ['desk/Ref*', "'desk/ref*'"],
      ['desk/*_usre', "'desk/*_user'"],
      ['desk/refund.*', "'desk/refund*'"],
      ['desk/a, desk/b', "'desk/a', 'desk/b'"],
      ['desk/*,crm/*', "'desk/*', 'crm/*'"],
      ['desk/refund|lookup', "'desk/refund', 'lookup'"],
    ])('on %s is refused, with %s', async (pattern, meant) => {
      expectMisspelt(await putRules(rule(pattern)), 'rules[0].tools[0]', meant);
      expect((await send('GET', '/rules')).body).toEqual({ rules: [] });
    });

    it.each([
      ['has(args.amuont) && args.amuont > 5', "'args.amount'"],
      ['"Amount" in args', "'args.amount'"],
      ['args.lines.exists(l, l.parts[0].pirce > 5)', "'args.lines[].parts[].price'"],
      ['tool.name == "refnud"', "'refund'"],
      ['tool.name in ["lookup", "desk/refund"]', "'refund'"],
      ['tool.name == "delete_*"', 'no wildcard'],
      ['tool.source == "Desk"', "'desk'"],
      ['has(tool.annotations.readonlyHint)', "'readOnlyHint'"],
      ['"desk/lokup" in run.called', "'desk/lookup'"],
      ['"refund" in run.called', "'desk/refund'"],
      ['"desk/*" in run.called', 'no wildcard'],
    ])('when %s is refused, with %s', async (when, meant) => {
      expectMisspelt(await putRules(rule('desk/*', when)), 'rules[0].when', meant);
    });

    it.each([
      ['desk/purge', null, "'desk/purge' matches no known tool."],
      ['*/drop_*', null, "'*/drop_*' matches no known tool."],
      ['wiki/search', 'args.anything > 1', "'wiki/search' names no registered source."],
      ['disk/format', null, "'disk/format' names no registered source."],
      ['desk2/refund', null, "'desk2/refund' names no registered source."],
      ['desk/refund', 'args.total > 5', "'args.total' is an argument of no known tool"],
      ['desk/lookup', 'tool.name == "lookups"', "'lookups' is not among the tools that the rule covers."],
    ])('on %s when %s is saved with a warning', async (pattern, when, warning) => {
      expect(await putRules(rule(pattern, when))).toMatchObject(warned(`In the rule 'r', ${warning}`));
      expect(await send('GET', '/rules/warnings')).toMatchObject(warned(warning));
    });

    it.each([
      ['*', null],
      ['*/delete_*', null],
      ['desk/lookups', 'args.anything > 1'],
      ['desk/*', 'args.amount > 5 && "amounts" in args.tags && args.extra.amounts == args.lines[0].price'],
      ['*/*', 'tool.source == "inline:desk" || tool.annotations.ownHint || "desk/lookup" in run.called'],
    ])('on %s when %s is saved without one', async (pattern, when) => {
      const rules = [{ ...rule(pattern, when), message: null }];
      expect((await putRules(...rules)).body).toEqual({ rules });
    });
  });

  describe('a save', () => {
    beforeEach(newTenant);

    it('can be forced, which is logged, and then blocks no later save', async () => {
      const old = rule('desk/refnud', 'tool.source == "dsek"');
      const forced = await send('PUT', '/rules?force=true', { rules: [old] });
      const both = warned("Did you mean 'desk/refund'?", "Did you mean 'desk'?");
      expect(forced).toMatchObject(both);
      const events = (await send('GET', '/audit/export')).text.split('\n').filter((each) => each.includes('"force"'));
      expect(events).toEqual([expect.stringContaining('desk/refnud')]);

      expect(await send('PUT', '/rules', forced.body)).toMatchObject(both);
      expect(await send('PUT', '/config', forced.body)).toMatchObject(both);
      const renamed = { ...old, name: 'renamed' };
      expect(await putRules(rule('desk/lookup', null, 'first'), renamed)).toMatchObject(both);
      expectMisspelt(await putRules(renamed, rule('desk/refnud', null, 'copy')), 'rules[1].tools[0]', "'desk/refund'");
    });

    it('takes a tool that the server has just added', async () => {
      const growing = await startMcpServer({ tools: [REFUND] });
      await send('PUT', '/sources/yard', { url: growing.url, denied_tools: ['refund'] });
      growing.setTools([REFUND, { name: 'refunds' }]);
      const answer = await putRules(rule('yard/refunds'));
      await growing.stop();
      expect([answer.status, answer.body.warnings]).toEqual([200, undefined]);
    });

    it('goes through while a source is down, and says what was not checked', async () => {
      await send('PUT', '/sources/yard', { url: down.url });
      const unchecked = "could not be checked, because the tools of 'yard' could not be listed.";
      const answer = await putRules(rule('*/refnud'), rule('yard/*', 'args.n > 1', 's'), rule('*/refund', null, 't'));
      expect(answer).toMatchObject(warned(`${unchecked} Did you mean '*/refund'?`, `the condition ${unchecked}`));
      expectMisspelt(await putRules(rule('yrad/a')), 'rules[0].tools[0]', "'yard/a'");
      expectMisspelt(await send('PATCH', '/sources/yard', { denied_tools: ['yard/a'] }), 'denied_tools[0]', "mean 'a'");
    });

    it.each(['allowed_tools', 'denied_tools', 'retry_safe_tools'])("checks a source's %s", async (field) => {
      const mistakes = {
        'new/refund': "mean 'refund'",
        refnud: "mean 'refund'",
        'new/*': "mean '*'",
        'a, b': "'a', 'b'",
      };
      for (const [name, meant] of Object.entries(mistakes)) {
        expectMisspelt(await send('PUT', '/sources/new', { url: server.url, [field]: [name] }), `${field}[0]`, meant);
      }
      expect((await send('GET', '/sources/new')).status).toBe(404);

      const forced = await send('PATCH', '/sources/desk?force=true', { [field]: ['refnud', 'purge', 'look*'] });
      expect(forced).toMatchObject(warned(`In '${field}' of the source 'desk', 'refnud'`, "'purge'"));
      expect((await send('PUT', '/sources/desk', forced.body)).body).toEqual(forced.body);
      expect((await send('PATCH', '/sources/desk', forced.body)).body).toEqual(forced.body);
      expect((await send('GET', '/sources/desk')).body).toEqual({ ...forced.body, warnings: undefined });
    });

    it('of a new source warns of the rules that were written for it', async () => {
      await putRules(rule('yard/refnud'), rule('yrad/refund', null, 's'), rule('wiki/a', null, 't'));
      expect(await send('PUT', '/sources/yard', { url: server.url })).toMatchObject(
        warned('yard/refnud', 'yrad/refund'),
      );
    });

    it("checks a key's tools and attach", async () => {
      expectMisspelt(await send('POST', '/keys', { name: 'k', tools: ['desk/lokup'] }), 'tools[0]', "'desk/lookup'");
      expectMisspelt(await send('POST', '/keys', { name: 'k', attach: ['Desk'] }), 'attach[0]', "'desk'");
      const { body } = await send('POST', '/keys?force=true', { name: 'k', attach: ['Desk', 'wiki'] });
      expect(body.warnings).toHaveLength(2);
      expect(await send('PATCH', `/keys/${body.id}`, { name: 'l' })).toMatchObject(warned("'Desk'", "'wiki'"));
      expectMisspelt(await send('PATCH', `/keys/${body.id}`, { tools: ['dsek/*'] }), 'tools[0]', "'desk/*'");
    });

    it('checks a document against its own sources, also in a dry run and for a new tenant', async () => {
      path += '-new';
      const base = { create_with: { egress: ['127.0.0.0/8'] }, sources: { yard: { url: server.url } } };
      const document = { ...base, rules: [rule('yard/refund', 'args.amuont > 5')] };
      for (const to of ['/config', '/config?dry_run=true']) {
        expectMisspelt(await send('PUT', to, document), 'rules[0].when', "'args.amount'");
      }
      const sources = { yard: { url: server.url, denied_tools: ['refnud'] } };
      expectMisspelt(await send('PUT', '/config', { ...base, sources }), 'sources.yard.denied_tools[0]', "'refund'");
      expect(await send('PUT', '/config?dry_run=true&force=true', document)).toMatchObject(warned("'args.amuont'"));
      expect((await send('GET', '')).status).toBe(404);

      const { body } = await send('PUT', '/config?force=true', document);
      expect(body.changes.map(({ kind }: any) => kind)).toEqual(['tenant', 'source', 'rules']);
      expect(await send('PUT', '/config', { sources: {} })).toMatchObject(warned("'yard/refund' names no registered"));
    });

    it('shows at most 100 warnings, and still refuses a misspelling that comes after them', async () => {
      const tools = Array.from({ length: 150 }, (_, index) => `desk/unknown${index}`);
      const many = { ...rule(''), tools };
      expectMisspelt(await putRules(many, rule('desk/refnud', null, 's')), 'rules[1].tools[0]', "'desk/refund'");
      expect((await putRules(many)).body.warnings.slice(100)).toEqual(['50 more warnings are not shown.']);
    });

    it('refuses a new label or tenant that differs from another only in case', async () => {
      const source = { url: server.url };
      expect(refusal(await send('PUT', '/sources/Desk?force=true', source))).toEqual([409, 'conflict', 'label']);
      const both = await send('PUT', '/config', { sources: { desk: source, DESK: source } });
      expect(refusal(both)).toEqual([409, 'conflict', 'sources.DESK.label']);
      expect((await send('PUT', '/config', { sources: { DESK: source } })).status).toBe(200);

      const twin = path.replace('/tenants/t', '/tenants/T');
      expect(refusal(await policy.admin('PUT', twin, {}))).toEqual([409, 'conflict', 'tenant']);
      expect((await policy.admin('PUT', `${twin}/config`, { create_with: {} })).status).toBe(409);
      expect((await policy.admin('PUT', `${path.slice(0, -1)}_`, {})).status).toBe(200);
    });

    it('keeps stored labels and tenants that differ only in case', async () => {
      const tenant = path.split('/')[2]!;
      const source = { url: server.url };
      await policy.app.get(ConfigChanges).apply({ tenant, member: 'old' }, (change) => {
        return policy.app.get(Sources).write(change, 'Desk', sourceInputSchema.parse(source), null);
      });
      expect((await send('PATCH', '/sources/Desk', { description: 'x' })).status).toBe(200);
      const { status, body } = await send('PUT', '/config', {
        sources: { desk: source, Desk: source },
        rules: [rule('Desk/refund')],
      });
      expect([status, body.warnings]).toEqual([200, undefined]);

      const row = await policy.database.tenant.findUniqueOrThrow({ where: { name: tenant } });
      await policy.database.tenant.create({ data: { ...row, name: tenant.toUpperCase() } as any });
      expect((await policy.admin('PUT', `/tenants/${tenant.toUpperCase()}`, {})).status).toBe(200);
    });
  });
}
