import { ID_LENGTH } from '@toolgate/contracts';
import type { ReasoningPart, Round, Usage } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';
import type { RunOutcome, RunRequest, RunStart } from '@toolgate/runs';
import { writeSignature } from '../carried-state';

/** The fields of a message that has no content yet. */
export function emptyMessage({ runId }: RunStart, model: string): JsonObject {
  return {
    id: `msg_${runId.slice(-ID_LENGTH)}`,
    type: 'message',
    role: 'assistant',
    model,
    content: [],
    container: null,
    context_management: null,
    stop_reason: null,
    stop_sequence: null,
    stop_details: null,
    usage: tokenCounts(undefined),
  };
}

/** The sum of all rounds. A client reads the size of its context from the last of the `iterations`. */
export function messageUsage({ usage, steps }: RunOutcome): JsonObject {
  const rounds = steps.flatMap(({ round }) => round ?? []);
  const iteration = (round: Round): JsonObject => ({
    type: 'message',
    model: round.model ?? null,
    cache_creation: null,
    ...tokenCounts(round.usage),
  });
  return {
    ...(usage?.reasoningTokens && { output_tokens_details: { thinking_tokens: usage.reasoningTokens } }),
    ...(usage?.native?.dialect === 'anthropic' && usage.native.value),
    ...tokenCounts(usage),
    ...(rounds.length > 1 && { iterations: rounds.map(iteration) }),
  };
}

/** Anthropic counts cached tokens apart from `input_tokens`. */
function tokenCounts(usage: Usage | undefined): JsonObject {
  const { inputTokens = 0, outputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0 } = usage ?? {};
  return {
    input_tokens: Math.max(0, inputTokens - cacheReadTokens - cacheWriteTokens),
    cache_creation_input_tokens: cacheWriteTokens,
    cache_read_input_tokens: cacheReadTokens,
    output_tokens: outputTokens,
  };
}

export function thinkingBlock({ text, options }: Omit<ReasoningPart, 'type'>): JsonObject {
  const data = options?.anthropic?.redactedData;
  return data
    ? { type: 'redacted_thinking', data }
    : { type: 'thinking', thinking: text, signature: writeSignature(options) };
}

/** The SDK parses every text block of a structured answer, so what the model says before its MCP calls is left out. */
export function showsOnlyLastText({ model }: RunRequest, { tools }: RunStart): boolean {
  return model.settings.responseFormat !== undefined && tools.length > 0;
}
