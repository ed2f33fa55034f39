import { ChatAnthropic, tools as anthropicTools } from '@langchain/anthropic';
import { MCPAdapter } from '@langchain/mcp-adapters';
import { ChatOpenAI, tools as openAiTools } from '@langchain/openai';
import { AIMessage, createAgent, HumanMessage, tool } from 'langchain';
import { INSTRUCTIONS, localTime, mcpEndpoint, Report } from './app.js';

export async function openChat(setup) {
  const { api, source, serverUrl, stream, structured, askFirst } = setup;
  const adapter = source === 'endpoint' && new MCPAdapter({ servers: { toolgate: mcpEndpoint(setup) } });

  const tools = adapter ? await adapter.listTools() : [];
  if (setup.localTool) {
    const { run, ...definition } = localTime;
    tools.push(tool(run, definition));
  }
  if (source === 'named' && api === 'responses') {
    tools.push(openAiTools.mcp({ serverLabel: 'depot', serverUrl, requireApproval: askFirst ? 'always' : 'never' }));
  } else if (source === 'named') {
    tools.push(anthropicTools.mcpToolset_20251120({ serverName: 'depot' }));
  }
  const agent = createAgent({
    model: modelFor(setup),
    systemPrompt: INSTRUCTIONS,
    tools,
    ...(structured && { responseFormat: Report }),
  });

  let messages = [];
  let questions = [];

  async function send(content) {
    const input = { messages: [...messages, new HumanMessage({ content })] };
    const chunks = [];
    let state = stream ? undefined : await agent.invoke(input);
    for await (const [mode, value] of stream ? await agent.stream(input, { streamMode: ['messages', 'values'] }) : []) {
      if (mode === 'values') state = value;
      else if (AIMessage.isInstance(value[0]) && value[0].text) chunks.push(value[0].text);
    }
    ({ messages } = state);
    const { text, additional_kwargs: more } = messages.at(-1);
    questions = more.tool_outputs?.filter(({ type }) => type === 'mcp_approval_request') ?? [];
    return { text, chunks, output: state.structuredResponse, refusal: more.refusal, questions: questions.length };
  }

  return {
    say: send,
    answer: (approve) =>
      send(questions.map(({ id }) => ({ type: 'mcp_approval_response', approval_request_id: id, approve }))),
    close: () => adapter && adapter.close(),
  };
}

function modelFor({ api, source, serverUrl, url, key: apiKey, model }) {
  if (api === 'messages') {
    const claude = new ChatAnthropic({ model, apiKey, anthropicApiUrl: url });
    if (source !== 'named') return claude;
    return claude.withConfig({ mcp_servers: [{ type: 'url', name: 'depot', url: serverUrl }] });
  }
  // An MCP tool makes the model choose the Responses API by itself.
  const useResponsesApi = api === 'responses' && source !== 'named';
  return new ChatOpenAI({ model, apiKey, configuration: { baseURL: `${url}/v1` }, useResponsesApi });
}
