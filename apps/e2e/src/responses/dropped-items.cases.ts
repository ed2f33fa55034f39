import type { ModelScript } from '@toolgate/testing';
import type { Toolgate } from '../harness';
import { calling, DEPOT, thenEcho } from '../harness/scene';
import { answer, FREE_DEPOT, itemsOf, KINDS, openResponses, QUESTION } from './responses.fixture';

const LOCAL = { type: 'function', name: 'local', strict: false, parameters: { type: 'object', properties: {} } };
const ASK_FOR_BOOK = { ...DEPOT, require_approval: { always: { tool_names: ['book'] } } };

const withoutMcp = (output: any[]) => output.filter(({ type }) => !type.startsWith('mcp_'));
/** What each client keeps of a response's output when nothing is stored. */
const CLIENTS: Record<string, (output: any[]) => object[]> = {
  'no output of an MCP call': (output) =>
    output.map((item) => (item.type === 'mcp_call' ? { ...item, output: undefined } : item)),
  'no MCP item': withoutMcp,
  'no MCP item and no id but of reasoning': (output) =>
    withoutMcp(output).map(({ id, ...item }) => (item.type === 'reasoning' ? { id, ...item } : item)),
  'no MCP item and no id': (output) => withoutMcp(output).map(({ id, ...item }) => item),
};

export default function (toolgate: Toolgate): void {
  describe.each(Object.entries(CLIENTS))('a client that keeps %s', (_client, keep) => {
    it.each(KINDS)('loses no result to a function, an approval or a later turn, over kind %s', async (kind) => {
      const step = (...names: string[]) => ({ reasoning: 'Hm', text: 'So.', calls: names.map((name) => ({ name })) });
      const steps = [
        step('depot__peek'),
        step('depot__purge', 'local'),
        step('depot__peek'),
        step('local', 'depot__book'),
      ];
      const all = [...steps, step('depot__purge')];
      const script: ModelScript = ({ index, results }) => all[index] ?? { text: results.join(' | ') };
      const { ask, server } = await openResponses(toolgate, { kind, script });
      const input: object[] = [];
      async function goOn(...items: object[]) {
        input.push(...items);
        const response = await ask({ store: false, tools: [ASK_FOR_BOOK, LOCAL], input });
        input.push(...keep(response.output));
        expect(response.toolgate.warnings).toEqual([]);
        return response;
      }
      const outputFor = (response: any) => {
        const [{ call_id }] = itemsOf(response, 'function_call');
        return { type: 'function_call_output', call_id, output: 'local ok' };
      };

      const second = await goOn(outputFor(await goOn(QUESTION)));
      const third = await goOn(outputFor(second), answer(itemsOf(second, 'mcp_approval_request')[0]));
      const results = 'peek ok | purge ok | local ok | peek ok | local ok | book ok | purge ok';
      expect(third.output_text).toBe(`So.${results}`);
      expect((await goOn(QUESTION)).output_text).toBe(results);
      expect(server.calls.map(({ name }) => name)).toEqual(['peek', 'purge', 'peek', 'book', 'purge']);
    });

    const PEEK = { reasoning: 'Hm', text: 'So.', ...calling('depot__peek') };

    it.each(KINDS)('loses no result behind a structured answer, over kind %s', async (kind) => {
      const { ask, model } = await openResponses(toolgate, {
        kind,
        script: ({ index }) => (index ? { text: '{}' } : PEEK),
      });
      const question = {
        store: false,
        text: { format: { type: 'json_schema', name: 'a', schema: { type: 'object' } } },
      };
      await ask({ ...question, input: [QUESTION, ...keep((await ask(question)).output), QUESTION] });
      expect(model.requests.at(-1)!.results).toEqual(['peek ok']);
    });

    it.each(KINDS)('has a held call made as the chat goes on, over kind %s', async (kind) => {
      const steps = [PEEK, { ...PEEK, ...calling('depot__book') }];
      const script: ModelScript = ({ index, results }) => steps[index] ?? { text: results.join(' | ') };
      const rules = [{ name: 'hold', tools: ['depot/book'], effect: 'approve' }];
      const { ask, decide } = await openResponses(toolgate, { kind, script, rules });
      const input = [QUESTION, ...keep((await ask({ store: false })).output), QUESTION];
      await decide(true);
      expect((await ask({ store: false, input })).output_text).toBe('peek ok | book ok');
    });
  });

  it('finds the run by a message’s id where the history could be that of several', async () => {
    let count = 0;
    const server = { tools: [{ name: 'peek', run: () => `peek ${++count}` }] };
    const script: ModelScript = ({ index, results }) =>
      index > 3 ? { text: results.join() } : results.length > 0 ? { text: 'Done.' } : calling('depot__peek');
    const { ask } = await openResponses(toolgate, { script, server });
    const both = [await ask({ store: false }), await ask({ store: false })];
    for (const [at, { output }] of both.entries()) {
      const next = await ask({
        store: false,
        instructions: 'New.',
        input: [QUESTION, ...withoutMcp(output), QUESTION],
      });
      expect(next.output_text).toBe(`peek ${at + 1}`);
    }
  });

  it('gives another user neither an output nor an approval for its id', async () => {
    const script: ModelScript = ({ index, results }) =>
      [calling('depot__peek'), calling('depot__book')][index] ?? { text: results.join() };
    const { ask, refusal, server } = await openResponses(toolgate, { script });
    const first = await ask({ user: 'ada', tools: [ASK_FOR_BOOK] });
    const asBob = { user: 'bob', tools: [ASK_FOR_BOOK] };
    const call = { ...itemsOf(first, 'mcp_call')[0], output: undefined };
    expect((await ask({ ...asBob, input: [QUESTION, call] })).output_text).toMatch(/no longer available/);
    const input = [QUESTION, answer(itemsOf(first, 'mcp_approval_request')[0])];
    expect(await refusal({ ...asBob, input })).toMatchObject({ status: 400, param: 'input' });
    expect(server.calls).toHaveLength(1);
  });

  it('leaves out of a tool list what OpenAI leaves out', async () => {
    const { ask } = await openResponses(toolgate, { server: { tools: [{ name: 'peek' }] } });
    expect(JSON.stringify((await ask()).output[0])).not.toContain('null');
  });

  it('brings back the signature of Gemini’s compatible API after an approval', async () => {
    const extra_content = { google: { thought_signature: 'signed' } };
    const tool_calls = [
      { id: 'c', type: 'function', function: { name: 'depot__book', arguments: '{}' }, extra_content },
    ];
    const completion = { choices: [{ message: { role: 'assistant', tool_calls }, finish_reason: 'tool_calls' }] };
    const script = thenEcho({ raw: [JSON.stringify(completion)], headers: { 'content-type': 'application/json' } });
    const { ask, model } = await openResponses(toolgate, { script });
    const first = await ask({ tools: [DEPOT] });
    const input = [answer(itemsOf(first, 'mcp_approval_request')[0])];
    await ask({ tools: [DEPOT], previous_response_id: first.id, input });
    expect((model.requests[1]!.body as any).messages[1].tool_calls).toEqual(tool_calls);
  });

  it('follows references into responses whose inputs together pass the limit on size', async () => {
    const { ask } = await openResponses(toolgate, { script: ({ index }) => ({ text: `a${index}` }) });
    const input: object[] = [{ role: 'user', content: 'x'.repeat(100_000) }];
    for (let turn = 0; turn < 4; turn++) {
      const { id, output_text } = await ask({ tools: [FREE_DEPOT], input }).then((response) => ({
        ...response,
        id: response.output.at(-1).id,
      }));
      expect(output_text).toBe(`a${turn}`);
      input.push({ type: 'item_reference', id }, QUESTION);
    }
  });
}
