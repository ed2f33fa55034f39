import type { ServerResponse } from 'node:http';
import { answerAgent } from './agent-model';
import { AGENT, RESULT_TAIL } from './agent-turn';
import { sendJson, serveText } from './serve-text';
import { CALLED_TOOL, STREAM_CHUNKS, TOOLS } from './workloads';

/** Read at each request, so it may be changed while the mocks run. */
export interface Shape {
  tools: readonly object[];
  /** Follows the first line of a result, which is all that the model repeats. */
  resultTail: string;
  beforeStreamEnd?: () => Promise<void>;
}

export const usualShape = (): Shape => ({ tools: TOOLS, resultTail: '' });

const agentShape: Shape = { tools: AGENT.tools, resultTail: RESULT_TAIL };

const head = { id: 'chatcmpl-mock', created: 1, model: 'mock' };
const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };
const EVENT_STREAM = { 'content-type': 'text/event-stream' };

const event = (delta: object, finish_reason: string | null) =>
  `data: ${JSON.stringify({ ...head, object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason }] })}\n\n`;

async function streamAnswer(shape: Shape, text: string, response: ServerResponse): Promise<void> {
  const piece = event({ content: `${text} ` }, null);
  response.writeHead(200, EVENT_STREAM).write(event({ role: 'assistant' }, null));
  for (let sent = 0; sent < STREAM_CHUNKS; sent++) response.write(piece);
  if (shape.beforeStreamEnd) await shape.beforeStreamEnd();
  response.end(`${event({}, 'stop')}data: [DONE]\n\n`);
}

function answerAsModel(shape: Shape, body: string, response: ServerResponse): unknown {
  const request = JSON.parse(body);
  if (request.model === AGENT.model) return answerAgent(request, response);
  const { messages, tools, stream } = request;
  const { role, content } = messages.at(-1);
  const [text] = content.split('\n', 1);
  if (tools && tools.length !== shape.tools.length) return response.writeHead(400).end('Not every tool was offered.');

  let choice: object = { message: { role: 'assistant', content: `Answer: ${text}` }, finish_reason: 'stop' };
  if (tools && role === 'user') {
    const { name } = tools.find((tool: any) => tool.function.name.endsWith(CALLED_TOOL)).function;
    const call = { id: 'call_1', type: 'function', function: { name, arguments: JSON.stringify({ id: text }) } };
    if (stream) {
      const delta = { role: 'assistant', tool_calls: [{ index: 0, ...call }] };
      return response.writeHead(200, EVENT_STREAM).end(`${event(delta, 'tool_calls')}data: [DONE]\n\n`);
    }
    choice = { message: { role: 'assistant', content: null, tool_calls: [call] }, finish_reason: 'tool_calls' };
  }
  if (stream) return streamAnswer(shape, text, response);
  const completion = { ...head, object: 'chat.completion', choices: [{ index: 0, ...choice }], usage };
  return sendJson(response, JSON.stringify(completion));
}

const methods: Record<string, (params: any, shape: Shape) => object> = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'mock', version: '1.0.0' },
  }),
  'tools/list': (_, { tools }) => ({ tools }),
  'tools/call': (params, { resultTail }) => ({
    content: [{ type: 'text', text: `record ${params.arguments.id}${resultTail}` }],
  }),
};

function answerAsMcpServer(shape: Shape, body: string, response: ServerResponse): unknown {
  const { id, method, params } = JSON.parse(body);
  if (id === undefined) return response.writeHead(202).end();
  const result = methods[method]?.(params, shape);
  const outcome = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  return sendJson(response, JSON.stringify({ jsonrpc: '2.0', id, ...outcome }));
}

/** Starts the instant mock model and the stateless MCP server, and gives the way to stop them. */
export async function serveUpstream([modelPort, mcpPort]: readonly (string | number)[], shape: Shape) {
  const servers = [
    await serveText(modelPort!, (body, response) => answerAsModel(shape, body, response)),
    await serveText(mcpPort!, (body, response) =>
      answerAsMcpServer(response.req.url!.endsWith(AGENT.label) ? agentShape : shape, body, response),
    ),
  ];
  return () => servers.forEach((server) => server.close().closeAllConnections());
}
