// The instant mock model and the stateless MCP server. Arguments: the port of each.
import type { ServerResponse } from 'node:http';
import { sendJson, serveText } from './serve-text';
import { CALLED_TOOL, STREAM_CHUNKS, TOOLS } from './workloads';

const [modelPort, mcpPort] = process.argv.slice(2);
const head = { id: 'chatcmpl-mock', created: 1, model: 'mock' };
const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };

function streamAnswer(prompt: string, response: ServerResponse): void {
  const event = (delta: object, finish_reason: string | null) =>
    `data: ${JSON.stringify({ ...head, object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
  const piece = event({ content: `${prompt} ` }, null);
  response.writeHead(200, { 'content-type': 'text/event-stream' }).write(event({ role: 'assistant' }, null));
  for (let sent = 0; sent < STREAM_CHUNKS; sent++) response.write(piece);
  response.end(`${event({}, 'stop')}data: [DONE]\n\n`);
}

await serveText(modelPort!, (body, response) => {
  const { messages, tools, stream } = JSON.parse(body);
  const { role, content } = messages.at(-1);
  if (stream) return streamAnswer(content, response);
  if (tools && tools.length !== TOOLS.length) return response.writeHead(400).end('Not every tool was offered.');

  let choice: object = { message: { role: 'assistant', content: `Answer: ${content}` }, finish_reason: 'stop' };
  if (tools && role === 'user') {
    const { name } = tools.find((tool: any) => tool.function.name.endsWith(CALLED_TOOL)).function;
    const call = { id: 'call_1', type: 'function', function: { name, arguments: JSON.stringify({ id: content }) } };
    choice = { message: { role: 'assistant', content: null, tool_calls: [call] }, finish_reason: 'tool_calls' };
  }
  sendJson(response, JSON.stringify({ ...head, object: 'chat.completion', choices: [{ index: 0, ...choice }], usage }));
});

const methods: Record<string, (params: any) => object> = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'mock', version: '1.0.0' },
  }),
  'tools/list': () => ({ tools: TOOLS }),
  'tools/call': (params) => ({ content: [{ type: 'text', text: `record ${params.arguments.id}` }] }),
};

await serveText(mcpPort!, (body, response) => {
  const { id, method, params } = JSON.parse(body);
  if (id === undefined) return response.writeHead(202).end();
  const result = methods[method]?.(params);
  const outcome = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  sendJson(response, JSON.stringify({ jsonrpc: '2.0', id, ...outcome }));
});

console.log('listening');
