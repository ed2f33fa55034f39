// The floor: node:http making the same upstream exchanges and nothing else. Arguments: its port, the model's URL, the MCP URL.
import { Agent, request, type IncomingMessage, type ServerResponse } from 'node:http';
import { AGENT } from './agent-turn';
import { readText, sendJson, serveText } from './serve-text';
import { TOOLS } from './workloads';

const [port, modelUrl, mcpUrl] = process.argv.slice(2);
const agent = new Agent({ keepAlive: true });
const model = new URL(`${modelUrl}/chat/completions`);
const mcp = new URL(mcpUrl!);
const agentMcp = new URL(`${mcpUrl}/${AGENT.label}`);
const [toolsText, agentToolsText] = [TOOLS, AGENT.tools].map((tools) =>
  JSON.stringify(
    tools.map(({ inputSchema, ...tool }) => ({ type: 'function', function: { ...tool, parameters: inputSchema } })),
  ),
);

interface Call {
  id: string;
  function: { name: string; arguments: string };
}

function post(url: URL, body: string): Promise<IncomingMessage> {
  const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  return new Promise((resolve, reject) =>
    request(url, { method: 'POST', agent, headers }, resolve).on('error', reject).end(body),
  );
}

const ask = (messages: object[]) =>
  post(model, `{"model":"mock","messages":${JSON.stringify(messages)},"tools":${toolsText}}`).then(readText);

async function resultOf({ id, function: { name, arguments: args } }: Call, url: URL): Promise<object> {
  const params = `{"name":"${name}","arguments":${args}}`;
  const reply = await readText(await post(url, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${params}}`));
  return { role: 'tool', tool_call_id: id, content: JSON.parse(reply).result.content[0].text };
}

/** Gives the round's call, if it makes one. The events of any other round are passed on as they were written. */
function readRound(answer: IncomingMessage, response: ServerResponse): Promise<Call | undefined> {
  let call: Call | undefined;
  let rest = '';
  answer.setEncoding('utf8').on('data', (text: string) => {
    const events = (rest + text).split('\n\n');
    rest = events.pop()!;
    let passed = '';
    for (const event of events) {
      const piece = event === 'data: [DONE]' ? undefined : JSON.parse(event.slice(6)).choices[0]?.delta.tool_calls?.[0];
      if (call && piece) call.function.arguments += piece.function.arguments;
      call ??= piece;
      if (!call) passed += `${event}\n\n`;
    }
    if (passed) response.write(passed);
  });
  return new Promise((resolve, reject) => answer.on('end', () => resolve(call)).on('error', reject));
}

/** Each message is serialised once, however many rounds repeat it. */
async function agentTurn(messages: object[], response: ServerResponse): Promise<unknown> {
  const head = `{"model":"${AGENT.model}","stream":true,"stream_options":{"include_usage":true},"tools":${agentToolsText}`;
  let history = JSON.stringify(messages).slice(0, -1);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (;;) {
    const call = await readRound(await post(model, `${head},"messages":${history}]}`), response);
    if (!call) return response.end();
    const added = [{ role: 'assistant', content: null, tool_calls: [call] }, await resultOf(call, agentMcp)];
    for (const message of added) history += `,${JSON.stringify(message)}`;
  }
}

await serveText(port!, async (body, response) => {
  const { messages, tools, stream } = JSON.parse(body);
  if (stream && tools) return agentTurn(messages, response);
  if (stream) return (await post(model, body)).pipe(response.writeHead(200, { 'content-type': 'text/event-stream' }));
  if (!tools) return sendJson(response, await readText(await post(model, body)));

  const { message } = JSON.parse(await ask(messages)).choices[0];
  sendJson(response, await ask([...messages, message, await resultOf(message.tool_calls[0], mcp)]));
});

console.log('listening');
