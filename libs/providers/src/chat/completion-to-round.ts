import type { Round } from '@toolgate/conversation';
import { isJsonObject, stringifyJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { callIds } from '../call-ids';
import { brokeOff, endingOf } from '../round-ending';
import type { Upstream } from '../upstream';
import { argumentsText, chatMessageToTurn } from './chat-messages-to-turns';
import { readChatUsage } from './chat-usage';
import { withoutRepeat } from './resent-arguments';

export function completionToRound(completion: Json, upstream: Pick<Upstream, 'fault' | 'reported'>): Round {
  if (!isJsonObject(completion)) throw upstream.fault('sent an answer that is not a completion');
  if (completion.error) throw upstream.reported(completion);
  const first = Array.isArray(completion.choices) ? completion.choices[0] : undefined;
  const { message: written, ...choice }: JsonObject = isJsonObject(first) ? first : {};
  if (choice.error) throw upstream.reported(choice);
  if (!isJsonObject(written)) throw upstream.fault('sent an answer that has no message');
  // Some servers give no reason for an answer that is whole.
  const ending = choice.finish_reason ? endingOf(choice.finish_reason) : 'stop';
  if (!ending) throw upstream.fault(brokeOff(choice.finish_reason));

  const { tool_calls: writtenCalls, ...rest } = written;
  const message: JsonObject = { ...rest, role: 'assistant' };
  const calls = Array.isArray(writtenCalls) ? distinct(writtenCalls.filter(isJsonObject)) : [];
  if (calls.length > 0) {
    const idFor = callIds();
    message.tool_calls = calls.map((call) => wholeCall(call, idFor(call.id)));
  }
  return {
    turn: chatMessageToTurn(message),
    finish: ending === 'stop' && calls.length > 0 ? 'tool-calls' : ending,
    usage: readChatUsage(completion.usage),
    model: typeof completion.model === 'string' ? completion.model : undefined,
    native: { dialect: 'openai', value: { ...completion, choices: [choice] } },
  };
}

/** A call that the server sent again, under its own id, must not run twice. */
function distinct(calls: JsonObject[]): JsonObject[] {
  if (calls.length < 2) return calls;
  const seen = new Set<string>();
  return calls.filter(({ id, function: target, custom }) => {
    const identity = stringifyJson([id, target ?? custom]);
    return !id || (!seen.has(identity) && seen.add(identity));
  });
}

function wholeCall(call: JsonObject, id: string): JsonObject {
  if (isJsonObject(call.custom) && !call.function) return { ...call, id, type: 'custom' };
  const target = isJsonObject(call.function) ? call.function : {};
  const text = withoutRepeat(argumentsText(target.arguments));
  return { ...call, id, type: 'function', function: { ...target, arguments: text.trim() ? text : '{}' } };
}
