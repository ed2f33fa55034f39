import { isJsonObject, parseJson, stringifyJson, type JsonObject } from '@toolgate/exact-json';
import { demand, halves, Refusal, type Answer, type Entry, type MockDialect } from './mock-dialect';
import { typedEvent } from './server-sent-event';

interface Block {
  type: string;
  text?: string;
  thinking?: string;
  signature?: string;
  id: string;
  name: string;
  input?: unknown;
  tool_use_id: string;
  content?: string | Block[];
}

interface Body {
  model: string;
  max_tokens?: number;
  stream?: boolean;
  messages: { role: string; content: string | Block[] }[];
  tools?: { type?: string | null; name: string; input_schema?: JsonObject }[];
  tool_choice?: { type: string; name?: string };
  output_config?: { effort?: string };
  thinking?: { budget_tokens?: number };
}

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  429: 'rate_limit_error',
};

export const anthropicDialect: MockDialect = {
  basePath: '/v1',
  route: /^\/messages$/,

  read(request) {
    const {
      model,
      max_tokens: limit,
      stream = false,
      messages,
      tools = [],
      tool_choice: choice,
    } = request.body as Body;
    demand(request.headers['anthropic-version'], 'anthropic-version: header is required');
    demand(limit, 'max_tokens: Field required');
    checkFields(request.body as Body);
    return {
      model,
      stream,
      // This provider takes an object with no `properties`. Tools that it defines itself have no schema.
      tools: tools.map(({ type, name, input_schema: schema }) => ({
        name,
        schema: (type ?? 'custom') === 'custom' ? { properties: {}, ...schema } : undefined,
      })),
      chosen: choice && (choice.name ? [choice.name] : []),
      entries: messages.flatMap(({ role, content }) => entries(role, blocksOf(content))),
    };
  },

  seal: ({ reasoning, signature }) => (reasoning === undefined ? undefined : reasoning + signature),

  whole(answer) {
    const { reasoning: thinking, signature, chunks, calls } = answer;
    const content = [
      ...(thinking === undefined ? [] : [{ type: 'thinking', thinking, signature }]),
      ...(chunks.length > 0 ? [{ type: 'text', text: chunks.join('') }] : []),
      ...calls.map(({ id, name, arguments: text }) => ({ type: 'tool_use', id, name, input: parseJson(text || '{}') })),
    ];
    return stringifyJson({ ...message(answer), content, stop_reason: stopReason(answer), ...stopDetails(answer) });
  },

  events(answer) {
    const { reasoning, signature, chunks, calls } = answer;
    const blocks: { start: JsonObject; deltas: JsonObject[] }[] = [];
    if (reasoning !== undefined) {
      const deltas = halves(reasoning).map((thinking) => ({ type: 'thinking_delta', thinking }));
      blocks.push({
        start: { type: 'thinking', thinking: '' },
        deltas: [...deltas, { type: 'signature_delta', signature }],
      });
    }
    if (chunks.length > 0) {
      blocks.push({ start: { type: 'text', text: '' }, deltas: chunks.map((text) => ({ type: 'text_delta', text })) });
    }
    for (const { id, name, arguments: text } of calls) {
      const deltas = halves(text).map((piece) => ({ type: 'input_json_delta', partial_json: piece }));
      blocks.push({ start: { type: 'tool_use', id, name, input: {} }, deltas });
    }
    const delta = { stop_reason: stopReason(answer), stop_sequence: null, ...stopDetails(answer) };
    return {
      opening: [
        typedEvent('message_start', { message: message(answer) }),
        typedEvent('ping'),
        ...blocks.flatMap(({ start, deltas }, index) => [
          typedEvent('content_block_start', { index, content_block: start }),
          ...deltas.map((each) => typedEvent('content_block_delta', { index, delta: each })),
          typedEvent('content_block_stop', { index }),
        ]),
      ],
      closing: [
        typedEvent('message_delta', { delta, usage: { output_tokens: answer.usage.output } }),
        typedEvent('message_stop'),
      ],
    };
  },

  error: ({ message: text, status }) => ({
    type: 'error',
    error: { type: ERROR_TYPES[status] ?? 'api_error', message: text },
  }),
  errorEvent: (text) => typedEvent('error', anthropicDialect.error(new Refusal(text, 500))),
  models: (names) => ({ data: names.map((id) => ({ type: 'model', id })), has_more: false }),
};

function checkFields({ model, max_tokens: limit = 0, messages, tools = [], output_config, thinking }: Body): void {
  const budget = thinking?.budget_tokens;
  demand(
    budget === undefined || (budget >= 1024 && budget < limit),
    '`max_tokens` must be greater than `budget_tokens`',
  );
  demand(
    !output_config?.effort || !/claude-(3|(sonnet|haiku)-4-5)/.test(model),
    'This model does not support the effort parameter.',
  );
  tools.forEach(({ input_schema: schema }, index) =>
    demand(
      Object.keys(schema?.properties ?? {}).every((name) => /^[\w.-]{1,64}$/.test(name)),
      `tools.${index}.custom.input_schema.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'`,
    ),
  );
  const ids = messages.flatMap(({ content }) =>
    blocksOf(content).flatMap(({ type, id }) => (type === 'tool_use' ? id : [])),
  );
  demand(new Set(ids).size === ids.length, 'messages: `tool_use` ids must be unique');
}

function blocksOf(content: string | Block[] = []): Block[] {
  return typeof content === 'string' ? [{ type: 'text', text: content } as Block] : content;
}

function entries(role: string, blocks: Block[]): Entry[] {
  demand(blocks.length > 0, 'messages: content must not be empty');
  demand(
    blocks.every(({ type, text }) => type !== 'text' || text?.trim()),
    'messages: text content blocks must be non-empty',
  );
  if (role !== 'assistant') {
    return blocks.map(({ type, tool_use_id: id, content }) => {
      if (type !== 'tool_result') return { type: 'user' };
      return {
        type: 'result',
        id,
        text: blocksOf(content)
          .flatMap((block) => block.text ?? [])
          .join('\n'),
      };
    });
  }
  const calls = blocks.filter((block) => block.type === 'tool_use');
  for (const { id, input } of calls) {
    demand(/^[\w-]+$/.test(id), "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'");
    demand(isJsonObject(input), 'tool_use.input: Input should be a valid dictionary');
  }
  const [first] = blocks;
  return [
    { type: 'assistant', calls, seal: first?.type === 'thinking' ? `${first.thinking}${first.signature}` : undefined },
  ];
}

function message({ id, model, usage: { input, output, cached } }: Answer): JsonObject {
  const usage = {
    input_tokens: input - cached,
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: 0,
    output_tokens: output,
  };
  return {
    id: `msg_${id}`,
    type: 'message',
    role: 'assistant',
    model,
    content: [],
    stop_reason: null,
    stop_sequence: null,
    usage,
  };
}

function stopDetails({ refusal: explanation }: Answer): JsonObject {
  return explanation ? { stop_details: { type: 'refusal', category: 'cyber', explanation } } : {};
}

function stopReason({ finish, calls, refusal }: Answer): string {
  if (refusal) return 'refusal';
  if (finish === 'length') return 'max_tokens';
  return !finish && calls.length > 0 ? 'tool_use' : 'end_turn';
}
