import { hash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { eventually } from '@toolgate/testing';
import type { Toolgate } from '../harness';
import { ERAS, form } from '../harness/asking-server';
import { calling, openScene, stopping, thenEcho, type Scene } from '../harness/scene';
import { openItems } from './items.fixture';
import { ELICITS, HOLD, openAsking } from './questions.fixture';

const MASK = '[redacted]';
const source = { redact_arguments: { paths: ['card.number', 'pin', 'fee'], patterns: ['CANARY-\\d+'] } };
const ARGS = { card: { number: 'CANARY/card', kind: 'visa' }, note: 'for CANARY-1', amount: 5 };
const LOGGED = { card: { number: MASK, kind: 'visa' }, note: `for ${MASK}`, amount: 5 };
const ECHO = { tools: [{ name: 'book', run: (args: any) => `Booked ${args.card?.number}` }] };
const denying = (when: string) => ({ name: 'no', tools: ['depot/*'], effect: 'deny', when });

export default function (toolgate: Toolgate): void {
  /** The JSONL export is the rows of the log's tables, as they are. */
  async function expectNoCanary({ tenant }: Scene) {
    for (const route of ['audit/export', 'audit/export?format=csv', 'calls']) {
      const body = JSON.stringify(await toolgate.admin.get(`${tenant.path}/${route}`));
      expect(body).toContain(MASK);
      expect(body).not.toMatch(/CANARY(?!-\\)/i);
    }
  }
  const replay = ({ tenant }: Scene, rule: object) =>
    toolgate.admin.post(`${tenant.path}/rules/replay`, { rules: [rule] });

  it('masks calls that are sent, refused, unknown or unreadable, and what quotes them', async () => {
    const scene = await openScene(toolgate, {
      source: { ...source, untrusted: true },
      server: ECHO,
      settings: { record_prompts: true },
      rules: [denying('args.card.number == "x" || args.card.number.endsWith("/bad") || trusted(args.note + "!")')],
      script: thenEcho(
        calling('depot__book', ARGS),
        calling('depot__book', { ...ARGS, card: { number: 'CANARY/bad' } }),
        calling('depot__bok', ARGS),
        calling('depot__book', '{"pin": "CANARY/cut'),
      ),
    });
    const { text } = await scene.ask({ messages: [{ role: 'user', content: 'Use visa CANARY/card or CANARY/bad' }] });
    expect(text).toContain('Booked CANARY/card');
    expect(scene.server.calls.map(({ args }) => args)).toEqual([ARGS]);
    const excerpt = `Booked ${MASK}`;
    await scene.logged([
      {
        ...{ arguments: LOGGED, redacted: true, prompt: MASK, trusted_values: null },
        result: { excerpt, digest: hash('sha256', excerpt) },
        origins: [{ path: 'card.kind', from: 'user' }, { path: 'amount' }],
      },
      { decision: 'denied', rule: 'no' },
      { reason: 'unknown_tool', arguments: LOGGED },
      { reason: 'invalid_arguments', arguments: MASK },
    ]);
    await expectNoCanary(scene);
    expect(await scene.tenant.calls({ argument: 'CANARY/card' })).toEqual([]);

    for (const when of ['args.card.number == "x"', 'args.note == ""', 'args.exists(k, args[k] == 1)']) {
      expect(await replay(scene, denying(when))).toMatchObject({ examined: 0, skipped: 4 });
    }
    expect(await replay(scene, denying('args.amount > 1'))).toMatchObject({ examined: 2, changed: 1 });
    expect(await replay(scene, denying('!trusted(args.card.kind)'))).toMatchObject({ examined: 2, changed: 0 });
  });

  it('shows a held call whole to an approver, and masked to webhooks and auditors', async () => {
    const hooks: string[] = [];
    const receiver = createServer(async (request, response) => response.end(void hooks.push(await text(request))));
    await once(receiver.listen(0, '127.0.0.1'), 'listening');
    stopping({ stop: async () => receiver.close().closeAllConnections() });
    const script = thenEcho(calling('depot__book', ARGS));
    const scene = await openScene(toolgate, {
      source,
      server: ECHO,
      rules: [HOLD],
      script,
      key: { attach: ['depot'] },
    });
    const { path, name } = scene.tenant;
    const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
    await toolgate.admin.put(`${path}/webhooks/desk`, { url, secret: 'a secret to sign deliveries with' });
    const ask = (headers = {}) => scene.ask({ tools: undefined, headers });
    const resume = ({ toolgate: { run_id } }: any) => ask({ 'x-toolgate-run': run_id });

    const held = await ask();
    for (const [role, args] of Object.entries({ approver: ARGS, auditor: LOGGED })) {
      const member = await toolgate.admin.createMember(`${role}-${name}`, name, role);
      const { data } = await member.get(`${path}/approvals`);
      expect(data).toMatchObject([{ arguments: args, redacted: args === LOGGED }]);
      expect(await member.get(`${path}/approvals/${data[0].id}`)).toEqual(data[0]);
    }
    await scene.decide(true);
    expect((await resume(held)).text).toBe('Booked CANARY/card');
    await eventually(() => expect(hooks).toHaveLength(2));
    for (const hook of hooks) expect(JSON.parse(hook).data).toMatchObject({ arguments: LOGGED, redacted: true });
    expect(hooks.join()).not.toContain('CANARY');

    const orphan = await ask();
    await scene.decide(true);
    await toolgate.admin.patch(`${path}/keys/${scene.tenant.keyId}`, { attach: [] });
    await toolgate.admin.delete(`${path}/sources/depot`);
    await resume(orphan);
    await scene.logged([{ outcome: 'ok' }, { decision: 'denied', redacted: true }]);
    await expectNoCanary(scene);
  });

  it("masks a resource's URI wherever it is named, a prompt's arguments and a recorded prompt", async () => {
    const scene = await openItems(toolgate, {
      source: { redact_arguments: { patterns: ['CANARY-\\d+'] } },
      server: { resources: [{ uri: 'file:///CANARY-1', text: 'Of CANARY-2' }] },
      settings: { record_prompts: true },
    });
    const chat = { 'x-toolgate-conversation': 'c1' };
    expect((await scene.rpc('resources/read', { uri: 'file:///CANARY-1' }, chat)).contents[0].text).toBe('Of CANARY-2');
    await scene.rpc('prompts/get', { name: 'greet', arguments: { who: 'CANARY-3' } }, chat);
    await scene.ask({ messages: [{ role: 'user', content: 'I am CANARY-4.' }] });
    const tool = `resource:file:///${MASK}`;
    await scene.logged([
      { tool, result: { excerpt: expect.stringContaining(`Of ${MASK}`) } },
      { arguments: { who: MASK }, run: { called: [`depot/${tool}`] }, outcome: 'ok' },
      { prompt: `I am ${MASK}.`, redacted: false, outcome: 'ok' },
    ]);
    await expectNoCanary(scene);
    const onFiles = { name: 'files', tools: ['depot/resource:file:///C*'], effect: 'deny' };
    expect(await replay(scene, onFiles)).toMatchObject({ examined: 2, skipped: 1 });
    expect(await replay(scene, denying('"depot/x" in run.called'))).toMatchObject({ examined: 2, skipped: 1 });
  });

  it.each(ERAS)('masks the answers to a source of %s, and what it says of them later', async (era) => {
    const book = async (ask: any) => {
      const { pin } = (await ask({ q: form('Your PIN?', { pin: { type: 'string' } }) })).q.content;
      await ask({ again: form(`Is it ${pin}?`, {}) });
      return `Opened with ${pin}`;
    };
    const scene = await openAsking(toolgate, era, { source, asking: { book } });
    let reply = await scene.ask({ headers: ELICITS });
    for (const content of [{ pin: 'CANARY/pin' }, {}]) {
      await scene.answer(reply.toolgate.questions[0].id, { action: 'accept', content });
      reply = await scene.ask({ headers: { ...ELICITS, 'x-toolgate-run': reply.toolgate.run_id } });
    }
    expect(reply.text).toBe('Opened with CANARY/pin');
    const questions = [{ answers: expect.stringContaining(MASK) }, { asked: expect.stringContaining(MASK) }];
    await scene.logged([{ result: { excerpt: `Opened with ${MASK}` }, questions }]);
    await expectNoCanary(scene);
  });

  it('keeps totals right without logging them, and says what a new limit cannot tell', async () => {
    const cap = (limit: object, when?: string) => ({
      ...{ name: 'cap', tools: ['depot/book'], effect: 'deny', when },
      limit: { sum: 'args.fee', per: 'args.pin', window_seconds: 3600, max: 500, ...limit },
    });
    const call = (pin: string) => calling('depot__book', { pin, fee: 300, amount: 1 });
    const script = thenEcho(call('CANARY/a'), call('CANARY/b'), call('CANARY/a'));
    const scene = await openScene(toolgate, { source, script, rules: [cap({})] });
    const decisions = async () => (await scene.ask()).toolgate.calls.map(({ decision }: any) => decision);
    expect(await decisions()).toEqual(['allowed', 'allowed', 'denied']);
    const totals = (exceeded: boolean) => ({ totals: [{ used: MASK, amount: MASK, total: MASK, exceeded }] });
    await scene.logged([totals(false), totals(false), totals(true)]);
    await expectNoCanary(scene);
    expect(await replay(scene, cap({ sum: 'args.amount' }))).toMatchObject({ examined: 0, skipped: 3 });
    expect(await replay(scene, cap({ sum: 'args.amount', per: null, max: 1 }))).toMatchObject({ changed: 1 });

    const save = async (rule: object) =>
      (await toolgate.admin.put(`${scene.tenant.path}/rules`, { rules: [rule] })).warnings;
    expect(await save(cap({ per: null }))).toContainEqual(expect.stringMatching(/leaves out .* redacted: 2\.$/));
    expect(await save(cap({}, 'args.fee > 1'))).toContainEqual(expect.stringMatching(/counts the calls .*: 2\.$/));
    expect(await decisions()).toEqual(['denied', 'denied', 'denied']);
  });

  it('refuses a path or a pattern that cannot work, and keeps the setting in the config document', async () => {
    const { tenant, server } = await openScene(toolgate, { source });
    for (const [list, entry] of [
      ['paths', 'a, b'],
      ['patterns', '('],
    ] as const) {
      const body = { url: server.url, redact_arguments: { [list]: [entry] } };
      const { body: refusal } = await toolgate.admin.request('PUT', `${tenant.path}/sources/depot`, body);
      expect(refusal.error.param).toBe(`redact_arguments.${list}[0]`);
    }
    expect((await toolgate.admin.get(`${tenant.path}/config`)).sources.depot).toMatchObject(source);
  });
}
