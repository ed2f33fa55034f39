import type { Toolgate } from '../harness';
import { ERAS } from '../harness/asking-server';
import { connectMcp, textOf } from '../mcp/mcp.fixture';
import { BOOKED, HOLD, openAsking, SEAT, told, WINDOW } from './questions.fixture';

const BOOK = { name: 'book', arguments: { to: 'Oslo' } };
const TASKS = { capabilities: { elicitation: {}, extensions: { 'io.modelcontextprotocol/tasks': {} } } };

export default function (toolgate: Toolgate): void {
  it.each(ERAS.flatMap((client) => ERAS.map((source) => [client, source] as const)))(
    'puts to a client of %s the questions of a source of %s, under one approval',
    async (client, source) => {
      const book = async (ask: any) => {
        const { a, b } = await ask({ a: SEAT, b: { ...SEAT, message: 'And back?' } });
        const { c } = await ask({ c: { mode: 'url', message: 'Pay', url: 'https://pay.test/', elicitationId: 'e' } });
        return [a, b, c].map(told).join(' | ');
      };
      const { connect, decide, begun, logged } = await openAsking(toolgate, source, {
        rules: [HOLD],
        asking: { book },
      });
      const mcp = await connect(client, ({ message, url }) =>
        url ? { action: 'accept' } : message === SEAT.message ? WINDOW : { action: 'decline' },
      );
      expect(textOf(await mcp.callTool(BOOK))).toMatch(/waiting for approval/);
      await decide(true);
      expect(textOf(await mcp.callTool(BOOK))).toBe(`${BOOKED} | decline | accept`);
      expect(begun()).toBe(1);
      await logged([{ decision: 'approved', outcome: 'ok' }]);
    },
  );

  it.each(ERAS)('binds a state to its caller and its request, and sends its answer once, to %s', async (era) => {
    const { rpc, server } = await openAsking(toolgate, era);
    const ada = { 'x-toolgate-user': 'ada' };
    const { requestState, inputRequests } = (await rpc('tools/call', BOOK, ada)).result;
    const [key] = Object.keys(inputRequests) as [string];
    const repeat = { ...BOOK, requestState, inputResponses: { [key]: WINDOW } };

    const strangers = await Promise.all([
      rpc('tools/call', repeat, { 'x-toolgate-user': 'bob' }),
      rpc('tools/call', repeat, { ...ada, 'x-toolgate-conversation': 'other' }),
      rpc('tools/call', { ...repeat, arguments: { to: 'Rome' } }, ada),
      rpc('tools/call', { ...repeat, name: 'peek' }, ada),
      rpc('tools/call', { ...repeat, requestState: `${requestState}x` }, ada),
      rpc('tools/call', { ...repeat, inputResponses: { [key]: { action: 'maybe' } } }, ada),
    ]);
    expect(strangers.map(({ error }) => error?.code)).toEqual(Array(6).fill(-32602));
    expect((await rpc('tools/call', { ...BOOK, requestState }, ada)).result).toMatchObject({
      requestState,
      inputRequests,
    });

    const twins = await Promise.all([rpc('tools/call', repeat, ada), rpc('tools/call', repeat, ada)]);
    const late = await rpc('tools/call', repeat, ada);
    expect([...twins, late].map(({ result }) => textOf(result))).toEqual([BOOKED, BOOKED, BOOKED]);
    expect(server.requests.filter(({ body }) => body.includes('12A'))).toHaveLength(1);
  });

  it('asks no client that has not declared it', async () => {
    const { rpc, tenant } = await openAsking(toolgate, '2026-07-28');
    expect((await rpc('tools/call', BOOK, { capabilities: { elicitation: { url: {} } } })).error).toMatchObject({
      code: -32021,
      data: { requiredCapabilities: { elicitation: { form: {} } } },
    });
    const old = await connectMcp('SDK 1', `${toolgate.gateways[0].url}/mcp/depot`, tenant.key);
    expect(await old.call('book')).toMatchObject({ isError: true });
  });

  it('repeats a call that its source turned away until the user had opened a page', async () => {
    const { connect, server, logged } = await openAsking(toolgate, '2025-11-25');
    const elicitations = [{ mode: 'url', message: 'Sign the terms', url: 'https://terms.test/', elicitationId: 'e' }];
    let signed = false;
    server.set({
      intercept: ({ method, message: { id } }, response) => {
        if (method !== 'tools/call' || signed) return false;
        const error = { code: -32042, message: 'Sign first', data: { elicitations } };
        return response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ id, error }));
      },
    });
    const declining = await connect('2026-07-28', () => ({ action: 'decline' }));
    expect(textOf(await declining.callTool({ name: 'peek' }))).toMatch(/declined to open the page/);
    const signing = await connect('2026-07-28', ({ url }) => ((signed = url === 'https://terms.test/'), WINDOW));
    expect(textOf(await signing.callTool({ name: 'peek' }))).toBe('peek ok');
    await logged([{ outcome: 'failed' }, { outcome: 'ok' }]);
  });

  describe('a held call of a client that supports tasks', () => {
    async function openTask(name: string) {
      const scene = await openAsking(toolgate, '2026-07-28', { rules: [{ ...HOLD, tools: ['depot/*'] }] });
      const { result } = await scene.rpc('tools/call', { name }, TASKS);
      expect(result).toMatchObject({ resultType: 'task', status: 'working', ttlMs: expect.any(Number) });
      const task = (method: string, params = {}, options = {}) =>
        scene.rpc(`tasks/${method}`, { taskId: result.taskId, ...params }, { ...TASKS, ...options });
      return { ...scene, task };
    }

    it('is a task that runs once when it is approved, and is its caller’s alone', async () => {
      const { task, decide, begun } = await openTask('peek');
      expect((await task('get')).result).toMatchObject({ resultType: 'complete', status: 'working' });
      await decide(true);
      expect((await task('get', {}, { 'x-toolgate-user': 'bob' })).error.code).toBe(-32602);
      expect((await task('get', {}, { capabilities: {} })).error.code).toBe(-32021);
      expect(begun()).toBe(0);
      const polls = [...(await Promise.all([task('get'), task('get')])), await task('cancel').then(() => task('get'))];
      expect(polls.map(({ result }) => [result.status, textOf(result.result)])).toEqual(
        Array(3).fill(['completed', 'peek ok']),
      );
      expect(begun()).toBe(1);
    });

    it('passes on its questions', async () => {
      const { task, decide } = await openTask('book');
      await decide(true);
      const { status, inputRequests } = (await task('get')).result;
      expect([status, Object.values(inputRequests)]).toMatchObject(['input_required', [{ params: SEAT }]]);
      await task('update', { inputResponses: { [Object.keys(inputRequests)[0]!]: WINDOW } });
      expect(textOf((await task('get')).result.result)).toBe(BOOKED);
    });

    it('ends with the reason of a rejection', async () => {
      const { task, decide } = await openTask('peek');
      await decide(false, 'Not today');
      expect((await task('get')).result.result).toMatchObject({
        isError: true,
        content: [{ text: expect.stringContaining('Not today') }],
      });
    });

    it('takes its approval with it when it is cancelled', async () => {
      const { task, tenant } = await openTask('peek');
      await task('cancel');
      expect((await task('get')).result.status).toBe('cancelled');
      expect((await toolgate.admin.get(`${tenant.path}/approvals`)).data).toMatchObject([{ status: 'expired' }]);
    });
  });
}
