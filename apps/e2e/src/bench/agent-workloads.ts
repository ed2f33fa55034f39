import { isDeepStrictEqual } from 'node:util';
import { AGENT, answerPieces, messagesOf, recordId, resultOf } from './agent-turn';
import type { Workload } from './workloads';

const { model, label } = AGENT;
const tools = [{ type: 'mcp', server_label: label, require_approval: 'never' }];
const common = { lastCall: (prompt: string) => recordId(prompt, AGENT.calls), maxConnections: 8 };

const eventsOf = (reply: string): any[] =>
  reply.split('\n').flatMap((line) => (line.startsWith('data: {') ? JSON.parse(line.slice(6)) : []));

const isAnswer = (prompt: string, pieces: unknown[]): boolean =>
  isDeepStrictEqual(pieces.filter(Boolean), answerPieces(prompt));

const areResults = (prompt: string, results: unknown[]): boolean =>
  results.length === AGENT.calls && results.every((result, at) => result === resultOf(prompt, at + 1));

const asChat: Workload = {
  ...common,
  request: (prompt) => ({ model, messages: messagesOf(prompt), tools, stream: true }),
  isRight: (prompt, reply) =>
    reply.endsWith('data: [DONE]\n\n') &&
    isAnswer(
      prompt,
      eventsOf(reply).map(({ choices }) => choices?.[0]?.delta.content),
    ),
};

/** The same turn through each API. The model behind them all speaks Chat Completions. */
export const agentWorkloads = {
  agent: asChat,
  'agent-responses': {
    ...common,
    api: { path: '/responses', asChat },
    request: (prompt) => ({ model, input: messagesOf(prompt), tools, stream: true }),
    isRight(prompt, reply) {
      const events = eventsOf(reply);
      const { status, store, output = [] } = events.at(-1)?.response ?? {};
      const pieces = events.map(({ type, delta }) => type === 'response.output_text.delta' && delta);
      const results = output.flatMap((item: any) => (item.type === 'mcp_call' ? item.output : []));
      return status === 'completed' && store && isAnswer(prompt, pieces) && areResults(prompt, results);
    },
  },
  'agent-messages': {
    ...common,
    api: { path: '/messages', asChat },
    request: (prompt) => ({
      model,
      max_tokens: 4096,
      messages: messagesOf(prompt),
      mcp_servers: [{ type: 'url', name: label }],
      tools: [{ type: 'mcp_toolset', mcp_server_name: label }],
      stream: true,
    }),
    isRight(prompt, reply) {
      const events = eventsOf(reply);
      const pieces = events.map(({ delta }) => delta?.text);
      const results = events.flatMap(({ content_block: block }) =>
        block?.type === 'mcp_tool_result' ? block.content[0].text : [],
      );
      return events.at(-1)?.type === 'message_stop' && isAnswer(prompt, pieces) && areResults(prompt, results);
    },
  },
} satisfies Record<string, Workload>;
