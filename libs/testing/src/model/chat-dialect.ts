import { isJsonObject, stringifyJson, type JsonObject } from '@toolgate/exact-json';
import { demand, halves, Refusal, type Answer, type Entry, type MockDialect } from './mock-dialect';
import { dataEvent } from './server-sent-event';

interface Named {
  type: string;
  function?: { name: string; parameters?: unknown; strict?: boolean; arguments?: unknown };
  custom?: { name: string };
}

interface Message {
  role: string;
  content?: string | { type: string; text?: string }[] | null;
  reasoning_content?: string;
  tool_call_id: string;
  tool_calls?: (Named & { id: string })[];
}

interface Body {
  model: string;
  messages: Message[];
  stream?: boolean;
  stream_options?: { include_usage?: boolean };
  tools?: Named[];
  tool_choice?: string | (Named & { allowed_tools?: { tools: Named[] } });
  parallel_tool_calls?: boolean;
}

/** Chat Completions, with DeepSeek's demand that `reasoning_content` comes back. */
export const chatDialect: MockDialect = {
  basePath: '/v1',
  route: /^\/chat\/completions$/,

  read(request) {
    const { model, messages, stream = false, tools, tool_choice: choice, ...body } = request.body as Body;
    demand(tools?.length !== 0, "Invalid 'tools': empty array.");
    demand(tools || body.parallel_tool_calls === undefined, "'parallel_tool_calls' is only allowed with tools.");
    demand(stream || !body.stream_options, "'stream_options' is only allowed with 'stream'.");
    const chosen = typeof choice === 'object' ? (choice?.allowed_tools?.tools ?? [choice]) : [];
    return {
      model,
      stream,
      tools: (tools ?? []).map((tool) => ({
        name: nameOf(tool),
        schema: tool.function?.parameters,
        strict: tool.function?.strict,
      })),
      chosen: choice ? chosen.map(nameOf) : undefined,
      entries: messages.map(entry),
    };
  },

  seal: (answer) => answer.reasoning,

  whole(answer) {
    const { chunks, reasoning, calls, extra } = answer;
    const message = {
      role: 'assistant',
      content: chunks.length > 0 ? chunks.join('') : null,
      reasoning_content: reasoning,
      tool_calls:
        calls.length > 0 ? calls.map(({ id, ...call }) => ({ id, type: 'function', function: call })) : undefined,
      ...extra,
    };
    const choices = [{ index: 0, message, finish_reason: finishReason(answer) }];
    return stringifyJson({ ...envelope(answer, 'chat.completion'), choices, usage: usage(answer) });
  },

  events(answer, request) {
    const head = envelope(answer, 'chat.completion.chunk');
    const chunk = (delta: JsonObject, reason: string | null = null): string =>
      dataEvent({ ...head, choices: [{ index: 0, delta, finish_reason: reason }] });
    const deltas: JsonObject[] = [
      { role: 'assistant', content: '', ...answer.extra },
      ...halves(answer.reasoning ?? '').map((text) => ({ reasoning_content: text })),
      ...answer.chunks.map((content) => ({ content })),
      ...answer.calls.flatMap(({ id, name, arguments: text }, index) => [
        { tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] },
        ...halves(text).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
      ]),
    ];
    const counted = (request.body as Body).stream_options?.include_usage;
    const totals = counted ? [dataEvent({ ...head, choices: [], usage: usage(answer) })] : [];
    return {
      opening: deltas.map((delta) => chunk(delta)),
      closing: [chunk({}, finishReason(answer)), ...totals, 'data: [DONE]\n\n'],
    };
  },

  error: ({ message, status, details }) => ({
    error: {
      message,
      type: status < 500 ? 'invalid_request_error' : 'server_error',
      param: null,
      code: null,
      ...details,
    },
  }),
  errorEvent: (message) => dataEvent(chatDialect.error(new Refusal(message, 500))),
  models: (names) => ({
    object: 'list',
    data: names.map((id) => ({ id, object: 'model', created: 0, owned_by: 'mock' })),
  }),
};

function nameOf(named: Named): string {
  demand(named.type === 'function' || named.type === 'custom', `Invalid tool type '${named.type}'.`);
  return named[named.type]?.name ?? '';
}

function entry({ role, content, tool_calls: calls, ...message }: Message): Entry {
  if (role === 'assistant') {
    demand(calls?.length !== 0, "Invalid 'tool_calls': empty array.");
    demand(calls || (content !== null && content !== undefined), 'An assistant message needs content or calls.');
    for (const { function: target } of calls ?? []) {
      const valid = !target || (typeof target.arguments === 'string' && isJsonObject(JSON.parse(target.arguments)));
      demand(valid, 'The arguments of a call must be a JSON object, as text.');
    }
    const named = (calls ?? []).map((call) => ({ id: call.id, name: nameOf(call) }));
    return { type: 'assistant', calls: named, seal: message.reasoning_content };
  }
  demand(typeof content === 'string' || Array.isArray(content), `A ${role} message needs content.`);
  if (role !== 'tool') {
    demand(['system', 'developer', 'user'].includes(role), `Invalid role '${role}'.`);
    return { type: 'user' };
  }
  const parts = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  demand(
    parts.every((part) => part.type === 'text'),
    'A tool message holds only text.',
  );
  return { type: 'result', id: message.tool_call_id, text: parts.map((part) => part.text).join('\n') };
}

function envelope({ id, model }: Answer, object: string): JsonObject {
  return { id: `chatcmpl-${id}`, object, created: 1_700_000_000, model };
}

function finishReason({ finish, calls }: Answer): string {
  return finish ?? (calls.length > 0 ? 'tool_calls' : 'stop');
}

function usage({ usage: { input, output, cached, reasoning } }: Answer): JsonObject {
  return {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: { cached_tokens: cached },
    completion_tokens_details: { reasoning_tokens: reasoning },
  };
}
