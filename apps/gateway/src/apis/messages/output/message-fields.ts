import { ID_LENGTH } from '@toolgate/contracts';
import type { ReasoningPart, Round, ToolCallPart, Usage } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';
import { awaitingSentence, type RunOutcome, type RunRequest, type RunStart } from '@toolgate/runs';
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
    usage: messageUsage(undefined),
  };
}

/** Anthropic counts cached tokens apart from `input_tokens`. */
export function messageUsage(usage: Usage | undefined): JsonObject {
  const { inputTokens = 0, outputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0, native } = usage ?? {};
  return {
    ...(usage?.reasoningTokens && { output_tokens_details: { thinking_tokens: usage.reasoningTokens } }),
    ...(native?.dialect === 'anthropic' && native.value),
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

/** A call that was cut short is not handed to the app to run. */
export function appCalls({ steps, functionCalls }: RunOutcome): readonly ToolCallPart[] {
  return steps.at(-1)?.round?.finish === 'tool-calls' ? functionCalls : [];
}

/** Text that ends the message and is in none of its rounds' parts. */
export function closingText(outcome: RunOutcome): string | undefined {
  return outcome.status === 'awaiting_approval'
    ? awaitingSentence(outcome.runId)
    : refusalOf(outcome.steps.at(-1)?.round);
}

export function messageStop(outcome: RunOutcome): JsonObject {
  const round = outcome.steps.at(-1)?.round;
  const stop = (reason: string): JsonObject => ({ stop_reason: reason, stop_sequence: null });
  if (!round || round.finish === 'tool-calls') return stop(appCalls(outcome).length > 0 ? 'tool_use' : 'end_turn');
  const { stop_reason, stop_sequence = null } = round.native?.dialect === 'anthropic' ? round.native.value : {};
  if (stop_reason && stop_reason !== 'tool_use') return { stop_reason, stop_sequence };
  if (round.finish === 'length') return stop('max_tokens');
  return stop(round.finish === 'content-filter' || refusalOf(round) ? 'refusal' : 'end_turn');
}

function refusalOf(round: Round | null | undefined): string | undefined {
  const refusal = round?.turn.native?.value.refusal;
  return typeof refusal === 'string' ? refusal : undefined;
}
