export const LABEL = 'shop';
export const CALLED_TOOL = 'get_record_7';
export const STREAM_CHUNKS = 200;

export const toolsOf = (length: number) =>
  Array.from({ length }, (_, index) => ({
    name: `get_record_${index}`,
    description: `Fetches one record of kind ${index} by its id, with its status, owner and history.`,
    inputSchema: {
      type: 'object',
      properties: {
        id: { type: 'string', description: 'The id of the record.' },
        limit: { type: 'integer', minimum: 1, maximum: 100, description: 'How many history entries to return.' },
      },
      required: ['id'],
    },
  }));

/** The mock MCP server's catalogue. */
export const TOOLS = toolsOf(20);

export interface Workload {
  /** Each request has a prompt of its own, which must come back in its answer. */
  request(prompt: string): object;
  isRight(prompt: string, reply: string): boolean;
  /** The `id` argument of the turn's last call, if it makes any. */
  lastCall?(prompt: string): string;
  /** Set for an API other than Chat Completions. A system that lacks it is given the same turn as `asChat`. */
  api?: { path: string; asChat: Workload };
  /** The most requests in flight at which the mock model can keep its pace. */
  maxConnections?: number;
}

const chat = (prompt: string) => ({ model: 'mock', messages: [{ role: 'user', content: prompt }] });
const answerOf = (reply: string): unknown => JSON.parse(reply).choices?.[0].message.content;

export const workloads = {
  tool: {
    request: (prompt) => ({ ...chat(prompt), tools: [{ type: 'mcp', server_label: LABEL }] }),
    isRight: (prompt, reply) => answerOf(reply) === `Answer: record ${prompt}`,
    lastCall: (prompt) => prompt,
  },
  plain: {
    request: chat,
    isRight: (prompt, reply) => answerOf(reply) === `Answer: ${prompt}`,
  },
  stream: {
    request: (prompt) => ({ ...chat(prompt), stream: true }),
    isRight: (prompt, reply) =>
      reply.split(`"content":"${prompt} "`).length - 1 === STREAM_CHUNKS && reply.trimEnd().endsWith('data: [DONE]'),
  },
} satisfies Record<string, Workload>;
