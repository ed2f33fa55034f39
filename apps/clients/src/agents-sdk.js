import {
  Agent,
  hostedMcpTool,
  MCPServerStreamableHttp,
  MemorySession,
  OpenAIProvider,
  Runner,
  tool,
  toolSearchTool,
  user,
} from '@openai/agents';
import { INSTRUCTIONS, localTime, mcpEndpoint, Report } from './app.js';

/** The agents name no model, so they have the SDK's default one and the settings that come with it. */
export async function openChat(setup) {
  const { api, source, serverUrl, history, stream, structured, askFirst } = setup;
  const connection = { baseURL: `${setup.url}/v1`, apiKey: setup.key };
  const modelProvider = new OpenAIProvider({ ...connection, ...(api === 'chat' && { useResponses: false }) });
  const runner = new Runner({ modelProvider });

  const tools = [];
  const mcpServers = [];
  const deferring = setup.searches && { deferLoading: true };
  if (deferring) tools.push(toolSearchTool());
  if (setup.localTool) {
    const { name, description, schema, run } = localTime;
    tools.push(tool({ name, description, parameters: schema, execute: run, ...deferring }));
  }
  if (source === 'named') {
    tools.push(
      hostedMcpTool({ serverLabel: 'depot', serverUrl, ...deferring, ...(askFirst && { requireApproval: 'always' }) }),
    );
  } else if (source === 'endpoint') {
    const { url, headers } = mcpEndpoint(setup);
    mcpServers.push(new MCPServerStreamableHttp({ url, requestInit: { headers } }));
    await mcpServers[0].connect();
  }
  const shared = { instructions: INSTRUCTIONS, tools, mcpServers, ...(structured && { outputType: Report }) };
  const handoffs = setup.handoff ? [new Agent({ name: 'clerk', ...shared })] : [];
  const first = new Agent({ name: 'desk', ...shared, handoffs });

  const session = history === 'session' ? new MemorySession() : undefined;
  let last;

  async function send(input, options) {
    const result = await runner.run(last?.lastAgent ?? first, input, { stream, session, ...options });
    const chunks = [];
    for await (const chunk of stream ? result.toTextStream() : []) chunks.push(chunk);
    await result.completed;
    last = result;
    const questions = result.interruptions.length;
    const answer = questions > 0 ? undefined : result.finalOutput;
    return { [structured ? 'output' : 'text']: answer, chunks, questions, agent: result.lastAgent.name };
  }

  return {
    say(text) {
      if (history === 'by-id') return send(text, { previousResponseId: last?.lastResponseId });
      return send(session ? text : [...(last?.history ?? []), user(text)]);
    },
    answer(approved) {
      for (const question of last.interruptions) last.state[approved ? 'approve' : 'reject'](question);
      return send(last.state);
    },
    close: () => mcpServers[0]?.close(),
  };
}
