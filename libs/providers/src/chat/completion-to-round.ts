import type { FinishReason, Round } from '@toolgate/conversation';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { callIds } from '../call-ids';
import type { Upstream } from '../upstream';
import { argumentsText, chatMessageToTurn } from './chat-messages-to-turns';
import { readChatUsage } from './chat-usage';

const CUT_SHORT = new Map<unknown, FinishReason>([
  ['length', 'length'],
  ['model_length', 'length'],
  ['max_tokens', 'length'],
  ['content_filter', 'content-filter'],
]);
/** How OpenRouter, vLLM and DeepSeek say that generation broke off. */
const FAILED = new Set<unknown>(['error', 'abort', 'insufficient_system_resource']);

export function completionToRound(completion: Json, upstream: Pick<Upstream, 'fault' | 'reported'>): Round {
  if (!isJsonObject(completion)) throw upstream.fault('sent an answer that is not a completion');
  if (completion.error) throw upstream.reported(completion);
  const first = Array.isArray(completion.choices) ? completion.choices[0] : undefined;
  const { message: written, ...choice }: JsonObject = isJsonObject(first) ? first : {};
  if (choice.error) throw upstream.reported(choice);
  if (!isJsonObject(written)) throw upstream.fault('sent an answer that has no message');
  if (FAILED.has(choice.finish_reason)) throw upstream.fault('broke off its answer');

  const { tool_calls: writtenCalls, ...rest } = written;
  const message: JsonObject = { ...rest, role: 'assistant' };
  const calls = Array.isArray(writtenCalls) ? writtenCalls.filter(isJsonObject) : [];
  if (calls.length > 0) {
    const idFor = callIds();
    message.tool_calls = calls.map((call) => wholeCall(call, idFor(call.id)));
  }
  return {
    turn: chatMessageToTurn(message),
    finish: CUT_SHORT.get(choice.finish_reason) ?? (calls.length > 0 ? 'tool-calls' : 'stop'),
    usage: readChatUsage(completion.usage),
    model: typeof completion.model === 'string' ? completion.model : undefined,
    native: { dialect: 'openai', value: { ...completion, choices: [choice] } },
  };
}

function wholeCall(call: JsonObject, id: string): JsonObject {
  if (isJsonObject(call.custom) && !call.function) return { ...call, id, type: 'custom' };
  const target = isJsonObject(call.function) ? call.function : {};
  const text = argumentsText(target.arguments);
  return { ...call, id, type: 'function', function: { ...target, arguments: text.trim() ? text : '{}' } };
}
