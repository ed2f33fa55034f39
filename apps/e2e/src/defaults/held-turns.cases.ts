import { eventually, type ModelScript } from '@toolgate/testing';
import type { Toolgate } from '../harness';
import { answered, MODEL_APIS, said, type Asking } from '../harness/model-apis';
import { DEPOT, gate, openScene, type SceneSetup } from '../harness/scene';

const HOLD = { name: 'bookings', tools: ['depot/book'], effect: 'approve', message: 'Finance checks each booking' };
const ANSWER = { type: 'json_schema', json_schema: { name: 'answer', schema: { type: 'object' } } };

/** Told "do NAME and NAME", it calls those tools in one round. Then, and to anything else, it repeats its results. */
const obey: ModelScript = ({ text, round, results }) => {
  const order = [...text.matchAll(/do (\w+(?: and \w+)*)|and now/g)].at(-1)![1];
  if (!order || round > 0) return { text: results.join(' | ') || 'Nothing.' };
  return { text: 'One moment.', calls: order.split(' and ').map((name) => ({ name: `depot__${name}` })) };
};

export default function (toolgate: Toolgate): void {
  /** An app that knows nothing of Toolgate: it adds each reply to its history, and goes on. */
  async function openChat(api: string, setup: SceneSetup = {}, always: Partial<Asking> = {}, keeps = 'all') {
    const scene = await openScene(toolgate, { script: obey, rules: [HOLD], ...setup });
    const history: any[] = [];
    const send = (text: string, fields: Partial<Asking> = {}) => {
      const { url } = toolgate.gateways[0];
      return MODEL_APIS[api]!({ url, key: scene.tenant.key, history: [...history, said(text)], ...always, ...fields });
    };
    async function say(text: string, fields?: Partial<Asking>) {
      const reply = await send(text, fields);
      history.push(said(text), ...(keeps === 'all' ? reply.kept : [answered(reply.text)]));
      return reply;
    }
    const booked = () => scene.server.calls.filter(({ name }) => name === 'book').length;
    return { ...scene, history, send, say, booked };
  }

  describe.each(Object.keys(MODEL_APIS))('%s', (api) => {
    it.each([
      ['openai', false, 'all'],
      ['anthropic', true, 'all'],
      ['google', true, 'text'],
      ['openai-responses', false, 'text'],
    ] as const)(
      'runs an approved call once as the chat goes on: %s, stream %s, keeping %s',
      async (kind, stream, keeps) => {
        const { say, decide, booked, logged } = await openChat(api, { kind }, { stream }, keeps);
        const held = await say('do peek and book', { system: 'It is noon.' });
        expect(held.text).toMatch(
          /This request is waiting for approval\. Finance checks each booking\. It will go ahead/,
        );
        expect(held.text).not.toMatch(/header|toolgate/i);

        const early = await say('and now', { system: 'It is one.' });
        expect(early.text).toMatch(/^peek ok \| The call has not run: it is still waiting for approval\.[^|]*$/);
        expect([early.toolgate.status, booked()]).toEqual(['completed', 0]);

        await decide(true);
        const done = await say('and now');
        expect(done).toMatchObject({
          text: 'peek ok | book ok',
          toolgate: { calls: [{ tool: 'book', outcome: 'ok' }] },
        });
        expect(await say('and now')).toMatchObject({ text: 'peek ok | book ok', toolgate: { calls: [] } });
        expect(booked()).toBe(1);
        await logged([{ tool: 'peek' }, { tool: 'book', decision: 'approved', run_id: held.toolgate.run_id }]);
      },
    );

    it('tells the model of a rejection', async () => {
      const { say, decide, booked } = await openChat(api);
      await say('do book');
      await decide(false, 'No budget');
      expect((await say('and now')).text).toBe(
        'Error: the call was not run: an approver rejected it. Reason: No budget.',
      );
      expect(booked()).toBe(0);
    });
  });

  const CHAT = 'Chat Completions';

  it('makes the call once for turns that race, a failed turn, and a resume of the first request', async () => {
    const slow = gate();
    const tools = [{ name: 'book', run: () => slow.passed.then(() => 'booked') }];
    let fails = false;
    const script: ModelScript = (request) => (fails ? { status: 400 } : (obey as any)(request));
    const { say, send, decide, booked } = await openChat(CHAT, { script, server: { tools } });
    const held = await say('do book');
    await decide(true);
    fails = true;
    const racing = [1, 2, 3].map((turn) => send(`and now ${turn}`).catch(({ status }) => status));
    await eventually(() => expect(booked()).toBe(1));
    slow.open();
    expect(await Promise.all(racing)).toEqual([400, 400, 400]);
    fails = false;
    expect((await say('and now')).text).toBe('booked');
    const headers = { 'x-toolgate-run': held.toolgate.run_id };
    expect((await send('', { history: [said('do book')], headers })).text).toBe('booked');
    expect(booked()).toBe(1);
  });

  it('shows the model the result of a run that the app has resumed itself', async () => {
    const { say, send, decide, booked } = await openChat(CHAT);
    const held = await say('do book');
    await decide(true);
    await send('', { history: [said('do book')], headers: { 'x-toolgate-run': held.toolgate.run_id } });
    expect([(await say('and now')).text, booked()]).toEqual(['book ok', 1]);
  });

  it('does not put the same call before an approver twice', async () => {
    const { say, decide, booked } = await openChat(CHAT);
    await say('do book');
    expect((await say('do book')).text).toContain('the same call is already waiting for approval');
    await decide(true);
    await say('and now');
    expect(booked()).toBe(1);
  });

  it('does not make a call that a rule has come to deny, or whose run was withdrawn', async () => {
    const afterPurge = { name: 'purged', tools: ['depot/book'], when: '"depot/purge" in run.called', effect: 'deny' };
    const denied = await openChat(CHAT, { rules: [afterPurge, HOLD] });
    await denied.say('do book');
    await denied.say('do purge');
    await denied.decide(true);
    expect((await denied.say('and now')).text).toMatch(/^Error: the call was denied and not run: The rule 'purged'/);

    const withdrawn = await openChat(CHAT);
    const { run_id } = (await withdrawn.say('do book')).toolgate;
    await withdrawn.decide(true);
    await withdrawn.tenant.openai(toolgate.gateways[0]).delete(`/runs/${run_id}`);
    expect((await withdrawn.say('and now')).toolgate.warnings).toEqual([expect.stringContaining('were withdrawn')]);
    expect(withdrawn.model.requests.at(-1)!.text).toContain('The request has since been withdrawn or lost');
    expect([denied.booked(), withdrawn.booked()]).toEqual([0, 0]);
  });

  it('counts the call and its taint in the rules of that turn and the next', async () => {
    const rule = {
      name: 'seen',
      tools: ['depot/purge'],
      when: 'run.tainted && run.called == ["depot/book"]',
      effect: 'deny',
    };
    const { say, decide } = await openChat(CHAT, { rules: [HOLD, rule], source: { untrusted: true } });
    await say('do book');
    await decide(true);
    for (const turn of [1, 2]) {
      expect([turn, (await say('do purge')).toolgate.calls.at(-1).decision]).toEqual([turn, 'denied']);
    }
  });

  it.each([
    ['another user', { user: 'ada' }, { user: 'bob' }, 'do book'],
    ['another chat, where no user is named', {}, {}, 'repeat after me'],
  ])('gives nothing to %s that has the sentence', async (_, owner, other, opening) => {
    const { say, send, decide, booked } = await openChat(CHAT, {}, owner);
    const { text } = await say('do peek and book');
    await decide(true);
    const reply = await send('', { ...other, history: [said(opening), answered(text), said('and now')] });
    expect([reply.text, booked()]).toEqual(['Nothing.', 0]);
  });

  it("finds a named user's run in a history that was trimmed", async () => {
    const { say, send, decide } = await openChat(CHAT, {}, { user: 'ada' });
    await say('and now');
    const { text } = await say('do book');
    await decide(true);
    expect((await send('', { history: [said('do book'), answered(text), said('and now')] })).text).toBe('book ok');
  });

  it.each([false, true])('holds a structured chat completion with a refusal, with stream %s', async (stream) => {
    const { ask, decide, model } = await openChat(CHAT);
    const messages: any[] = [said('do book')];
    const { message } = await ask({ messages, stream, response_format: ANSWER });
    expect(message).toMatchObject({ refusal: expect.stringContaining('Finance checks each booking') });
    expect(message.content || null).toBeNull();
    await decide(true);
    await ask({ messages: [...messages, message, said('and now')], response_format: ANSWER });
    expect(model.requests.at(-1)!.results).toEqual(['book ok']);
  });

  it("gives the run's status in a header", async () => {
    const script: ModelScript = (request) =>
      request.results[0] === 'purge ok' ? { status: 400 } : (obey as any)(request);
    const { tenant } = await openChat(CHAT, { script });
    const { completions } = tenant.openai(toolgate.gateways[0]).chat;
    const statusOf = (text: string) =>
      completions
        .create({ model: 'scripted', messages: [said(text)], tools: [DEPOT] } as any)
        .asResponse()
        .catch((error) => error)
        .then(({ headers }) => headers.get('x-toolgate-status'));
    expect(await Promise.all(['do peek', 'do book', 'do purge'].map(statusOf))).toEqual([
      'completed',
      'awaiting_approval',
      'interrupted',
    ]);
  });

  describe('a stored response', () => {
    async function openResponses(require_approval: string, setup?: SceneSetup) {
      const chat = await openChat('Responses', setup);
      const { responses } = chat.tenant.openai(toolgate.gateways[0]);
      let previous_response_id: string | undefined;
      async function say(input: any) {
        const tools = [{ ...DEPOT, require_approval }];
        const response: any = await responses.create({ model: 'scripted', input, tools, previous_response_id } as any);
        previous_response_id = response.id;
        return response;
      }
      return { ...chat, say };
    }

    it('goes on by its id, and counts the call once', async () => {
      const rule = {
        name: 'seen',
        tools: ['depot/purge'],
        when: 'run.called == ["depot/peek", "depot/book"]',
        effect: 'deny',
      };
      const { say, decide, booked } = await openResponses('never', { rules: [HOLD, rule] });
      await say('do peek and book');
      await decide(true);
      expect((await say('and now')).output_text).toBe('peek ok | book ok');
      await say('and now');
      expect([(await say('do purge')).toolgate.calls[0].decision, booked()]).toEqual(['denied', 1]);
    });

    it('makes a call that the app approved before the approver did', async () => {
      const { say, decide, booked } = await openResponses('always');
      const { id } = (await say('do book')).output.at(-1);
      const held = await say([{ type: 'mcp_approval_response', approval_request_id: id, approve: true }]);
      expect(held.toolgate.status).toBe('awaiting_approval');
      expect((await say('and now')).output_text).toContain('still waiting for approval');
      await decide(true);
      expect([(await say('and now')).output_text, booked()]).toEqual(['book ok', 1]);
    });
  });
}
