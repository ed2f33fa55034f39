import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import type { ProviderProfile } from '../provider-profile';
import { replayableArguments } from '../replayable-arguments';
import { NOTHING_SAID } from '../result-content';
import { argumentsText } from './chat-messages-to-turns';

/** What Gemini takes in place of a signature that was lost, or that another model never gave. */
const NO_SIGNATURE = { google: { thought_signature: 'skip_thought_signature_validator' } };

/** A message of the history as the provider takes it. Undefined if it is better left out. */
export function validMessage(original: JsonObject, profile: ProviderProfile): JsonObject | undefined {
  const { role, content, name, tool_call_id, tool_calls: written, prefix } = original;
  const message: JsonObject = profile.extra_fields
    ? { ...original }
    : { role, content, name: role === 'tool' ? name : undefined, tool_call_id, prefix };
  const calls = Array.isArray(written) && written.length > 0 ? written : undefined;
  const speaksOtherwise = Boolean(calls ?? message.function_call ?? message.audio);
  if (role === 'assistant') {
    message.tool_calls = calls?.map((call, index) => validCall(call, index, profile));
    if (!speaksOtherwise) message.content ??= profile.extra_fields ? '' : (original.refusal ?? '');
    if (profile.reasoning_content) message.reasoning_content ??= '';
  }
  if (!profile.structured_content) message.content = asText(message.content ?? '');
  if (profile.empty_content) return message;

  if (Array.isArray(message.content)) message.content = message.content.filter((part) => !isBlank(part));
  if (!isBlank(message.content)) return message;
  if (role !== 'assistant') return { ...message, content: NOTHING_SAID };
  return speaksOtherwise ? { ...message, content: profile.structured_content ? null : '' } : undefined;
}

/** Servers that parse the history refuse a call whose arguments are not a JSON object, or that has no name. */
function validCall(call: Json, index: number, profile: ProviderProfile): Json {
  if (!isJsonObject(call) || !isJsonObject(call.function)) return call;
  const text = argumentsText(call.function.arguments);
  const target = { name: call.function.name || 'unnamed', arguments: replayableArguments(text) ? text : '{}' };
  if (!profile.extra_fields) return { id: call.id, type: 'function', function: target };
  const valid: JsonObject = { ...call, function: { ...call.function, ...target } };
  if (profile.thought_signatures && index === 0) valid.extra_content ??= NO_SIGNATURE;
  return valid;
}

function asText(content: Json): Json {
  if (!Array.isArray(content)) return content;
  const texts = content.map((part) => isJsonObject(part) && part.type === 'text' && part.text);
  return texts.every((text) => typeof text === 'string') ? texts.join('\n\n') : content;
}

function isBlank(content: Json | undefined): boolean {
  if (isJsonObject(content)) return content.type === 'text' && isBlank(content.text);
  return typeof content === 'string' ? content.trim() === '' : !Array.isArray(content) || content.length === 0;
}
