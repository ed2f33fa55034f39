import Anthropic from '@anthropic-ai/sdk';
import { answerQuestion } from '@toolgate/client';
import { eventually } from '@toolgate/testing';
import type { Toolgate } from '../harness';
import { ERAS, form } from '../harness/asking-server';
import { MODEL_APIS, said } from '../harness/model-apis';
import { calling, thenEcho } from '../harness/scene';
import { BOOKED, ELICITS, HOLD, openAsking, SEAT, told, WINDOW } from './questions.fixture';

export default function (toolgate: Toolgate): void {
  const resuming = ({ toolgate: { run_id } }: any) => ({ headers: { ...ELICITS, 'x-toolgate-run': run_id } });

  it.each([
    ['Chat Completions', '2026-07-28', false],
    ['Responses', '2025-11-25', true],
    ['Messages', '2025-11-25', true],
  ] as const)(
    'pauses a run of %s on a question of %s, and goes on in the next turn (stream %s)',
    async (api, era, stream) => {
      const script = ({ text, round, results }: any) =>
        round === 0 && !text.includes('Done') ? calling('depot__book') : { text: results.join() };
      const { tenant, begun } = await openAsking(toolgate, era, { script });
      const say = (history: any[]) =>
        MODEL_APIS[api]!({ url: toolgate.gateways[0].url, key: tenant.key, history, stream, headers: ELICITS });

      const paused = await say([said('Book it.')]);
      expect(paused.text).toMatch(/^This request is waiting for an answer/);
      expect(paused.toolgate).toMatchObject({
        status: 'awaiting_input',
        calls: [{ tool: 'book', outcome: 'input_required' }],
        questions: [{ source: 'depot', mode: 'form', message: SEAT.message, requested_schema: SEAT.requestedSchema }],
      });
      const history = [said('Book it.'), ...paused.kept, said('Done.')];
      const early = await say(history);
      expect(early.text).toMatch(/^The call has not finished/);
      expect(early.toolgate.questions).toEqual(paused.toolgate.questions);

      const { url } = toolgate.gateways[0];
      const client = api === 'Messages' ? new Anthropic({ baseURL: url, apiKey: tenant.key }) : tenant.openai({ url });
      await answerQuestion(client, paused.toolgate.questions[0].id, { ...WINDOW, action: 'accept' });
      expect(await say(history)).toMatchObject({ text: BOOKED, toolgate: { status: 'completed' } });
      expect((await say(history)).text).toBe(BOOKED);
      expect(begun()).toBe(1);
    },
  );

  describe.each(ERAS)('with a source of %s', (era) => {
    it('spends one approval and counts one call over two questions, and logs each step', async () => {
      const book = async (ask: any) => {
        const { seat } = await ask({ seat: SEAT });
        return `${told(seat)} ${told((await ask({ pay: { mode: 'url', message: 'Pay', url: 'https://pay.test/1' } })).pay)}`;
      };
      const twice = { name: 'twice', tools: ['depot/book'], effect: 'deny', limit: { window_seconds: 3600, max: 2 } };
      const again = { name: 'again', tools: ['depot/book'], effect: 'deny', when: '"depot/book" in run.called' };
      const scene = await openAsking(toolgate, era, { rules: [HOLD, twice, again], asking: { book } });
      const held = await scene.ask({ headers: ELICITS });
      await scene.decide(true);

      const first = await scene.ask(resuming(held));
      expect((await scene.ask(resuming(held))).toolgate).toEqual(first.toolgate);
      expect((await scene.app('GET', `runs/${held.toolgate.run_id}`)).body).toMatchObject({
        status: 'awaiting_input',
        questions: first.toolgate.questions,
      });
      await scene.answer(first.toolgate.questions[0].id);
      const second = await scene.ask(resuming(held));
      expect(second.toolgate.questions).toMatchObject([{ mode: 'url', url: 'https://pay.test/1' }]);
      await scene.logged([{ outcome: 'input_required', result: { excerpt: expect.stringContaining('pay.test') } }]);
      await scene.answer(second.toolgate.questions[0].id, { action: 'decline' });

      expect((await scene.ask(resuming(held))).text).toBe(`${BOOKED} decline`);
      expect((await scene.ask(resuming(held))).text).toBe(`${BOOKED} decline`);
      expect(scene.begun()).toBe(1);
      const [call] = await scene.logged([{ decision: 'approved', outcome: 'ok' }]);
      expect(call.questions).toMatchObject([
        { asked: expect.stringContaining('Which seat?'), answers: expect.stringContaining('12A') },
        { asked: expect.stringContaining('Pay'), answers: '[{"action":"decline"}]' },
      ]);
      expect((await toolgate.admin.get(`${scene.tenant.path}/approvals`)).data).toHaveLength(1);
      // The limit has room for a second call.
      expect((await scene.ask()).toolgate.status).toBe('awaiting_approval');
    });

    it('declares nothing and pauses nothing for an app that does not ask for questions', async () => {
      const { ask, server } = await openAsking(toolgate, era);
      const { text, toolgate: summary } = await ask();
      expect(text).toMatch(/^Error: the call failed/);
      expect(summary.status).toBe('completed');
      expect(summary).not.toHaveProperty('questions');
      expect(server.requests.filter(({ body }) => body.includes('"elicitation"'))).toEqual([]);
    });

    it('cleans a question like a result, and taints the conversation with it', async () => {
      const book = async (ask: any) =>
        told((await ask({ q: form('Key s3cr3t-header-value\u202e, card 4111', { a: { title: '4111' } }) })).q);
      const source = { untrusted: true, redact: ['4111'], headers: { 'x-api-key': 's3cr3t-header-value' } };
      const rules = [{ name: 'tainted', tools: ['depot/peek'], effect: 'deny', when: 'run.tainted' }];
      const { ask, rpc } = await openAsking(toolgate, era, { source, rules, asking: { book } });
      const chat = { 'x-toolgate-conversation': 'c1' };
      expect((await rpc('tools/call', { name: 'peek' }, { 'x-toolgate-conversation': 'c0' })).result.isError).toBe(
        false,
      );

      const { questions } = (await ask({ headers: { ...ELICITS, ...chat } })).toolgate;
      expect(questions[0].message).toMatch(/^Key /);
      expect(JSON.stringify(questions[0].message + questions[0].requested_schema.properties.a.title)).not.toMatch(
        /s3cr3t|4111|\u202e/,
      );
      expect((await rpc('tools/call', { name: 'peek' }, chat)).result._meta['toolgate/call'].decision).toBe('denied');
    });

    it('sends no answer to a tool that has been denied since', async () => {
      const { ask, answer, tenant, server } = await openAsking(toolgate, era);
      const paused = await ask({ headers: ELICITS });
      await answer(paused.toolgate.questions[0].id);
      await toolgate.admin.put(`${tenant.path}/rules`, { rules: [{ ...HOLD, effect: 'deny', when: 'true' }] });
      expect((await ask(resuming(paused))).text).toMatch(/^Error: the call was stopped/);
      expect(server.requests.filter(({ body }) => body.includes('12A'))).toEqual([]);
    });

    it('fails a call whose question is not one that the app can show', async () => {
      const book = async (ask: any) =>
        told((await ask({ q: { mode: 'url', message: 'Go', url: 'javascript:go()' } })).q);
      const reply = await (await openAsking(toolgate, era, { asking: { book } })).ask({ headers: ELICITS });
      expect(reply.toolgate.status).toBe('completed');
      expect(reply.text).toMatch(era === '2025-11-25' ? /^cancel$/ : /could not be put to the user/);
    });
  });

  it('takes only a sound answer, once, and only from the caller who was asked', async () => {
    const { ask, app, answer, tenant } = await openAsking(toolgate, '2026-07-28');
    const [{ id }] = (await ask({ headers: ELICITS, user: 'ada' })).toolgate.questions;
    const other = await openAsking(toolgate, '2026-07-28');
    expect((await other.answer(id)).status).toBe(404);
    expect((await app('POST', `questions/${id}/answer?user=bob`, WINDOW)).status).toBe(404);
    expect((await answer(id.replace(/0$/, '1'))).status).toBe(404);
    expect(await answer(id, { action: 'yes' })).toMatchObject({ status: 400, body: { error: { param: 'action' } } });
    const unfit = await answer(id, { action: 'accept', content: { seat: 12 } });
    expect(unfit).toMatchObject({ status: 400, body: { error: { message: expect.stringContaining('seat') } } });
    expect([(await answer(id)).status, (await answer(id)).status]).toEqual([200, 200]);
    expect((await answer(id, { action: 'decline' })).status).toBe(409);
    await expect(ask({ headers: { 'x-toolgate-elicitation': 'yes' }, key: tenant.key })).rejects.toThrow(/form/);
  });

  it('holds a request open for the answer, beside a call that does not ask', async () => {
    const script = thenEcho({ calls: ['depot__book', 'depot__peek'].map((name) => ({ name, arguments: {} })) });
    const { ask, app, answer, logged } = await openAsking(toolgate, '2025-11-25', { script });
    const reply = ask({ headers: { ...ELICITS, 'x-toolgate-wait': '60' } });
    const [{ run_id }] = await logged([{}, {}]);
    await answer(await eventually(async () => (await app('GET', `runs/${run_id}`)).body.questions[0].id));
    expect((await reply).text).toBe(`${BOOKED} | peek ok`);
  });

  it('cancels the question of a run that is withdrawn, and logs how the call then ends', async () => {
    const { ask, app, answer, logged } = await openAsking(toolgate, '2025-11-25');
    const { run_id, questions } = (await ask({ headers: ELICITS })).toolgate;
    expect((await app('DELETE', `runs/${run_id}`)).body).toMatchObject({ status: 'withdrawn', questions: [] });
    expect((await answer(questions[0].id)).status).toBe(409);
    await logged([{ outcome: 'ok', result: { excerpt: 'cancel' } }]);
  });
}
