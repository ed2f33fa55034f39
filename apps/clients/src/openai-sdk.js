import OpenAI from 'openai';
import { zodFunction, zodResponseFormat, zodResponsesFunction, zodTextFormat } from 'openai/helpers/zod';
import { INSTRUCTIONS, localTime, Report } from './app.js';

const LOCAL_TIME = { name: localTime.name, description: localTime.description, parameters: localTime.schema };

export function openChat(setup) {
  const client = new OpenAI({ baseURL: `${setup.url}/v1`, apiKey: setup.key });
  return setup.api === 'chat'
    ? overChatCompletions(client.chat.completions, setup)
    : overResponses(client.responses, setup);
}

function overChatCompletions(completions, { model, source, serverUrl, stream, structured, localTool }) {
  const tools = [
    ...(source === 'named' ? [{ type: 'mcp', server_label: 'depot', server_url: serverUrl }] : []),
    ...(localTool ? [zodFunction(LOCAL_TIME)] : []),
  ];
  const request = {
    model,
    ...(tools.length > 0 && { tools }),
    ...(structured && { response_format: zodResponseFormat(Report, 'report') }),
  };
  let history = [{ role: 'system', content: INSTRUCTIONS }];

  async function complete(messages, chunks) {
    if (stream) {
      const events = completions.stream({ ...request, messages }).on('content', (chunk) => chunks.push(chunk));
      return { data: await events.finalChatCompletion() };
    }
    // `parse()` refuses an `mcp` entry before it sends anything.
    return completions[structured && source !== 'named' ? 'parse' : 'create']({ ...request, messages }).withResponse();
  }

  async function send(messages, chunks = []) {
    const { data, response } = await complete(messages, chunks);
    const [{ message }] = data.choices;
    const results = (message.tool_calls ?? []).map(({ id, function: call }) => ({
      role: 'tool',
      tool_call_id: id,
      content: localTime.run(JSON.parse(call.arguments)),
    }));
    if (results.length > 0) return send([...messages, message, ...results], chunks);
    const { content: text, refusal, parsed } = message;
    const output = structured && !refusal ? (parsed ?? Report.parse(JSON.parse(text))) : undefined;
    history = [...messages, message];
    return { text, chunks, output, refusal, status: response?.headers.get('x-toolgate-status') };
  }

  return { say: (content) => send([...history, { role: 'user', content }]) };
}

function overResponses(responses, { model, source, serverUrl, history, stream, structured, localTool, askFirst }) {
  const depot = { type: 'mcp', server_label: 'depot', server_url: serverUrl };
  const request = {
    model,
    instructions: INSTRUCTIONS,
    tools: [
      ...(source === 'named' ? [askFirst ? depot : { ...depot, require_approval: 'never' }] : []),
      ...(localTool ? [zodResponsesFunction(LOCAL_TIME)] : []),
    ],
    ...(structured && { text: { format: zodTextFormat(Report, 'report') } }),
  };
  let kept = { items: [] };
  let questions = [];

  async function respond(body, chunks) {
    if (!stream) return responses.parse(body).withResponse();
    const events = responses.stream(body).on('response.output_text.delta', ({ delta }) => chunks.push(delta));
    return { data: await events.finalResponse() };
  }

  async function send(added, before = kept, chunks = []) {
    const items = [...before.items, ...added];
    const input = history === 'by-id' ? { input: added, previous_response_id: before.id } : { input: items };
    const { data, response } = await respond({ ...request, ...input }, chunks);
    if (data.error) throw new Error(data.error.message);
    const after = { id: data.id, items: [...items, ...data.output] };
    const results = data.output
      .filter(({ type }) => type === 'function_call')
      .map((call) => ({
        type: 'function_call_output',
        call_id: call.call_id,
        output: localTime.run(call.parsed_arguments),
      }));
    if (results.length > 0) return send(results, after, chunks);
    kept = after;
    questions = data.output.filter(({ type }) => type === 'mcp_approval_request');
    const parts = data.output.flatMap((item) => (item.type === 'message' ? item.content : []));
    return {
      text: data.output_text,
      chunks,
      output: data.output_parsed,
      refusal: parts.find(({ type }) => type === 'refusal')?.refusal,
      questions: questions.length,
      status: response?.headers.get('x-toolgate-status'),
    };
  }

  return {
    say: (content) => send([{ role: 'user', content }]),
    answer: (approve) =>
      send(questions.map(({ id }) => ({ type: 'mcp_approval_response', approval_request_id: id, approve }))),
  };
}
