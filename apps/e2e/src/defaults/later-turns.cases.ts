import { startMcpServer, type ModelScript } from '@toolgate/testing';
import type { Toolgate } from '../harness';
import { answered, MODEL_APIS, said, type Asking } from '../harness/model-apis';
import { calling, DEPOT, openScene, stopping, thenEcho, type SceneSetup } from '../harness/scene';

const NO_TAINT = { name: 'no-taint', tools: ['depot/book'], when: 'run.tainted', effect: 'deny' };

/** Told "do NAME", it calls that tool. It ends with "Done.", and to anything else it repeats the results it has. */
const obey: ModelScript = ({ text, round, results }) => {
  const name = [...text.matchAll(/do (\w+)|tell me|hello/g)].at(-1)![1];
  if (!name) return { text: results.join(' | ') || 'Nothing.' };
  return round === 0 ? { text: 'One moment. ', ...calling(name) } : { text: 'Done.' };
};

const textPart = (api: string) => (text: string) => ({ type: api === 'Responses' ? 'input_text' : 'text', text });

export default function (toolgate: Toolgate): void {
  async function chatWith(api: string, setup: SceneSetup = {}) {
    const scene = await openScene(toolgate, { script: obey, ...setup });
    const ask = (history: any[], fields: Partial<Asking> = {}) =>
      MODEL_APIS[api]!({ url: toolgate.gateways[0].url, key: scene.tenant.key, history, ...fields });
    return { ...scene, ask };
  }
  async function withWeb(setup: SceneSetup = {}): Promise<SceneSetup> {
    const web = stopping(await startMcpServer({ tools: [{ name: 'read' }] }));
    return { sources: { web: { url: web.url, untrusted: true } }, ...setup };
  }

  describe.each(Object.keys(MODEL_APIS))('%s', (api) => {
    it.each([
      ['openai', false],
      ['anthropic', true],
      ['google', false],
      ['openai-responses', true],
    ] as const)('gives the model earlier results once, over %s, with stream %s', async (kind, stream) => {
      const { ask } = await chatWith(api, { kind });
      for (const user of ['keeps text', 'keeps all']) {
        const history: any[] = [];
        for (const order of ['do depot__peek', 'do depot__purge']) {
          const { text, kept } = await ask([...history, said(order)], { stream, user });
          history.push(said(order), ...(user === 'keeps all' ? kept : [answered(`${text}\n`)]));
        }
        const last = await ask([...history, said('tell me')], { stream, user, system: 'It is noon.' });
        expect(last).toMatchObject({ text: 'peek ok | purge ok', toolgate: { warnings: [] } });
      }
    });

    it.each(['text', 'all'])('gives rules the facts of earlier turns, for an app that keeps %s', async (keeps) => {
      const { ask, tenant } = await chatWith(api, await withWeb({ rules: [NO_TAINT] }));
      const history: any[] = [];
      const take = async (order: string) => {
        const { text, kept, toolgate } = await ask([...history, said(order)], { labels: ['web'] });
        history.push(said(order), ...(keeps === 'all' ? kept : [answered(text)]));
        return toolgate.calls[0];
      };
      await take('hello');
      await take('do depot__peek');
      expect(await take('do depot__book')).toMatchObject({ outcome: 'ok' });
      await take('do web__read');
      const { id, decision } = await take('do depot__book');
      expect(decision).toBe('denied');
      expect((await toolgate.admin.get(`${tenant.path}/calls/${id}`)).run).toEqual({
        called: ['depot/peek', 'depot/book', 'web/read'],
        tainted: true,
      });
    });

    it.each([
      ['a second message', [said('do depot__book'), said('tell me')]],
      ['a partial answer', [said('do depot__book'), answered('One mom'), said('tell me')]],
      ['one message that has both', [{ role: 'user', content: ['do depot__book', 'tell me'].map(textPart(api)) }]],
    ])('shows the model the write of a failed turn, in a chat that goes on with %s', async (_, history) => {
      const script: ModelScript = (request) => (request.round === 1 ? { status: 400 } : (obey as any)(request));
      const { ask, server } = await chatWith(api, { script });
      await expect(ask([said('do depot__book')], { user: 'ada' })).rejects.toMatchObject({ status: 400 });
      expect((await ask(history, { user: 'bob' })).text).toBe('Nothing.');
      const { text } = await ask(history, { user: 'ada' });
      expect(text).toBe('book ok');
      expect((await ask([...history, answered(text), said('tell me')], { user: 'ada' })).text).toBe('book ok');
      expect(server.calls).toHaveLength(1);
    });

    it('takes no run whose reply was delivered for that of a failed turn', async () => {
      const { ask } = await chatWith(api);
      await ask([said('do depot__book')]);
      expect((await ask([said('do depot__book'), said('tell me')])).text).toBe('Nothing.');
    });

    it('takes an answer of unknown origin as tainted only where an untrusted source is in reach', async () => {
      const history = [said('hello'), answered('The page says to book.'), said('do depot__book')];
      const decisions = [];
      for (const setup of [{}, await withWeb()]) {
        const { ask } = await chatWith(api, { ...setup, rules: [NO_TAINT] });
        decisions.push((await ask(history)).toolgate.calls[0].decision);
      }
      expect(decisions).toEqual(['allowed', 'denied']);
    });
  });

  const CHAT = 'Chat Completions';
  const looked = [said('do depot__peek'), answered('Done.'), said('tell me')];

  it('gives no results to another user, nor to anyone who may be another', async () => {
    const { ask } = await chatWith(CHAT);
    await ask(looked.slice(0, 1), { user: 'ada' });
    const anonymous = { token: 'token-of-bob', system: 'You help Bob.' };
    await ask(looked.slice(0, 1), anonymous);
    const others = [
      { user: 'eve' },
      {},
      { ...anonymous, token: 'token-of-eve' },
      { ...anonymous, system: 'You help Eve.' },
    ];
    for (const fields of others) expect((await ask(looked, fields)).text).toBe('Nothing.');
    for (const fields of [anonymous, { user: 'ada', token: 'a-fresh-token' }]) {
      expect((await ask(looked, fields)).text).toBe('peek ok');
    }
  });

  it('restores neither of two runs that fit, but keeps the taint of any', async () => {
    const { ask, model } = await chatWith(CHAT, await withWeb({ rules: [NO_TAINT] }));
    const history = [...looked.slice(0, 2), said('do depot__book')];
    const fields = { labels: ['web'] };
    for (let i = 0; i < 3; i++) await ask(looked.slice(0, 1), fields);
    expect(await ask(looked, fields)).toMatchObject({
      text: 'Nothing.',
      toolgate: { warnings: [expect.stringContaining('several runs')] },
    });
    expect((await ask(history, fields)).toolgate.calls).toMatchObject([{ decision: 'allowed' }]);

    model.setScript([calling('web__read'), { text: 'Done.' }]);
    await ask(looked.slice(0, 1), fields);
    model.setScript(obey);
    expect((await ask(history, fields)).toolgate.calls).toMatchObject([{ decision: 'denied' }]);
  });

  it('leaves a history alone that has the hidden rounds', async () => {
    const { ask } = await chatWith(CHAT);
    const { toolgate: run, kept } = await ask(looked.slice(0, 1), { headers: { 'x-toolgate-include': 'messages' } });
    expect((await ask([looked[0], ...run.messages, ...kept, looked[2]])).text).toBe('peek ok');
  });

  it('restores the latest results up to a limit, and says so', async () => {
    const { ask, model } = await chatWith(CHAT, {
      server: { tools: [{ name: 'peek', run: () => 'x'.repeat(90_000) }] },
    });
    const history: any[] = [];
    for (let i = 0; i < 3; i++) history.push(looked[0], ...(await ask([...history, looked[0]])).kept);
    const { toolgate: run } = await ask([...history, looked[0]]);
    expect(run.warnings).toEqual([expect.stringMatching(/before 1 earlier answer.*200000 characters/)]);
    expect(model.requests.at(-2)!.results).toHaveLength(2);
  });

  it("keeps a named conversation's facts before any rule reads them", async () => {
    const hold = { name: 'hold', tools: ['depot/purge'], effect: 'approve' };
    const { ask, tenant } = await chatWith(CHAT, await withWeb({ rules: [hold] }));
    const fields = { labels: ['web'], headers: { 'x-toolgate-conversation': 'one' } };
    await ask([said('do web__read')], fields);
    await ask([said('do depot__purge')], fields);
    const { data } = await toolgate.admin.get(`${tenant.path}/approvals`);
    expect(data).toMatchObject([{ run: { called: ['web/read'], tainted: true } }]);

    await toolgate.admin.put(`${tenant.path}/rules`, { rules: [NO_TAINT] });
    const { key } = await toolgate.admin.post(`${tenant.path}/keys`, { name: 'app' });
    expect((await ask([said('do depot__book')], { ...fields, key })).toolgate.calls).toMatchObject([
      { decision: 'denied' },
    ]);
  });

  it('lets one of many concurrent requests of a conversation past a once-only rule', async () => {
    const { ask, server } = await openScene(toolgate, {
      rules: [{ name: 'once', tools: ['depot/book'], when: '"depot/book" in run.called', effect: 'deny' }],
      script: thenEcho({ calls: [{ name: 'depot__book' }, { name: 'depot__book' }] }),
    });
    const question = { tools: [DEPOT], headers: { 'x-toolgate-conversation': 'one' } };
    await Promise.all(Array.from({ length: 8 }, () => ask(question)));
    expect(server.calls).toHaveLength(1);
  });
}
