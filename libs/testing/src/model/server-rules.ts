import { hash } from 'node:crypto';
import { stringifyJson, type JsonObject } from '@toolgate/exact-json';
import { demand, Refusal, type Answer } from './mock-dialect';
import type { ReceivedRequest } from './script';

/** `openai` also serves Responses beside Chat Completions. `template` is a local server with a strict chat template. */
export type Server = 'openai' | 'anthropic' | 'mistral' | 'template';

/** What one service refuses beyond the rules of its dialect. */
export interface ServerRules {
  check(request: ReceivedRequest): void;
  answered?(request: ReceivedRequest, answer: Answer): void;
}

interface Message {
  role: string;
  content?: string | JsonObject[] | null;
  tool_calls?: { id: string }[];
}

interface Body {
  model: string;
  messages: Message[];
  system?: JsonObject[];
  tools?: JsonObject[];
  reasoning_effort?: string;
  temperature?: number;
}

export const SERVER_RULES: Record<Server, () => ServerRules> = {
  openai: () => ({ check: checkOpenAi }),
  anthropic: boundThinking,
  mistral: () => ({ check: checkMistral }),
  template: () => ({ check: checkTemplate }),
};

function checkOpenAi({ path, body }: ReceivedRequest): void {
  const { model, messages, tools, reasoning_effort: effort, temperature = 1 } = body as Body;
  const reasons = /^(o\d|gpt-[5-9])/.test(model);
  demand(!reasons || temperature === 1, "Unsupported parameter: 'temperature' is not supported with this model.");
  if (!path.includes('/chat/completions')) return;
  demand(
    !tools || effort === 'none' || !/^gpt-(5\.[6-9]|[6-9])/.test(model),
    `Function tools with reasoning_effort are not supported for ${model} in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.`,
  );
  demand(
    !reasons || !('max_tokens' in (body as Body)),
    "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
  );
  for (const { id } of messages.flatMap((message) => message.tool_calls ?? [])) {
    demand(id.length <= 40, "Invalid 'messages[1].tool_calls[0].id': string too long. The maximum length is 40.");
  }
}

/** A thinking block is bound to the system prompt, the tools and the messages before it. */
function boundThinking(): ServerRules {
  const prefixes = new Map<unknown, string>();
  const prefixOf = ({ system, tools, messages }: Body, length: number): string =>
    hash('sha256', stringifyJson([system, tools, messages.slice(0, length)]));
  return {
    check(request) {
      const body = request.body as Body;
      body.messages.forEach(({ content }, index) => {
        for (const { type, signature } of Array.isArray(content) ? content : []) {
          demand(
            type !== 'thinking' || prefixes.get(signature) === prefixOf(body, index),
            `messages.${index}.content.0: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation.`,
          );
        }
      });
    },
    answered: ({ body }, { signature }) => void prefixes.set(signature, prefixOf(body as Body, Infinity)),
  };
}

const MISTRAL_FIELDS = new Set(
  `model messages tools tool_choice stream temperature top_p max_tokens stop random_seed response_format n
   presence_penalty frequency_penalty parallel_tool_calls reasoning_effort role content tool_calls tool_call_id`.split(
    /\s+/,
  ),
);

function checkMistral(request: ReceivedRequest): void {
  const body = request.body as Body;
  const extra = (holder: object, ...at: (string | number)[]): JsonObject[] =>
    Object.keys(holder)
      .filter((name) => !MISTRAL_FIELDS.has(name))
      .map((name) => ({ type: 'extra_forbidden', loc: ['body', ...at, name], msg: 'Extra inputs are not permitted' }));
  const detail = [...extra(body), ...body.messages.flatMap((message, index) => extra(message, 'messages', index))];
  if (detail.length > 0) {
    throw new Refusal('Extra inputs are not permitted', 422, {}, { object: 'error', message: { detail } });
  }
  body.messages.forEach(({ role, content, tool_calls: calls }, index) => {
    const before = body.messages[index - 1]?.role;
    const misplaced = role === 'user' ? before === 'tool' : role === 'system' && (before ?? 'system') !== 'system';
    demand(!misplaced && role !== 'developer', `Unexpected role '${role}' after role '${before}'`);
    demand(role !== 'assistant' || content || calls, 'Assistant message must have either content or tool_calls.');
    for (const { id } of calls ?? []) {
      demand(/^[A-Za-z0-9]{9}$/.test(id), `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`);
    }
  });
}

/** As llama.cpp does, it answers 500 when the template raises. */
function checkTemplate(request: ReceivedRequest): void {
  const { messages } = request.body as Body;
  if (messages.some(({ role }) => role === 'developer')) throw new Refusal('Unexpected message role.', 500);
  if (messages.slice(1).some(({ role }) => role === 'system')) {
    throw new Refusal('System message must be at the beginning.', 500);
  }
  const spoken = messages.filter(({ role, tool_calls: calls }) => role === 'user' || (role === 'assistant' && !calls));
  if (spoken.some(({ role }, index) => (role === 'user') !== (index % 2 === 0))) {
    throw new Refusal('After the optional system message, conversation roles must alternate user and assistant.', 500);
  }
}
