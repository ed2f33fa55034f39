import { refusalOf, type ReasoningPart, type Round, type TextPart, type ToolCallPart } from '@toolgate/conversation';
import type { Json, JsonObject } from '@toolgate/exact-json';
import type { RunOutcome, RunRequest } from '@toolgate/runs';
import { NOTICE } from '../carried-state';

/** A call that was cut short is not handed to the app to run. */
export function appCalls({ steps, functionCalls }: RunOutcome): readonly ToolCallPart[] {
  return steps.at(-1)?.round?.finish === 'tool-calls' ? functionCalls : [];
}

/**
 * What ends the message and is in none of its rounds' parts. Clients parse every text block of a structured answer, so
 * there a waiting run speaks in a thinking block, which still comes back in the history.
 */
export function closingPart({ model }: RunRequest, outcome: RunOutcome): TextPart | ReasoningPart | undefined {
  const { waitingText, steps } = outcome;
  if (model.settings.responseFormat)
    return waitingText ? { type: 'reasoning', text: waitingText, options: NOTICE } : undefined;
  const round = steps.at(-1)?.round;
  // Anthropic's own refusal is only in `stop_details`.
  const text = waitingText ?? (round && round.native?.dialect !== 'anthropic' ? refusalOf(round.turn) : undefined);
  return text ? { type: 'text', text } : undefined;
}

export function messageStop({ model }: RunRequest, outcome: RunOutcome): JsonObject {
  if (outcome.waitingText && model.settings.responseFormat) return refusal(outcome.waitingText);
  const round = outcome.steps.at(-1)?.round;
  if (!round || round.finish === 'tool-calls') return stop(appCalls(outcome).length > 0 ? 'tool_use' : 'end_turn');
  const { stop_reason, stop_sequence = null, stop_details = null } = anthropicFields(round);
  if (stop_reason && stop_reason !== 'tool_use') return { stop_reason, stop_sequence, stop_details };
  if (round.finish === 'length') return stop('max_tokens');
  const explanation = refusalOf(round.turn) ?? null;
  return round.finish === 'content-filter' || explanation ? refusal(explanation) : stop('end_turn');
}

function stop(reason: string): JsonObject {
  return { stop_reason: reason, stop_sequence: null, stop_details: null };
}

function refusal(explanation: string | null): JsonObject {
  return { ...stop('refusal'), stop_details: { type: 'refusal', category: null, explanation } };
}

/** What Anthropic cleared from the context of the last round, which had the whole history. */
export function contextManagement({ steps }: RunOutcome): Json {
  return anthropicFields(steps.at(-1)?.round).context_management ?? null;
}

export function anthropicFields(round: Round | null | undefined): JsonObject {
  return round?.native?.dialect === 'anthropic' ? round.native.value : {};
}
