import { newId } from '@toolgate/contracts';
import Fastify from 'fastify';
import { z } from 'zod';
import { nextStep } from './stand-in-script';

/** The name of both the provider and its one model. */
export const STAND_IN = 'stand-in';

const contentSchema = z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]);
const requestSchema = z.object({
  messages: z.array(z.object({ role: z.string(), content: contentSchema.nullish() })),
  tools: z.array(z.object({ function: z.object({ name: z.string() }).optional() })).nullish(),
  tool_choice: z.unknown().optional(),
  stream: z.boolean().nullish(),
});

/** A Chat Completions endpoint on loopback that follows a script, so that Toolgate can be tried with no provider. */
export async function startStandInModel(
  port: number,
  basePath: string,
): Promise<{ url: string; close(): Promise<void> }> {
  const app = Fastify({ forceCloseConnections: true });
  app.get(`${basePath}/v1/models`, () => ({ object: 'list', data: [{ id: STAND_IN, object: 'model' }] }));
  app.post(`${basePath}/v1/chat/completions`, (request, reply) => {
    const { data, error } = requestSchema.safeParse(request.body);
    if (!data) return reply.code(400).send({ error: { message: z.prettifyError(error) } });

    const offered = data.tool_choice === 'none' ? [] : (data.tools ?? []);
    const step = nextStep({ messages: data.messages, tools: offered.flatMap((tool) => tool.function?.name ?? []) });
    const message = { role: 'assistant', ...('text' in step ? { content: step.text } : calling(step.call)) };
    const choice = { index: 0, finish_reason: 'text' in step ? 'stop' : 'tool_calls' };
    const completion = {
      id: newId('chatcmpl'),
      created: Math.floor(Date.now() / 1000),
      model: STAND_IN,
      usage: { prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 },
    };
    if (!data.stream) return { ...completion, object: 'chat.completion', choices: [{ ...choice, message }] };
    const chunk = { ...completion, object: 'chat.completion.chunk', choices: [{ ...choice, delta: message }] };
    return reply.type('text/event-stream').send(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  });
  const origin = await app.listen({ host: '127.0.0.1', port });
  return { url: `${origin}${basePath}/v1`, close: () => app.close() };
}

function calling(call: { name: string; arguments: string }): object {
  return { content: null, tool_calls: [{ index: 0, id: newId('call'), type: 'function', function: call }] };
}
