import { eventually, startEverything } from '@toolgate/testing';
import { describeInBothModes } from '../harness';
import { gate, openScene, stopping, type SceneSetup } from '../harness/scene';
import { connectMcp, GENERATIONS, textOf } from './mcp.fixture';

const HOLD_BOOK = [{ name: 'ask-first', tools: ['depot/book'], effect: 'approve' }];

describeInBothModes('MCP clients', (toolgate) => {
  describe.each(GENERATIONS)('%s', (generation) => {
    async function open(setup: SceneSetup = {}) {
      const scene = await openScene(toolgate, setup);
      const connect = (path = '/mcp', headers = {}, gateway = toolgate.gateways[0]) =>
        connectMcp(generation, gateway.url + path, scene.tenant.key, headers);
      return { ...scene, connect };
    }

    it('lists and calls under qualified names, and under the names of one source', async () => {
      const { connect, server, logged } = await open({ source: { denied_tools: ['purge'] } });
      const all = await connect('/mcp', { 'x-toolgate-user': 'ada', 'x-toolgate-conversation': 'c1' });
      const one = await connect('/mcp/depot');
      expect([await all.names(), await one.names()]).toEqual([
        ['depot__book', 'depot__peek'],
        ['book', 'peek'],
      ]);
      expect([textOf(await all.call('depot__peek', { bin: 3 })), textOf(await one.call('book'))]).toEqual([
        'peek ok',
        'book ok',
      ]);
      expect(server.calls[0]).toMatchObject({ args: { bin: 3 }, meta: { 'toolgate/user': 'ada' } });
      await logged([
        { source: 'depot', tool: 'peek', user: 'ada', conversation: 'c1', call_source: 'mcp', outcome: 'ok' },
        { source: 'depot', tool: 'book', user: null, model: null, outcome: 'ok' },
      ]);
    });

    it('refuses a hidden tool as it does an unknown one, and logs both', async () => {
      const { connect, server, logged } = await open({ source: { allowed_tools: ['peek'] } });
      const client = await connect('/mcp/depot');
      const refusal = (name: string) =>
        client.call(name).catch(({ code, message, data }) => [code, message.replace(name, 'NAME'), data]);
      const hidden = await refusal('purge');
      expect(hidden).toEqual([-32602, expect.stringContaining('Unknown tool: NAME'), expect.anything()]);
      expect(await refusal('teleport')).toEqual(hidden);
      expect(server.calls).toEqual([]);
      await logged([
        { source: 'depot', tool: 'purge', decision: 'denied' },
        { source: null, tool: 'teleport', decision: 'denied' },
      ]);
    });

    it('holds a call, and runs it once when it is repeated after approval', async () => {
      const { connect, server, decide } = await open({ rules: HOLD_BOOK });
      const [client, elsewhere] = [await connect(), await connect('/mcp', {}, toolgate.gateways.at(-1))];
      const held = await client.call('depot__book', { seats: 2 });
      const id = held._meta['toolgate/approval_id'];
      expect([held.isError, textOf(held)]).toEqual([true, expect.stringContaining(`waiting for approval ${id}`)]);
      expect((await client.call('depot__book', { seats: 2 }))._meta['toolgate/approval_id']).toBe(id);
      expect((await decide(true)).id).toBe(id);

      expect((await client.call('depot__book', { seats: 3 }))._meta['toolgate/call'].decision).toBe('pending');
      expect(server.calls).toEqual([]);
      const repeats = await Promise.all([client, elsewhere].map((each) => each.call('depot__book', { seats: 2 })));
      expect(repeats.map(textOf)).toContain('book ok');
      expect((await client.call('depot__book', { seats: 2 }))._meta['toolgate/approval_id']).not.toBe(id);
      expect(server.calls).toMatchObject([{ args: { seats: 2 } }]);
    });

    it('waits for an approver when asked to', async () => {
      const { connect, server, decide } = await open({ rules: HOLD_BOOK });
      const client = await connect('/mcp', { 'x-toolgate-wait': '50' });
      const [approved] = await Promise.all([client.call('depot__book', { seats: 1 }), decide(true)]);
      const [rejected] = await Promise.all([client.call('depot__book', { seats: 9 }), decide(false, 'Too many')]);
      expect([textOf(approved), textOf(rejected)]).toEqual(['book ok', expect.stringContaining('Too many')]);
      expect(server.calls).toHaveLength(1);
    });

    it('passes progress on, without credentials', async () => {
      const seen = gate();
      const run = async (_args: object, call: any) => {
        call.progress({ progress: 1, total: 2, message: 'using CANARY-1234' });
        await seen.passed;
      };
      const source = { headers: { 'x-token': 'CANARY-1234' } };
      const { connect } = await open({ server: { tools: [{ name: 'slow', run }] }, source });
      const notices: any[] = [];
      const onprogress = (notice: object) => notices.push(notice) && seen.open();
      expect(textOf(await (await connect()).call('depot__slow', {}, { onprogress }))).toBe('slow ok');
      expect(notices).toEqual([{ progress: 1, total: 2, message: expect.stringMatching(/^using (?!CANARY)/) }]);
    });

    it('passes a cancellation on, and logs that the outcome is unknown', async () => {
      const { connect, server, logged } = await open({
        server: { tools: [{ name: 'slow', run: (_args, call) => call.untilCancelled }] },
      });
      const controller = new AbortController();
      const call = (await connect()).call('depot__slow', {}, { signal: controller.signal }).catch(() => 'cancelled');
      await eventually(() => expect(server.calls).toHaveLength(1));
      controller.abort();
      expect(await call).toBe('cancelled');
      await server.calls[0]!.untilCancelled;
      await logged([{ tool: 'slow', outcome: 'unknown' }]);
    });

    it('accepts the list and the results of a server that bends the schema', async () => {
      const tools = [
        {
          name: 'odd',
          title: 7,
          inputSchema: { properties: { anything: true } },
          outputSchema: { type: 'object', properties: { card: { type: 'string', pattern: '^\\d+$' } } },
          annotations: { readOnlyHint: 'yes', destructiveHint: false },
          run: () => ({
            content: [{ type: 'text', text: 'card 4242424242424242', annotations: { priority: 9 } }],
            structuredContent: { card: '4242424242424242' },
          }),
        },
        { name: 'plain', run: () => ({ content: [], structuredContent: [1, 2] }) },
      ];
      const client = await (await open({ server: { tools }, source: { redact: ['\\d{16}'] } })).connect('/mcp/depot');
      expect((await client.list()).tools[0]).toEqual({
        name: 'odd',
        description: '',
        inputSchema: { type: 'object', properties: { anything: {} } },
        annotations: { destructiveHint: false },
      });
      expect(JSON.stringify(await client.call('odd'))).toMatch(/^(?!.*4242).*card/);
      const { structuredContent } = await client.call('plain');
      expect(structuredContent).toEqual(generation.includes('2026') ? [1, 2] : { result: [1, 2] });
    });

    it('works with the reference server', async () => {
      const { url } = stopping(await startEverything('streamable-http'));
      const client = await (await open({ sources: { all: { url } } })).connect('/mcp/all');
      expect(await client.names()).toContain('echo');
      expect(textOf(await client.call('echo', { message: 'é🙂' }))).toContain('é🙂');
      expect((await client.call('get-tiny-image')).content).toContainEqual(expect.objectContaining({ type: 'image' }));
    });
  });
});
