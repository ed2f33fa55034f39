import type { FinishReason, Usage } from '@toolgate/conversation';
import type { JsonObject } from '@toolgate/exact-json';
import type { RunOutcome, RunStart } from '@toolgate/runs';
import { runSummary, type RunSummary } from '../../shared/run-summary';
import { responseId } from '../item-id';
import type { ResponseRequest } from '../response-request';
import type { StoredResponse } from '../stored/response-records';

const CUT_SHORT: Partial<Record<FinishReason, string>> = {
  length: 'max_output_tokens',
  'content-filter': 'content_filter',
};

export interface ResponseObject extends StoredResponse {
  readonly status: 'in_progress' | 'completed' | 'incomplete' | 'failed';
  readonly toolgate?: RunSummary;
}

/** Every field is there from the start, with OpenAI's default where the request gave none. */
export function startedResponse({ body, given, tools }: ResponseRequest, { runId, created }: RunStart): ResponseObject {
  return {
    id: responseId(runId),
    object: 'response',
    created_at: created,
    completed_at: null,
    status: 'in_progress',
    error: null,
    incomplete_details: null,
    model: given.model,
    output: [],
    usage: null,
    previous_response_id: given.previous_response_id ?? null,
    instructions: given.instructions ?? null,
    tools: tools.shown,
    tool_choice: given.tool_choice ?? 'auto',
    parallel_tool_calls: given.parallel_tool_calls ?? true,
    max_tool_calls: given.max_tool_calls ?? null,
    max_output_tokens: given.max_output_tokens ?? null,
    text: { ...given.text, format: given.text?.format ?? { type: 'text' } },
    reasoning: { effort: null, summary: null, ...given.reasoning },
    temperature: given.temperature ?? 1,
    top_p: given.top_p ?? 1,
    presence_penalty: given.presence_penalty ?? 0,
    frequency_penalty: given.frequency_penalty ?? 0,
    top_logprobs: 0,
    truncation: given.truncation ?? 'disabled',
    store: given.store ?? true,
    background: false,
    service_tier: 'default',
    metadata: body.metadata ?? {},
    user: body.user ?? null,
    safety_identifier: body.safety_identifier ?? null,
    prompt_cache_key: given.prompt_cache_key ?? null,
  };
}

export function finishedResponse(request: ResponseRequest, outcome: RunOutcome, output: JsonObject[]): ResponseObject {
  const reason = incompleteReason(outcome);
  return {
    ...startedResponse(request, outcome),
    status: reason ? 'incomplete' : 'completed',
    completed_at: reason ? null : outcome.answered,
    incomplete_details: reason ? { reason } : null,
    model: outcome.steps.at(-1)?.round?.model ?? request.given.model,
    output,
    usage: responseUsage(outcome.usage),
    toolgate: runSummary(outcome),
  };
}

export function incompleteReason({ steps }: RunOutcome): string | undefined {
  return CUT_SHORT[steps.at(-1)?.round?.finish ?? 'stop'];
}

export function responseUsage(usage: Usage | undefined): object | null {
  if (!usage) return null;
  return {
    input_tokens: usage.inputTokens,
    input_tokens_details: { cached_tokens: usage.cacheReadTokens, cache_write_tokens: usage.cacheWriteTokens },
    output_tokens: usage.outputTokens,
    output_tokens_details: { reasoning_tokens: usage.reasoningTokens },
    total_tokens: usage.inputTokens + usage.outputTokens,
  };
}
