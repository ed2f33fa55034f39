// The floor: node:http making the same upstream exchanges and nothing else. Arguments: its port, the model's URL, the MCP URL.
import { Agent, request, type IncomingMessage } from 'node:http';
import { readText, sendJson, serveText } from './serve-text';
import { TOOLS } from './workloads';

const [port, modelUrl, mcpUrl] = process.argv.slice(2);
const agent = new Agent({ keepAlive: true });
const model = new URL(`${modelUrl}/chat/completions`);
const mcp = new URL(mcpUrl!);
const toolsText = JSON.stringify(
  TOOLS.map(({ inputSchema, ...tool }) => ({ type: 'function', function: { ...tool, parameters: inputSchema } })),
);

function post(url: URL, body: string): Promise<IncomingMessage> {
  const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  return new Promise((resolve, reject) =>
    request(url, { method: 'POST', agent, headers }, resolve).on('error', reject).end(body),
  );
}

const ask = (messages: object[]) =>
  post(model, `{"model":"mock","messages":${JSON.stringify(messages)},"tools":${toolsText}}`).then(readText);

await serveText(port!, async (body, response) => {
  const { messages, tools, stream } = JSON.parse(body);
  if (stream) return (await post(model, body)).pipe(response.writeHead(200, { 'content-type': 'text/event-stream' }));
  if (!tools) return sendJson(response, await readText(await post(model, body)));

  const { message } = JSON.parse(await ask(messages)).choices[0];
  const [call] = message.tool_calls;
  const params = `{"name":"${call.function.name}","arguments":${call.function.arguments}}`;
  const reply = await readText(await post(mcp, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${params}}`));
  const content = JSON.parse(reply).result.content[0].text;
  sendJson(response, await ask([...messages, message, { role: 'tool', tool_call_id: call.id, content }]));
});

console.log('listening');
