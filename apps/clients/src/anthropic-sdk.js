import Anthropic from '@anthropic-ai/sdk';
import { betaZodOutputFormat, betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod';
import { INSTRUCTIONS, localTime, Report } from './app.js';

export function openChat({ url, key, model, source, serverUrl, stream, structured, localTool }) {
  const { messages: api } = new Anthropic({ baseURL: url, apiKey: key }).beta;
  const { schema, ...definition } = localTime;
  const named = source === 'named';
  const request = {
    model,
    max_tokens: 1024,
    system: INSTRUCTIONS,
    tools: [
      ...(named ? [{ type: 'mcp_toolset', mcp_server_name: 'depot' }] : []),
      ...(localTool ? [betaZodTool({ ...definition, inputSchema: schema })] : []),
    ],
    ...(named && { mcp_servers: [{ type: 'url', name: 'depot', url: serverUrl }], betas: ['mcp-client-2025-11-20'] }),
    ...(structured && { output_config: { format: betaZodOutputFormat(Report) } }),
  };
  let history = [];

  async function runTools(body, chunks) {
    const runner = api.toolRunner({ ...body, stream });
    for await (const turn of runner) if (stream) await turn.on('text', (chunk) => chunks.push(chunk)).done();
    return { data: await runner.done(), messages: runner.params.messages };
  }

  async function create(body, chunks) {
    const { data, response } = stream
      ? {
          data: await api
            .stream(body)
            .on('text', (chunk) => chunks.push(chunk))
            .finalMessage(),
        }
      : await withHeaders(body);
    return { data, response, messages: [...body.messages, { role: 'assistant', content: data.content }] };
  }

  async function withHeaders(body) {
    return structured ? { data: await api.parse(body) } : api.create(body).withResponse();
  }

  return {
    async say(content) {
      const chunks = [];
      const body = { ...request, messages: [...history, { role: 'user', content }] };
      const { data, response, messages } = await (localTool ? runTools : create)(body, chunks);
      history = messages;
      return {
        text: data.content.map((block) => block.text ?? '').join(''),
        chunks,
        output: data.parsed_output,
        refusal: data.stop_reason === 'refusal' ? data.stop_details?.explanation : undefined,
        status: response?.headers.get('x-toolgate-status'),
      };
    },
  };
}
