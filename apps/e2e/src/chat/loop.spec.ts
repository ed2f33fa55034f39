import { eventually, startEverything, startMcpServer } from '@toolgate/testing';
import { describeInBothModes } from '../harness';
import { calling, DEPOT, gate, openScene, stopping, thenEcho } from '../harness/scene';

const LIMITS = { TOOLGATE_MAX_ROUNDS: '4', TOOLGATE_MAX_CALLS_PER_ROUND: '3', TOOLGATE_MAX_ARGUMENT_BYTES: '2000' };

describeInBothModes(
  'the loop',
  (toolgate) =>
    describe.each([false, true])('with stream %s', (stream) => {
      it('uses server-everything over both transports at once, for three rounds', async () => {
        const [http, sse] = (await Promise.all([startEverything('streamable-http'), startEverything('sse')])).map(
          stopping,
        );
        const echo = (label: string, message: string) => ({ name: `${label}__echo`, arguments: { message } });
        const { ask, logged } = await openScene(toolgate, {
          script: thenEcho(
            { calls: [echo('new', 'one'), echo('old', 'two')] },
            calling('old__get-sum', { a: 2, b: 3 }),
            calling('new__get-sum', { a: 5, b: 6 }),
          ),
        });
        const reply = await ask({
          stream,
          tools: [
            { type: 'mcp', server_label: 'new', server_url: http!.url },
            { type: 'mcp', server_label: 'old', server_url: sse!.url },
          ],
        });
        expect(reply.text).toMatch(/Echo: one.*Echo: two.*is 5.*is 11/s);
        expect(reply).toMatchObject({ finish_reason: 'stop', usage: { prompt_tokens: 40, completion_tokens: 8 } });
        expect(reply.toolgate).toMatchObject({ status: 'completed', approvals: [] });
        await logged(
          Array(4).fill({ inline: true, decision: 'allowed', outcome: 'ok', run_id: reply.toolgate.run_id }),
        );
      });

      it('sends context and headers with the call, and logs the same', async () => {
        const { ask, server, model, logged, tenant } = await openScene(toolgate, {
          source: { headers: { 'X-Stored': 'stored-value' } },
          settings: { record_prompts: true },
          script: thenEcho(calling('depot__peek', '{"row": 9007199254740995}')),
        });
        const reply = await ask({
          stream,
          user: 'ada',
          metadata: { ticket: '7' },
          headers: { 'x-toolgate-conversation': 'c1', 'x-toolgate-call-source': 'web-chat' },
          tools: [
            { ...DEPOT, server_description: 'The depot.', headers: { 'x-stored': 'mine', 'x-own': 'own-value' } },
          ],
        });
        const [call] = server.calls;
        expect(call!.argumentsText).toBe('{"row": 9007199254740995}');
        for (const { headers } of server.requests) {
          expect(headers).toMatchObject({ 'x-stored': 'stored-value', 'x-own': 'own-value' });
          expect(JSON.stringify(headers)).not.toContain(tenant.key);
        }
        expect(model.requests[0]!.body.tools).toContainEqual({
          type: 'function',
          function: expect.objectContaining({ name: 'depot__peek', description: 'The depot.\n\nDoes peek.' }),
        });
        const context = { user: 'ada', call_source: 'web-chat', conversation: 'c1', metadata: { ticket: '7' } };
        const [record] = await logged([{ ...context, key: 'app', tool: 'peek', prompt: 'Go on.', outcome: 'ok' }]);
        const meta = { ...context, call_id: record.id, nonce: record.nonce };
        expect(call!.meta).toEqual({
          progressToken: expect.any(Number),
          ...Object.fromEntries(Object.entries(meta).map(([k, v]) => [`toolgate/${k}`, v])),
        });
        expect(reply.toolgate.calls).toEqual([
          { id: record.id, source: 'depot', tool: 'peek', decision: 'allowed', outcome: 'ok' },
        ]);
      });

      it("runs a round's calls in parallel, on one session that it then ends", async () => {
        const both = gate();
        const run = () => (server.calls.length === 2 && both.open(), both.passed);
        const { ask, server } = await openScene(toolgate, {
          server: { sessions: true, tools: [{ name: 'meet', run }] },
          script: thenEcho({ calls: [{ name: 'depot__meet' }, { name: 'depot__meet' }] }, calling('depot__meet')),
        });
        await ask({ stream });
        expect(server.calls).toHaveLength(3);
        expect(new Set(server.calls.map(({ session }) => session)).size).toBe(1);
        await eventually(() => expect(server.openSessions).toBe(0));
      });

      it('asks once more without tool use at the round limit, and runs no call of that round', async () => {
        const { ask, server, model } = await openScene(toolgate, {
          script: ({ body }) => ({
            ...calling('depot__peek'),
            text: body.tool_choice === 'none' ? 'Enough.' : undefined,
          }),
        });
        const reply = await ask({ stream });
        expect(reply).toMatchObject({ text: 'Enough.', finish_reason: 'stop', toolgate: { status: 'round_limit' } });
        expect(reply.message.tool_calls).toBeUndefined();
        expect(server.calls).toHaveLength(4);
        expect(model.requests[4]!.body.tools).toEqual(model.requests[0]!.body.tools);
      });

      it.each(['required', { type: 'function', function: { name: 'depot__peek' } }])(
        'relaxes the forced choice %j after one round',
        async (tool_choice) => {
          const { ask, model } = await openScene(toolgate);
          await ask({ stream, tool_choice });
          expect(model.requests.map(({ body }) => body.tool_choice)).toEqual([tool_choice, 'auto']);
        },
      );

      it('tells the model of each call that cannot run, logs it, and goes on', async () => {
        const inputSchema = { type: 'object', properties: { count: { type: 'integer' } }, required: ['count'] };
        const { ask, server, logged } = await openScene(toolgate, {
          server: { tools: [{ name: 'book', inputSchema }] },
          script: thenEcho(
            calling('depot__teleport'),
            calling('depot__book', '{"count": 1, "note":"hal'),
            calling('depot__book', '{"count":1,"count":2}'),
            {
              calls: [
                { name: 'depot__book', arguments: { count: 'two' } },
                { name: 'depot__book', arguments: { count: 1, note: 'x'.repeat(2000) } },
                { name: 'depot__book', arguments: '[1]' },
                { name: 'depot__book', arguments: { count: 1 } },
              ],
            },
          ),
        });
        const { text } = await ask({ stream });
        expect(text).toMatch(
          /no such tool.*not valid JSON.*repeats a key.*count.*integer.*larger than.*object.*at most 3/s,
        );
        expect(server.calls).toEqual([]);
        await logged(Array(7).fill({ decision: 'denied', outcome: 'not_run', nonce: null }));
      });

      it('tells failures apart, and never resends a call that may have run', async () => {
        const { ask, server, logged } = await openScene(toolgate, {
          server: {
            tools: [
              { name: 'locked', run: () => ({ isError: true, content: [{ type: 'text', text: 'shelf locked' }] }) },
              { name: 'broken', run: () => Promise.reject(new Error('no such shelf')) },
              { name: 'lost', run: (_, call) => call.drop() },
            ],
          },
          script: thenEcho(calling('depot__locked'), calling('depot__broken'), calling('depot__lost')),
        });
        expect((await ask({ stream })).text).toMatch(/shelf locked.*no such shelf.*may have run/s);
        expect(server.calls.map(({ name }) => name)).toEqual(['locked', 'broken', 'lost']);
        await logged([{ outcome: 'tool_error' }, { outcome: 'failed' }, { outcome: 'unknown' }]);
      });

      it('resends a tool that the operator marked safe, under the same id and a new nonce', async () => {
        const { ask, server, logged } = await openScene(toolgate, {
          source: { retry_safe_tools: ['peek'] },
          server: { tools: [{ name: 'peek', run: (_, call) => (server.calls.length === 1 ? call.drop() : 'second') }] },
        });
        expect((await ask({ stream })).text).toBe('second');
        const [first, second] = server.calls.map(({ meta }) => meta);
        expect(second!['toolgate/call_id']).toBe(first!['toolgate/call_id']);
        expect(second!['toolgate/nonce']).not.toBe(first!['toolgate/nonce']);
        await logged([{ outcome: 'ok' }]);
      });

      it('runs nothing from a round that was cut off', async () => {
        const { ask, server } = await openScene(toolgate, {
          script: [{ ...calling('depot__book'), finish: 'length' }],
        });
        const reply = await ask({ stream });
        expect(reply.finish_reason).toBe('length');
        expect(reply.message.tool_calls).toBeUndefined();
        expect(server.calls).toEqual([]);
      });

      it('retries a failed model round without touching tools', async () => {
        const { ask, server } = await openScene(toolgate, {
          script: ({ index }) => [calling('depot__book'), { status: 503 }][index] ?? { text: 'Booked.' },
        });
        expect((await ask({ stream })).text).toBe('Booked.');
        expect(server.calls).toHaveLength(1);
      });

      it("keeps the client's SDK from repeating a request whose tool has run", async () => {
        const { tenant, server } = await openScene(toolgate, {
          script: [calling('depot__book'), { status: 503, error: 'Overloaded.', headers: { 'retry-after': '0' } }],
        });
        const { completions } = tenant.openai(toolgate.gateways[0], { maxRetries: 2 }).chat;
        const body: any = { model: 'scripted', messages: [{ role: 'user', content: 'Book.' }], tools: [DEPOT] };
        await expect(stream ? completions.stream(body).finalMessage() : completions.create(body)).rejects.toThrow(
          'Overloaded.',
        );
        expect(server.calls).toHaveLength(1);
      });

      it('lets the tool finish when the client leaves, starts nothing more, and logs the outcome', async () => {
        const [leaving, finish] = [new AbortController(), gate()];
        const { refusal, server, model, logged } = await openScene(toolgate, {
          server: { sessions: true, tools: [{ name: 'peek', run: () => (leaving.abort(), finish.passed) }] },
        });
        await refusal({ stream, signal: leaving.signal });
        await logged([{ outcome: 'unknown' }]);
        finish.open();
        await logged([{ outcome: 'ok', duration_ms: expect.any(Number) }]);
        await eventually(() => expect(server.openSessions).toBe(0));
        expect([model.requests.length, server.calls[0]!.cancelled]).toEqual([1, false]);
      });

      it('cancels the model when the client leaves', async () => {
        const leaving = new AbortController();
        const { refusal, model } = await openScene(toolgate, {
          script: () => (leaving.abort(), new Promise(() => {})),
        });
        await refusal({ stream, signal: leaving.signal });
        await eventually(() => expect(model.requests[0]!.aborted).toBe(true));
      });

      it('fails with the label of a server that cannot be listed, unless it is optional', async () => {
        const { ask, refusal } = await openScene(toolgate);
        const broken = stopping(await startMcpServer({ status: 500 }));
        const entry = { type: 'mcp', server_label: 'wiki', server_url: broken.url };
        expect(await refusal({ stream, tools: [DEPOT, entry] })).toMatchObject({
          status: 424,
          type: 'external_connector_error',
          message: expect.stringContaining("Error retrieving tool list from MCP server: 'wiki'. Reason: "),
        });
        const reply = await ask({ stream, tools: [DEPOT, { ...entry, optional: true }] });
        expect(reply).toMatchObject({ text: 'peek ok', toolgate: { warnings: [expect.stringContaining("'wiki'")] } });
      });

      it('gives a structured answer without the words of earlier rounds', async () => {
        const { ask } = await openScene(toolgate, {
          script: [{ ...calling('depot__peek'), text: 'Let me look. ' }, { text: ['{"left"', ':3}'] }],
        });
        expect((await ask({ stream, response_format: { type: 'json_object' } })).text).toBe('{"left":3}');
      });

      it.each(['anthropic', 'google', 'openai-responses'] as const)(
        'works over a provider of kind %s',
        async (kind) => {
          const { ask } = await openScene(toolgate, {
            kind,
            script: thenEcho({ ...calling('depot__peek'), reasoning: 'Hm.' }),
          });
          expect(await ask({ stream })).toMatchObject({
            text: expect.stringContaining('peek ok'),
            usage: { prompt_tokens: 20 },
          });
        },
      );
    }),
  LIMITS,
);
