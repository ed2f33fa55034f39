import type { Part, Round, Usage } from '@toolgate/conversation';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { callIds } from '../call-ids';
import { brokeOff, endingOf } from '../round-ending';
import type { AnswerCheck } from '../sdk/answer-check';
import type { Upstream } from '../upstream';
import { asText, itemToCall } from './call-items';
import { itemToParts, objectsOf, refusalIn } from './item-to-parts';

/** `check` has seen the whole answer. */
export function responseToRound(response: JsonObject, check: AnswerCheck, upstream: Pick<Upstream, 'fault'>): Round {
  if (!Array.isArray(response.output)) throw upstream.fault("sent an answer that is not of kind 'openai-responses'");
  // The API gives a reason only for an answer that is incomplete.
  const { reason } = fieldsOf(response.incomplete_details);
  const ending = reason ? endingOf(reason) : 'stop';
  if (!ending) throw upstream.fault(brokeOff(reason));
  const problem = ending === 'stop' ? check.problem() : undefined;
  if (problem) throw upstream.fault(problem);

  const idFor = callIds();
  const items = objectsOf(response.output);
  const parts = items.flatMap((item): Part[] => {
    const call = itemToCall(item);
    if (!call) return itemToParts(item);
    return [{ ...call, id: idFor(item.call_id), arguments: call.arguments.trim() || '{}' }];
  });
  return {
    turn: { role: 'assistant', parts, refusal: items.map(refusalIn).join('') || undefined },
    finish: ending === 'stop' && parts.some(({ type }) => type === 'tool-call') ? 'tool-calls' : ending,
    usage: readResponseUsage(response.usage),
    model: asText(response.model) || undefined,
  };
}

export function readResponseUsage(usage: Json | undefined): Usage | undefined {
  if (!isJsonObject(usage)) return undefined;
  const count = (value: Json | undefined): number => (typeof value === 'number' ? value : 0);
  const input = fieldsOf(usage.input_tokens_details);
  return {
    inputTokens: count(usage.input_tokens),
    outputTokens: count(usage.output_tokens),
    cacheReadTokens: count(input.cached_tokens),
    cacheWriteTokens: count(input.cache_write_tokens),
    reasoningTokens: count(fieldsOf(usage.output_tokens_details).reasoning_tokens),
    native: { dialect: 'openai-responses', value: usage },
  };
}

export function fieldsOf(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}
