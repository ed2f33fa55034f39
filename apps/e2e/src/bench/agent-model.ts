import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { AGENT, answerPieces, messagesOf, recordId, resultOf, type Message } from './agent-turn';

/** A chunk has the fields that OpenAI gives it. */
const head = {
  id: 'chatcmpl-Cx3mockmockmockmockmockmock01',
  object: 'chat.completion.chunk',
  created: 1_790_000_000,
  model: AGENT.model,
  service_tier: 'default',
  system_fingerprint: 'fp_0123456789',
};
const usage = { prompt_tokens: 60_000, completion_tokens: 200, total_tokens: 60_200 };

const event = (fields: object) => `data: ${JSON.stringify({ ...head, ...fields })}\n\n`;
const chunk = (delta: object, finish_reason: string | null = null) =>
  event({ choices: [{ index: 0, delta, logprobs: null, finish_reason }], usage: null });
const ending = (reason: string) => `${chunk({}, reason)}${event({ choices: [], usage })}data: [DONE]\n\n`;

/** The mock model's part in an agent turn. It refuses a round that lacks any of the tools, the history or the results. */
export async function answerAgent(
  { messages, tools }: { messages: Message[]; tools: { function: { name: string } }[] },
  response: ServerResponse,
): Promise<unknown> {
  const prompt = messages[AGENT.messages]?.content ?? '';
  const results = messages.filter(({ role }) => role === 'tool');
  const isWhole =
    tools.length === AGENT.tools.length &&
    messages.length === AGENT.messages + 1 + 2 * results.length &&
    messagesOf(prompt).every(
      ({ role, content }, at) => messages[at]!.role === role && messages[at]!.content === content,
    ) &&
    results.every(({ content }, at) => content === resultOf(prompt, at + 1));
  if (!isWhole) return response.writeHead(400).end('The tools, the history or a result did not arrive whole.');

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (results.length < AGENT.calls) {
    const number = results.length + 1;
    const { name } = tools.find((tool) => tool.function.name.endsWith(AGENT.tool))!.function;
    const call = { index: 0, id: `call_${number}`, type: 'function', function: { name, arguments: '' } };
    const pieces = ['{"id":', `"${recordId(prompt, number)}"`, '}'].map((piece) =>
      chunk({ tool_calls: [{ index: 0, function: { arguments: piece } }] }),
    );
    const opening = chunk({ role: 'assistant', content: null, tool_calls: [call] });
    return response.end(opening + pieces.join('') + ending('tool_calls'));
  }
  response.write(chunk({ role: 'assistant', content: '' }));
  for (const content of answerPieces(prompt)) {
    await sleep(AGENT.chunkGapMs);
    response.write(chunk({ content }));
  }
  return response.end(ending('stop'));
}
