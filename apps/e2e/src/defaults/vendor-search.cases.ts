import type { Toolgate } from '../harness';
import { calling, thenEcho } from '../harness/scene';
import * as messages from '../messages/messages.fixture';
import * as responses from '../responses/responses.fixture';
import { findAndCall, FOUND, SEARCH, searching, TOOLS } from './tool-search.fixture';

const server = { tools: TOOLS };
const DONE = [{ text: 'Done.' }];
const MORE = { role: 'user', content: 'More.' };
const NO_ARGUMENTS = { type: 'object', properties: {} };

export default (toolgate: Toolgate) => {
  describe("OpenAI's tool_search", () => {
    const { FREE_DEPOT, QUESTION, openResponses, typesOf } = responses;
    const fn = (name: string, description: string) => ({
      type: 'function',
      name,
      description,
      parameters: NO_ARGUMENTS,
      defer_loading: true,
    });
    const invoices = fn('invoices', 'Lists unpaid bills.');
    const members = [{ ...fn('open', 'Opens an account.'), defer_loading: false }, invoices, fn('close', 'Ends one.')];
    const crm = { type: 'namespace', name: 'crm', description: 'Customers.', tools: members };
    const tools = [
      { type: 'tool_search' },
      { ...FREE_DEPOT, defer_loading: true },
      crm,
      fn('weather', 'Tells of rain.'),
    ];

    it.each([
      ['openai', true],
      ['openai-responses', false],
    ] as const)('finds an MCP tool over %s, and reads each form of its history', async (kind, stream) => {
      const { ask, model } = await openResponses(toolgate, { kind, server, script: findAndCall('reserve') });
      const first = await ask({ tools, stream });
      const hosted = { execution: 'server', call_id: null, status: 'completed' };
      const book = { type: 'function', name: 'book', description: TOOLS[0]!.description };
      expect(first.output).toMatchObject([
        { type: 'mcp_list_tools', tools: [] },
        { type: 'tool_search_call', ...hosted, arguments: { query: 'reserve' } },
        { type: 'tool_search_output', ...hosted, tools: [{ type: 'namespace', name: 'mcp_depot', tools: [book] }] },
        { type: 'mcp_call', server_label: 'depot', name: 'book', output: 'book ok' },
        { type: 'message' },
      ]);
      expect(model.requests[0]!.tools).toHaveLength(2);
      expect(model.requests[0]!.text).not.toMatch(/"tool_search"|unpaid|rain|Reserves/);

      model.setScript(DONE);
      for (const next of [
        { previous_response_id: first.id, input: [MORE] },
        { input: [QUESTION, ...first.output, MORE] },
        { input: [QUESTION, ...first.output.map(({ id }: any) => ({ type: 'item_reference', id })), MORE] },
        { input: [QUESTION, ...first.output.filter(({ type }: any) => !type.startsWith('mcp_')), MORE] },
      ]) {
        await ask({ tools, ...next });
        const { tools: offered, results } = model.requests.at(-1)!;
        expect([offered.slice(1), results]).toEqual([
          [SEARCH, 'depot__book'],
          [`${FOUND}\ndepot__book`, 'book ok'],
        ]);
      }
    });

    it("finds the app's own functions, with no MCP server, and hands their calls back", async () => {
      const own = tools.filter(({ type }) => type !== 'mcp');
      const { ask, model } = await openResponses(toolgate, { kind: 'anthropic', script: findAndCall('unpaid bill') });
      const first = await ask({ tools: own });
      expect(first.output).toMatchObject([
        { type: 'tool_search_call' },
        { type: 'tool_search_output', tools: [{ ...crm, tools: [invoices] }] },
        { type: 'function_call', namespace: 'crm', name: 'invoices' },
      ]);
      const output = { type: 'function_call_output', call_id: first.output[2].call_id, output: 'None.' };
      const second = await ask({ tools: own, input: [QUESTION, ...first.output, output] });
      expect(second.output_text).toBe(`${FOUND}\ncrm__invoices | None.`);
      expect(model.requests.at(-1)!.tools).toEqual(['crm__open', SEARCH, 'crm__invoices']);
    });

    it('gives a provider of this dialect a found function in its namespace', async () => {
      const script = thenEcho(searching('unpaid bill'));
      const { ask, model } = await openResponses(toolgate, { kind: 'openai-responses', script });
      await ask({ tools, tool_choice: { type: 'tool_search' } });
      const [first, second] = model.requests.map(({ body }): any => body);
      expect(first.tool_choice).toEqual({ type: 'function', name: SEARCH });
      const { defer_loading, ...found } = invoices;
      expect(second.tools).toEqual([{ ...crm, tools: [members[0], found] }, expect.objectContaining({ name: SEARCH })]);
    });

    it("asks for the app's approval of a found tool, and replays under the server's names", async () => {
      const { ask } = await openResponses(toolgate, { server, script: findAndCall('freight') });
      const asking = [tools[0], { ...tools[1], require_approval: 'always' }];
      const question = { tools: asking, headers: { 'idempotency-key': 'one' } };
      const first = await ask(question);
      expect(first.output.at(-1)).toMatchObject({ type: 'mcp_approval_request', name: 'rates.list' });
      expect((await ask(question)).output).toEqual(first.output);
      const second = await ask({
        tools: asking,
        previous_response_id: first.id,
        input: [responses.answer(first.output.at(-1))],
      });
      expect(typesOf(second)).toEqual(['mcp_list_tools', 'mcp_call', 'message']);
      expect(second.output[1]).toMatchObject({ name: 'rates.list', output: 'rates.list ok' });
    });
  });

  describe("Anthropic's search tools", () => {
    const { TOOLSET, followUp, openMessages, typesOf } = messages;
    const search = (kind: string) => ({ type: `tool_search_tool_${kind}_20251119`, name: `tool_search_tool_${kind}` });
    const weather = { name: 'weather', description: 'Tells of rain.', input_schema: NO_ARGUMENTS, defer_loading: true };
    const toolset = {
      ...TOOLSET,
      default_config: { defer_loading: true },
      configs: { peek: { defer_loading: false } },
    };

    it.each([
      ['bm25', { query: 'reserve' }, 'anthropic', false],
      ['regex', { pattern: '^b.{2}K$' }, 'google', true],
    ] as const)('find an MCP tool by %s, and read each form of their history', async (mode, input, kind, stream) => {
      const script = findAndCall(Object.values(input)[0]);
      const { send, model } = await openMessages(toolgate, { kind, server, script });
      const tools = [search(mode), weather, toolset];
      const first = await send({ tools, stream });
      const tool_references = [{ type: 'tool_reference', tool_name: 'depot__book' }];
      expect(first.content.filter(({ type }: any) => type !== 'thinking')).toMatchObject([
        { type: 'server_tool_use', name: `tool_search_tool_${mode}`, input },
        { type: 'tool_search_tool_result', content: { type: 'tool_search_tool_search_result', tool_references } },
        { type: 'mcp_tool_use', server_name: 'depot', name: 'book' },
        { type: 'mcp_tool_result' },
        { type: 'text' },
      ]);
      expect([model.requests[0]!.tools, first.toolgate.warnings]).toEqual([['depot__peek', SEARCH], []]);

      model.setScript(DONE);
      for (const content of [first.content, first.content.filter(({ type }: any) => !type.startsWith('mcp_'))]) {
        await send({ tools, messages: followUp({ content }, 'More.') });
        expect(model.requests.at(-1)).toMatchObject({
          tools: ['depot__peek', SEARCH, 'depot__book'],
          results: [`${FOUND}\ndepot__book`, 'book ok'],
        });
      }
    });

    it("find the app's own tools, and report a bad pattern", async () => {
      const script = thenEcho(searching('(?<=x'), searching('ra[i]n'), calling('weather'));
      const { send, model, client } = await openMessages(toolgate, { script });
      const question = { tools: [search('regex'), weather], mcp_servers: undefined };
      const first = await send(question);
      expect(typesOf(first).slice(2)).toEqual(['server_tool_use', 'tool_search_tool_result', 'tool_use']);
      expect(first.content[1].content).toMatchObject({ error_code: 'invalid_tool_input' });
      const history = followUp(first, [{ type: 'tool_result', tool_use_id: first.content[4].id, content: 'Wet.' }]);
      await send({ ...question, messages: history });
      expect(model.requests.at(-1)).toMatchObject({
        tools: [SEARCH, 'weather'],
        results: [expect.stringContaining('RE2'), `${FOUND}\nweather`, 'Wet.'],
      });

      const count = async (description: string) => {
        const body: any = { model: 'scripted', messages: [MORE], tools: [search('bm25'), { ...weather, description }] };
        return (await client.messages.countTokens(body)).input_tokens;
      };
      expect(await count('Rain. '.repeat(500))).toBe(await count('Rain.'));
    });
  });
};
