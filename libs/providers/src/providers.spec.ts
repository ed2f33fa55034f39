import { callsOf, textOf, type Turn } from '@toolgate/conversation';
import { parseJson, stringifyJson } from '@toolgate/exact-json';
import { withCalls } from '.';
import { answered, connect, countTool, KINDS, question } from './providers.fixture';

const call = { name: 'depot__count', arguments: { row: 1 } };
const PNG = Buffer.from('not really a picture').toString('base64');
const image = { type: 'file', mediaType: 'image/png', source: { base64: PNG } } as const;

describe.each(KINDS.flatMap((kind) => [false, true].map((stream) => ({ kind, stream }))))(
  '$kind, stream $stream',
  (mode) => {
    it('runs a tool turn, and gives reasoning and signatures back unchanged', async () => {
      const usage = { input: 20, output: 7, cached: 4 };
      const first = {
        reasoning: 'Two rows to check.',
        text: 'Let me look.',
        calls: [call, { ...call, arguments: { row: 2 } }],
        usage,
      };
      const { ask, mock, deltas } = await connect([first, { text: 'Six are left.' }], mode);
      let accepted = 0;

      const round = await ask(question, undefined, {
        onAccepted: () => accepted++,
        headers: { traceparent: '00-1-2-01' },
      });
      expect(round).toMatchObject({
        finish: 'tool-calls',
        usage: { inputTokens: 20, outputTokens: 7, cacheReadTokens: 4 },
      });
      expect(callsOf(round.turn).map((each) => each.arguments)).toEqual(['{"row":1}', '{"row":2}']);
      expect([accepted, mock.requests[0]?.headers.traceparent]).toEqual([1, '00-1-2-01']);
      const said = (type: string) =>
        deltas.map((delta) => ('text' in delta && delta.type === type ? delta.text : '')).join('');
      expect([said('reasoning'), said('text')]).toEqual(mode.stream ? [first.reasoning, first.text] : ['', '']);

      const journalled = parseJson(stringifyJson(round.turn)) as unknown as Turn;
      const last = await ask(answered(journalled));
      expect([last.finish, textOf(last.turn.parts)]).toEqual(['stop', 'Six are left.']);
      expect(mock.requests[1]?.results).toEqual(['3 left', '3 left']);

      const forgetful: Turn = { role: 'assistant', parts: callsOf(round.turn).map(({ options, ...rest }) => rest) };
      await expect(ask(answered(forgetful))).rejects.toThrow(/signature is missing/);
    });

    it('keeps large integers exact in arguments, history and schemas', async () => {
      const text = '{"row":9007199254740995,"note":"9007199254740997"}';
      const parameters = { type: 'object', properties: { row: { type: 'integer', maximum: 9223372036854775807n } } };
      const { ask, mock } = await connect([{ calls: [{ ...call, arguments: text }] }, { text: 'ok' }], {
        ...mode,
        tools: [{ ...countTool, parameters }],
      });
      const { turn } = await ask();
      expect(callsOf(turn)[0]?.arguments).toBe(text);
      await ask(answered(turn));
      expect(mock.requests[1]?.text.replaceAll('\\', '')).toContain(text);
      expect(mock.requests[1]?.text).toContain('"maximum":9223372036854775807');
    });

    it('keeps the history valid after broken or empty arguments', async () => {
      const { ask, mock } = await connect([{ text: 'ok' }], mode);
      const parts = ['{"note":"hal', '', '[1]'].map(
        (text, index) => ({ type: 'tool-call', id: `c${index}`, name: call.name, arguments: text }) as const,
      );
      await ask(answered({ role: 'assistant', parts }, { isError: true }));
      expect(mock.requests[0]?.text).not.toContain('hal');
      expect(mock.requests[0]?.text).toMatch(/"is_error":true|Error: 3 left/);
    });

    it('decides from the calls when the provider says stop, but not after length', async () => {
      const { ask } = await connect(({ index }) => ({ calls: [call], finish: index ? 'length' : 'stop' }), mode);
      expect([(await ask()).finish, (await ask()).finish]).toEqual(['tool-calls', 'length']);
    });

    it('gives calls with one id an id each', async () => {
      const { ask } = await connect(
        [{ calls: [1, 2].map((row) => ({ ...call, id: 'same', arguments: { row } })) }, {}],
        mode,
      );
      const { turn } = await ask();
      expect(new Set(callsOf(turn).map(({ id }) => id)).size).toBe(2);
      expect((await ask(answered(turn))).finish).toBe('stop');
    });

    it('accepts a turn whose calls were dropped or given new ids', async () => {
      const { ask, mock } = await connect([{ calls: [call, { ...call, id: 'keep' }] }, {}], mode);
      const { turn } = await ask();
      await ask(answered(withCalls(turn, ({ id }) => (id === 'keep' ? 'minted' : null))));
      expect(mock.requests[1]?.results).toHaveLength(1);
      expect(mock.requests[1]?.text).toContain('minted');
      await ask([...question, withCalls(turn, () => null), ...question]);
    });

    it("shows a tool's image as an image, or else as a note", async () => {
      const script = [{ calls: [call, call] }, {}];
      const seeing = await connect(script, mode);
      const audio = { ...image, mediaType: 'audio/wav' };
      await seeing.ask(answered((await seeing.ask()).turn, { content: [image, audio] }));
      expect(seeing.mock.requests[1]?.text.split(PNG)).toHaveLength(3);
      expect(seeing.mock.requests[1]?.results.join()).not.toContain(PNG);
      expect(seeing.mock.requests[1]?.results[0]).toContain('audio/wav, 20 bytes');

      const blind = await connect(script, { ...mode, options: { images: false } });
      await blind.ask(answered((await blind.ask()).turn, { content: [image] }));
      expect(blind.mock.requests[1]?.text).not.toContain(PNG);
      expect(blind.mock.requests[1]?.results[0]).toContain('image/png, 20 bytes');
    });

    it('keeps the tools when the choice is none, and sends no choice without tools', async () => {
      const some = await connect([{}], mode);
      await some.ask(question, { mode: 'none' });
      expect(some.mock.requests[0]?.tools).toEqual([call.name]);
      expect(some.mock.requests[0]?.text).toMatch(/"none"/i);

      const none = await connect([{}], {
        ...mode,
        tools: [],
        fields: { parallel_tool_calls: true },
        settings: { parallelToolCalls: true },
      });
      await none.ask(question, { mode: 'auto' });
      expect(none.mock.requests[0]?.text).not.toMatch(/tool/i);
    });

    it('keeps MCP tools non-strict, so optional fields stay optional', async () => {
      const { ask, mock } = await connect([{}], { ...mode, tools: [{ ...countTool, strict: true }] });
      await ask(question, { mode: 'required', names: [call.name] });
      expect(mock.requests[0]?.text).toContain('"required":["row"]');
      expect(mock.requests[0]?.text).not.toContain('"strict":true');
    });

    it('leaves out only the tool whose schema is unusable, and says why', async () => {
      const union = { anyOf: [{ type: 'object' }, { type: 'object' }] };
      const tools = Object.entries({ union, list: { type: 'array' }, bare: { type: 'object' } }).map(
        ([name, parameters]) => ({ name, parameters, source: 'kb' }),
      );
      const { ask, mock, open } = await connect([{}], { ...mode, tools: [countTool, ...tools] });
      await ask();
      expect(mock.requests[0]?.tools).toEqual([call.name, 'union', 'bare']);
      expect(open().warnings).toEqual([
        expect.stringMatching(/'union' of 'kb'.*union/),
        expect.stringMatching(/'list' of 'kb' is left out/),
      ]);
    });
  },
);
