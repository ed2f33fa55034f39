import { ID_LENGTH } from '@toolgate/contracts';
import type { ModelRequest } from '@toolgate/conversation';
import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { chatUsage, turnsToChatMessages, withCalls } from '@toolgate/providers';
import { isWaiting, resultsTurn, type RunOutcome, type RunRequest } from '@toolgate/runs';
import { runSummary } from '../shared/run-summary';

const EMPTY = { role: 'assistant', content: null, refusal: null };

/** The reply to a request that is not streamed: the model's last message, with the gateway's fields added. */
export function chatCompletion({ model }: RunRequest, outcome: RunOutcome, withMessages: boolean): object {
  const round = outcome.steps.at(-1)?.round;
  const native = round?.native?.dialect === 'openai' && !isWaiting(outcome.status) ? round.native.value : {};
  const [choice] = Array.isArray(native.choices) ? native.choices : [];
  return {
    ...native,
    id: completionId(outcome.runId),
    object: 'chat.completion',
    created: outcome.created,
    model: round?.model ?? model.model,
    choices: [
      {
        logprobs: null,
        ...(isJsonObject(choice) && choice),
        index: 0,
        message: outcome.waitingText
          ? { ...EMPTY, ...waitingFields(model, outcome.waitingText) }
          : finalMessage(outcome),
        finish_reason: finishReason(outcome),
      },
    ],
    usage: outcome.usage && chatUsage(outcome.usage),
    toolgate: toolgateField(outcome, withMessages),
  };
}

export function completionId(runId: string): string {
  return `chatcmpl-${runId.slice(-ID_LENGTH)}`;
}

/** A client would parse any content as the structured answer, so there the sentence is a refusal. */
export function waitingFields({ settings }: ModelRequest, text: string): JsonObject {
  return settings.responseFormat ? { refusal: text } : { content: text };
}

/** Of the last round's calls, the app sees only those to its own functions. */
export function finalMessage(outcome: RunOutcome): JsonObject {
  const turn = outcome.steps.at(-1)?.round?.turn;
  if (!turn) return EMPTY;
  const handed = new Map(outcome.functionCalls.map((call) => [call.id, outcome.handedId(call)]));
  const [message] = turnsToChatMessages([withCalls(turn, ({ id }) => handed.get(id) ?? null)]);
  return { ...EMPTY, ...message };
}

export function finishReason({ steps, status, functionCalls }: RunOutcome): string {
  const round = steps.at(-1)?.round;
  if (!round || isWaiting(status)) return 'stop';
  if (round.finish === 'tool-calls') return functionCalls.length > 0 ? 'tool_calls' : 'stop';
  return round.finish === 'content-filter' ? 'content_filter' : round.finish;
}

export function toolgateField(outcome: RunOutcome, withMessages: boolean): object | undefined {
  const summary = runSummary(outcome);
  return summary && withMessages ? { ...summary, messages: hiddenMessages(outcome) } : summary;
}

/** The rounds whose calls all have results, to go in front of the reply's message in the app's history. */
function hiddenMessages({ steps }: RunOutcome): JsonObject[] {
  return turnsToChatMessages(
    steps.flatMap((step) => {
      const { round, calls } = step;
      if (!round || calls.length === 0 || calls.some(({ state }) => state.state === 'held')) return [];
      const own = new Set(calls.map(({ part }) => part.id));
      return [withCalls(round.turn, ({ id }) => (own.has(id) ? id : null)), resultsTurn(step)];
    }),
  );
}
