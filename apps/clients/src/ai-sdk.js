import { createAnthropic } from '@ai-sdk/anthropic';
import { createMCPClient } from '@ai-sdk/mcp';
import { createOpenAI } from '@ai-sdk/openai';
import { convertToModelMessages, generateText, isStepCount, Output, readUIMessageStream, streamText, tool } from 'ai';
import { INSTRUCTIONS, localTime, mcpEndpoint, Report } from './app.js';

export async function openChat(setup) {
  const { api, source, serverUrl, history, stream, structured, askFirst } = setup;
  const connection = { baseURL: `${setup.url}/v1`, apiKey: setup.key };
  const openai = createOpenAI(connection);
  const models = { responses: openai, chat: openai.chat, messages: createAnthropic(connection) };
  const mcp = source === 'endpoint' && (await createMCPClient({ transport: { type: 'http', ...mcpEndpoint(setup) } }));

  const tools = mcp ? await mcp.tools() : {};
  const providerOptions = history === 'unstored' ? { openai: { store: false } } : {};
  if (setup.localTool) {
    const { name, description, schema, run } = localTime;
    const deferring = { openai: { deferLoading: true }, anthropic: { deferLoading: true } };
    tools[name] = tool({
      description,
      inputSchema: schema,
      execute: run,
      ...(setup.searches && { providerOptions: deferring }),
    });
  }
  if (setup.searches && api === 'responses') tools.search = openai.tools.toolSearch();
  if (setup.searches && api === 'messages') tools.search = models.messages.tools.toolSearchRegex_20251119();
  if (source === 'named' && api === 'responses') {
    tools.depot = openai.tools.mcp({ serverLabel: 'depot', serverUrl, ...(askFirst && { requireApproval: 'always' }) });
  } else if (source === 'named') {
    providerOptions.anthropic = { mcpServers: [{ type: 'url', name: 'depot', url: serverUrl }] };
  }

  let messages = [];
  let questions = [];

  async function send(message) {
    const request = {
      model: models[api](setup.model),
      instructions: INSTRUCTIONS,
      messages: [...messages, message],
      tools,
      providerOptions,
      stopWhen: isStepCount(5),
      ...(structured && { output: Output.object({ schema: Report }) }),
    };
    const result = stream ? streamText({ ...request, onError() {} }) : await generateText(request);
    const chunks = [];
    for await (const part of stream ? result.stream : []) {
      if (part.type === 'error') throw part.error;
      if (part.type === 'text-delta') chunks.push(part.text);
    }
    const output = structured ? await result.output : undefined;
    const content = await result.content;
    messages = [...request.messages, ...(await (history === 'ui' ? throughBrowser(result) : result.responseMessages))];
    questions = content.filter(({ type }) => type === 'tool-approval-request');
    return {
      text: await result.text,
      chunks,
      output,
      questions: questions.length,
      status: (await result.finalStep).response.headers['x-toolgate-status'],
      toolErrors: content.filter(({ type }) => type === 'tool-error').map(({ error }) => String(error)),
    };
  }

  return {
    say: (content) => send({ role: 'user', content }),
    answer: (approved) =>
      send({
        role: 'tool',
        content: questions.map(({ approvalId }) => ({
          type: 'tool-approval-response',
          approvalId,
          approved,
          providerExecuted: true,
        })),
      }),
    close: () => mcp && mcp.close(),
  };
}

/** A reply as it comes back from a page that has `useChat`. */
async function throughBrowser(result) {
  let message;
  for await (message of readUIMessageStream({ stream: result.toUIMessageStream() }));
  return convertToModelMessages([JSON.parse(JSON.stringify(message))]);
}
