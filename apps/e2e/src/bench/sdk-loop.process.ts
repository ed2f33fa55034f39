// The ungoverned loop that a team would write with the two official SDKs, on one warm MCP connection.
// Arguments: its port, the model's URL, the MCP URL.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import OpenAI from 'openai';
import { sendJson, serveText } from './serve-text';

const [port, baseURL, mcpUrl] = process.argv.slice(2);
const openai = new OpenAI({ baseURL, apiKey: 'unused' });
const mcp = new Client({ name: 'sdk-loop', version: '1.0.0' });
await mcp.connect(new StreamableHTTPClientTransport(new URL(mcpUrl!)));
const mcpTools = (await mcp.listTools()).tools.map(({ name, description, inputSchema }) => ({
  type: 'function' as const,
  function: { name, description, parameters: inputSchema },
}));

await serveText(port!, async (body, response) => {
  const { model, messages, tools, stream } = JSON.parse(body);
  if (stream) {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for await (const chunk of await openai.chat.completions.create({ model, messages, stream: true })) {
      response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    }
    return response.end('data: [DONE]\n\n');
  }
  for (;;) {
    const completion = await openai.chat.completions.create({ model, messages, tools: tools && mcpTools });
    const { message } = completion.choices[0]!;
    if (!message.tool_calls) return sendJson(response, JSON.stringify(completion));
    messages.push(message);
    for (const call of message.tool_calls as OpenAI.ChatCompletionMessageFunctionToolCall[]) {
      const result = await mcp.callTool({ name: call.function.name, arguments: JSON.parse(call.function.arguments) });
      messages.push({ role: 'tool', tool_call_id: call.id, content: (result.content as { text: string }[])[0]!.text });
    }
  }
});

console.log('listening');
