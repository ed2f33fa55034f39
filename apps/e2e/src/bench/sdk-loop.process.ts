// The ungoverned loop that a team would write with the two official SDKs, on one warm connection to each MCP server.
// Arguments: its port, the model's URL, the MCP URL.
import type { ServerResponse } from 'node:http';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import OpenAI from 'openai';
import { AGENT } from './agent-turn';
import { sendJson, serveText } from './serve-text';

type Call = OpenAI.ChatCompletionMessageFunctionToolCall;

const [port, baseURL, mcpUrl] = process.argv.slice(2);
const openai = new OpenAI({ baseURL, apiKey: 'unused' });

async function connect(url: string) {
  const mcp = new Client({ name: 'sdk-loop', version: '1.0.0' });
  await mcp.connect(new StreamableHTTPClientTransport(new URL(url)));
  const tools = (await mcp.listTools()).tools.map(({ name, description, inputSchema }) => ({
    type: 'function' as const,
    function: { name, description, parameters: inputSchema },
  }));
  return { mcp, tools };
}

/** Passes on the chunks of a round, up to its first call. */
async function streamRound(round: OpenAI.ChatCompletionCreateParams, response: ServerResponse): Promise<Call[]> {
  const calls: Call[] = [];
  const stream = await openai.chat.completions.create({ ...round, stream: true });
  for await (const chunk of stream) {
    for (const { index, id = '', function: piece } of chunk.choices[0]?.delta.tool_calls ?? []) {
      calls[index] ??= { id, type: 'function', function: { name: piece?.name ?? '', arguments: '' } };
      calls[index].function.arguments += piece?.arguments ?? '';
    }
    if (calls.length === 0) response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  }
  if (calls.length === 0) response.end('data: [DONE]\n\n');
  return calls;
}

async function wholeRound(round: OpenAI.ChatCompletionCreateParams, response: ServerResponse): Promise<Call[]> {
  const completion = await openai.chat.completions.create({ ...round, stream: false });
  const calls = completion.choices[0]!.message.tool_calls as Call[] | undefined;
  if (!calls) sendJson(response, JSON.stringify(completion));
  return calls ?? [];
}

const [small, large] = [await connect(mcpUrl!), await connect(`${mcpUrl}/${AGENT.label}`)];

await serveText(port!, async (body, response) => {
  const { model, messages, tools, stream } = JSON.parse(body);
  const server = model === AGENT.model ? large : small;
  if (stream) response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (;;) {
    const round = { model, messages, tools: tools && server.tools };
    const calls = await (stream ? streamRound : wholeRound)(round, response);
    if (calls.length === 0) return;
    messages.push({ role: 'assistant', content: null, tool_calls: calls });
    for (const { id, function: call } of calls) {
      const result = await server.mcp.callTool({ name: call.name, arguments: JSON.parse(call.arguments) });
      messages.push({ role: 'tool', tool_call_id: id, content: (result.content as { text: string }[])[0]!.text });
    }
  }
});

console.log('listening');
