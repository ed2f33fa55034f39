import type { Toolgate } from '../harness';
import { calling, thenEcho } from '../harness/scene';
import { message, startProvider } from './provider.fixture';
import { FREE_DEPOT, itemsOf, KINDS, openResponses, QUESTION, typesOf } from './responses.fixture';

const parameters = { type: 'object', properties: { query: { type: 'string' } } };
const named = (name: string) => ({ type: 'function', name, strict: false, parameters });
const EXEC = { type: 'custom', name: 'exec', format: { type: 'grammar', syntax: 'lark', definition: 'start: CODE' } };
const SEARCH = { type: 'tool_search', execution: 'client', description: 'Finds tools.', parameters };
const FOUND = {
  type: 'namespace',
  name: 'wiki',
  description: 'The wiki.',
  tools: [{ ...named('read'), defer_loading: true }],
};
const ADDED = {
  type: 'additional_tools',
  role: 'developer',
  tools: [
    { type: 'namespace', name: 'functions', description: '', tools: [EXEC] },
    { type: 'namespace', name: 'team', description: 'Sub-agents.', tools: [named('spawn')] },
  ],
};
const CODE = 'text("a\\n")\n';
const PATCH = { type: 'create_file', path: 'a.txt', diff: '+a' };
const EXIT = [{ stdout: 'shell ok', stderr: '', outcome: { type: 'exit', exit_code: 0 } }];

/** For each type of tool: the model's call, the item that the app gets, and the app's output. */
const EXCHANGES: [object, object, object][] = [
  [
    { name: 'exec', arguments: { input: CODE } },
    { type: 'custom_tool_call', name: 'exec', namespace: 'functions', input: CODE },
    { type: 'custom_tool_call_output', output: [{ type: 'input_text', text: 'exec ok' }] },
  ],
  [
    { name: 'team__spawn' },
    { type: 'function_call', name: 'spawn', namespace: 'team', arguments: '{}' },
    { type: 'function_call_output', output: 'spawn ok' },
  ],
  [
    { name: 'tool_search', arguments: { query: 'wiki' } },
    { type: 'tool_search_call', execution: 'client', arguments: { query: 'wiki' } },
    { type: 'tool_search_output', execution: 'client', tools: [FOUND] },
  ],
  [
    { name: 'local_shell', arguments: { command: ['ls'] } },
    { type: 'local_shell_call', action: { command: ['ls'] } },
    { type: 'local_shell_call_output', output: 'local ok' },
  ],
  [
    { name: 'shell', arguments: { commands: ['ls'] } },
    { type: 'shell_call', action: { commands: ['ls'] } },
    { type: 'shell_call_output', output: EXIT },
  ],
  [
    { name: 'apply_patch', arguments: PATCH },
    { type: 'apply_patch_call', operation: PATCH },
    { type: 'apply_patch_call_output', status: 'completed', output: 'patch ok' },
  ],
];

export default function (toolgate: Toolgate): void {
  describe.each(KINDS)('over a provider of kind %s', (kind) => {
    const isOwn = kind === 'openai-responses';

    it.each([false, true])('hands out a call of each type and reads its output, with stream %s', async (stream) => {
      const calls = [{ name: 'depot__peek' }, ...EXCHANGES.map(([call]) => call as any)];
      const script = thenEcho({ reasoning: 'Hm', calls }, calling('wiki__read'));
      const { ask, model, server } = await openResponses(toolgate, { kind, script });
      const builtIn = ['local_shell', 'shell', 'apply_patch', 'web_search'].map((type) => ({ type }));
      const request = { stream, store: false, tools: [FREE_DEPOT, SEARCH, ...builtIn] };
      const first = await ask({ ...request, input: [ADDED, QUESTION] });
      const items = first.output.slice(-EXCHANGES.length);
      expect(items).toMatchObject(EXCHANGES.map(([, item]) => ({ ...item, status: 'completed' })));
      expect(first.toolgate.warnings).toEqual(isOwn ? [] : [expect.stringContaining('web_search')]);
      expect(model.requests[0]!.text).toContain('start: CODE');
      expect(model.requests[0]!.text.includes('web_search')).toBe(isOwn);
      expect(model.requests[0]!.tools).not.toContain('wiki__read');

      const outputs = EXCHANGES.map(([, , output], at) => ({ ...output, call_id: items[at].call_id }));
      const second = await ask({ ...request, input: [ADDED, QUESTION, ...first.output, ...outputs] });
      expect(second.output.at(-1)).toMatchObject({ type: 'function_call', name: 'read', namespace: 'wiki' });
      expect(model.requests[1]!.tools).toContain('wiki__read');
      for (const text of ['peek ok', 'exec ok', 'spawn ok', 'local ok', 'shell ok', 'patch ok']) {
        expect(model.requests[1]!.text).toContain(text);
      }
      expect(server.calls).toHaveLength(1);
    });

    it('forces a custom tool', async () => {
      const { ask, model } = await openResponses(toolgate, { kind, script: [calling('exec', { input: 'a' })] });
      await ask({ tools: [FREE_DEPOT, EXEC], tool_choice: { type: 'custom', name: 'exec' } });
      const { tool_choice, toolConfig } = model.requests[0]!.body as any;
      expect(JSON.stringify(tool_choice ?? toolConfig)).toMatch(isOwn ? /"custom".*"exec"/ : /"exec"/);
    });
  });

  it('reads what a model meant for a custom tool, and hands out a malformed action as a function call', async () => {
    const calls = [
      { name: 'exec', arguments: { code: 'a' } },
      { name: 'exec', arguments: 'not JSON' },
      { name: 'shell', arguments: { commands: 'ls' } },
    ];
    const { ask } = await openResponses(toolgate, { script: [{ calls }] });
    expect((await ask({ tools: [EXEC, { type: 'shell' }] })).output).toMatchObject([
      { type: 'custom_tool_call', input: 'a' },
      { type: 'custom_tool_call', input: 'not JSON' },
      { type: 'function_call', name: 'shell' },
    ]);
  });

  it('gives another kind of provider what it can read of a history that OpenAI and Codex wrote', async () => {
    const { ask, model } = await openResponses(toolgate, { script: [{ text: 'Hi.' }] });
    const output = (text: string) => ({ type: 'custom_tool_call_output', call_id: 'c', output: text });
    const input = [
      ADDED,
      QUESTION,
      { type: 'web_search_call', id: 'ws_1', status: 'completed' },
      { type: 'custom_tool_call', call_id: 'c', name: 'exec', input: 'a' },
      ...['one', 'two'].map(output),
      { type: 'configuration_update', reasoning: { effort: 'high' } },
      { type: 'agent_message', content: [{ type: 'encrypted_content', encrypted_content: 'A task.' }] },
    ];
    const { toolgate: summary } = await ask({ input, reasoning: { effort: 'low' } });
    expect(summary.warnings).toEqual([expect.stringContaining('web_search_call')]);
    expect(model.requests[0]!.body).toMatchObject({
      reasoning_effort: 'high',
      messages: [
        QUESTION,
        { tool_calls: [{ function: { name: 'exec', arguments: '{"input":"a"}' } }] },
        { role: 'tool', content: 'one\ntwo' },
        { role: 'user', content: 'A task.' },
      ],
    });
  });

  it.each([[[]], [[FREE_DEPOT]]])(
    'adapts to a Responses server that knows only functions, beside %j',
    async (sources) => {
      const provider = await startProvider('openai-responses', ({ body }) => {
        const at = (body.tools ?? []).findIndex(({ type }: any) => type !== 'function');
        if (at >= 0) return { error: { status: 400, message: 'Only functions here.', param: `tools.${at}.type` } };
        if (body.input.some(({ tools }: any) => tools)) {
          return { error: { status: 400, message: "Unsupported input item type: 'additional_tools'" } };
        }
        const call = { id: 'fc_1', type: 'function_call', call_id: 'c', name: 'exec', arguments: '{"input":"a"}' };
        return { created_at: 1, model: 'm', output: [call] };
      });
      const { ask } = await openResponses(toolgate, provider);
      const response = await ask({ tools: [...sources, SEARCH, { type: 'web_search' }], input: [ADDED, QUESTION] });
      expect(response.output.at(-1)).toMatchObject({ type: 'custom_tool_call', name: 'exec', input: 'a' });
      expect(response.toolgate.warnings).toEqual([expect.stringContaining('web_search')]);
    },
  );

  it('leaves out only the hosted tool that a model lacks', async () => {
    const lacks = {
      error: { status: 400, message: "Tool 'image_generation' is not supported with m.", param: 'tools' },
    };
    const provider = await startProvider('openai-responses', ({ text }) =>
      text.includes('image_generation') ? lacks : { output: [] },
    );
    const { ask, refusal } = await openResponses(toolgate, provider);
    const tools = [EXEC, { type: 'web_search' }, { type: 'image_generation' }];
    expect((await ask({ tools })).toolgate.warnings).toEqual([expect.stringContaining('image_generation')]);
    expect(provider.requests.at(-1)!.body.tools).toEqual(tools.slice(0, 2));
    expect(await refusal({ tools, tool_choice: tools[2] })).toMatchObject({ status: 400, param: 'tools' });
  });

  describe.each([false, true])('from a provider of its own dialect, with stream %s', (stream) => {
    const search = { id: 'ws_1', type: 'web_search_call', status: 'completed', action: { type: 'search', query: 'a' } };
    const citation = { type: 'url_citation', start_index: 0, end_index: 1, url: 'https://a.example', title: 'A' };
    const commentary = message('msg_1', 'Thinking aloud.', { phase: 'commentary' });
    async function answering(...outputs: object[][]) {
      const provider = await startProvider('openai-responses', (_, index) => ({ output: outputs[index] ?? [] }));
      return { ...(await openResponses(toolgate, provider)), requests: provider.requests };
    }

    it('passes on hosted work, citations and each message with its phase, and sends them back', async () => {
      const peek = { id: 'fc_1', type: 'function_call', call_id: 'c', name: 'depot__peek', arguments: '{}' };
      const final = message('msg_2', 'Found.', { phase: 'final_answer' }, [citation]);
      const { ask, requests } = await answering([search, peek], [commentary, final]);
      const tools = [FREE_DEPOT, { type: 'web_search' }];
      const first = await ask({ stream, tools });
      expect(first.output.slice(1)).toMatchObject([
        { ...search, id: expect.stringMatching(/^ws_/) },
        { type: 'mcp_call', output: 'peek ok' },
        { phase: 'commentary', content: [{ text: 'Thinking aloud.', annotations: [] }] },
        { phase: 'final_answer', content: [{ text: 'Found.', annotations: [citation] }] },
      ]);
      await ask({ tools, previous_response_id: first.id });
      const sent = [QUESTION, search, { name: 'depot__peek' }, { output: 'peek ok' }];
      expect(requests[1]!.body.input).toMatchObject(sent);
      const phases = [{ phase: 'commentary' }, { phase: 'final_answer' }];
      expect(requests[2]!.body.input).toMatchObject([...sent, ...phases, QUESTION]);
    });

    it('keeps commentary out of a structured answer, and a refusal as one', async () => {
      const refusing = { ...message('msg_3', ''), content: [{ type: 'refusal', refusal: 'No.' }] };
      const { ask } = await answering([commentary, message('msg_2', '{"a":1}', { phase: 'final_answer' })], [refusing]);
      const question = { stream, text: { format: { type: 'json_object' } } };
      const response = await ask(question);
      expect(typesOf(response)).toEqual(['mcp_list_tools', 'message']);
      expect(response).toMatchObject({ output_text: '{"a":1}', output: [{}, { phase: 'final_answer' }] });
      expect(itemsOf(await ask(question), 'message')).toMatchObject([{ content: [{ refusal: 'No.' }] }]);
    });
  });
}
