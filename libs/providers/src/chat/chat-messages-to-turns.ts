import { invalidField } from '@toolgate/contracts';
import type { FilePart, Part, TextPart, ToolCallPart, Turn, VendorOptions } from '@toolgate/conversation';
import { isJsonObject, stringifyJson, type Json, type JsonObject } from '@toolgate/exact-json';

/** One turn a message. What has no part stays in `native` only; `unportableContent` finds it. */
export function chatMessagesToTurns(messages: readonly Json[]): Turn[] {
  return messages.map((message, index) => {
    if (!isJsonObject(message)) throw invalidField(`messages[${index}]`, 'expected an object');
    if (typeof message.role !== 'string') throw invalidField(`messages[${index}].role`, 'expected a string');
    return chatMessageToTurn(message);
  });
}

export function chatMessageToTurn(message: JsonObject): Turn {
  const { role, tool_calls: calls } = message;
  const native = { dialect: 'openai', value: message } as const;
  const content = contentParts(message.content);
  if (role === 'tool') {
    const callId = asText(message.tool_call_id);
    return { role, parts: [{ type: 'tool-result', callId, content, isError: false }], native };
  }
  if (role !== 'assistant') {
    return { role: role === 'system' || role === 'developer' ? 'system' : 'user', parts: content, native };
  }
  const parts: Part[] = content;
  const reasoning = reasoningOf(message);
  if (reasoning) parts.unshift({ type: 'reasoning', text: reasoning });
  if (Array.isArray(calls)) for (const call of calls) if (isJsonObject(call)) parts.push(callPart(call));
  return { role, parts, native };
}

/** What a chat message holds that its turn's parts do not, and that would change the answer. */
export function unportableContent({ role, content, audio, function_call, tool_calls }: JsonObject): string | null {
  if (!['system', 'developer', 'user', 'assistant', 'tool'].includes(asText(role)))
    return 'a message has an unknown role';
  if (audio || function_call) return `a message has '${audio ? 'audio' : 'function_call'}'`;
  if (Array.isArray(tool_calls) && tool_calls.some((call) => !isJsonObject(call) || !isJsonObject(call.function))) {
    return 'a message has a call that is not to a function';
  }
  if (typeof content === 'string' || content === null || content === undefined) return null;
  if (!Array.isArray(content)) return 'the content of a message is neither text nor a list';
  const lost = content.find((item) => contentPart(item) === null && !isThinking(item));
  if (lost === undefined) return null;
  return `a message has content of type '${isJsonObject(lost) ? asText(lost.type).slice(0, 64) : typeof lost}' in a form that it cannot take`;
}

/** Servers differ on the field's name, and Mistral and Databricks put it in the content. */
export function reasoningOf({ reasoning_content, reasoning, reasoning_text, content }: JsonObject): string {
  const named = asText(reasoning_content) || asText(reasoning) || asText(reasoning_text);
  return named || (Array.isArray(content) ? thoughtText(content.filter(isThinking)) : '');
}

function isThinking(item: Json): boolean {
  return isJsonObject(item) && ['thinking', 'reasoning', 'redacted_thinking'].includes(asText(item.type));
}

function thoughtText(value: Json | undefined): string {
  if (Array.isArray(value)) return value.map(thoughtText).join('');
  return isJsonObject(value)
    ? thoughtText(value.thinking ?? value.summary ?? value.reasoning ?? value.text)
    : asText(value);
}

/** A model's message or delta as clients read it: its content is text, and not a list of text and thinking. */
export function withReasoningApart(message: JsonObject): JsonObject {
  const { role, content } = message;
  if (!Array.isArray(content) || (role ?? 'assistant') !== 'assistant') return message;
  const parts = content.filter((item) => !isThinking(item)).map(contentPart);
  if (!parts.every((part) => part?.type === 'text')) return message;
  const text = parts.map((part) => part.text).join('');
  return { ...message, content: text, reasoning_content: reasoningOf(message) || undefined };
}

/** Some servers write arguments as an object, and some leave them out. */
export function argumentsText(written: Json | undefined): string {
  return typeof written === 'string'
    ? written
    : written === null || written === undefined
      ? ''
      : stringifyJson(written);
}

export function contentParts(content: Json | undefined): (TextPart | FilePart)[] {
  if (Array.isArray(content)) return content.flatMap((item) => contentPart(item) ?? []);
  return typeof content === 'string' && content !== '' ? [{ type: 'text', text: content }] : [];
}

function contentPart(item: Json): TextPart | FilePart | null {
  if (!isJsonObject(item)) return null;
  const { type, cache_control: cacheControl } = item;
  const body = item[asText(type)];
  const options = isJsonObject(cacheControl) ? { anthropic: { cacheControl } } : undefined;
  if (type === 'text' || type === 'refusal')
    return typeof body === 'string' ? { type: 'text', text: body, options } : null;
  if (!isJsonObject(body)) return null;
  if (type === 'image_url' && typeof body.url === 'string') {
    const detail: VendorOptions = body.detail ? { openai: { imageDetail: body.detail } } : {};
    const file = dataFile(body.url) ?? { type: 'file', mediaType: 'image/*', source: { url: body.url } };
    return { ...file, options: { ...options, ...detail } };
  }
  if (type === 'input_audio' && typeof body.data === 'string') {
    const mediaType = body.format === 'mp3' ? 'audio/mpeg' : `audio/${asText(body.format)}`;
    return { type: 'file', mediaType, source: { base64: body.data } };
  }
  const file = type === 'file' ? dataFile(asText(body.file_data)) : null;
  return file && { ...file, filename: asText(body.filename) || undefined, options };
}

function dataFile(url: string): FilePart | null {
  const [head, mediaType] = /^data:([^;,]{1,255})[^,]{0,255};base64,/.exec(url) ?? [];
  return head && mediaType ? { type: 'file', mediaType, source: { base64: url.slice(head.length) } } : null;
}

function callPart(call: JsonObject): ToolCallPart {
  const target = call.function ?? call.custom;
  const { name, arguments: written, input }: JsonObject = isJsonObject(target) ? target : {};
  const part = {
    type: 'tool-call',
    id: asText(call.id),
    name: asText(name),
    arguments: argumentsText(written ?? input),
  } as const;
  const google = isJsonObject(call.extra_content) ? call.extra_content.google : undefined;
  return isJsonObject(google) ? { ...part, options: { google: { thoughtSignature: google.thought_signature } } } : part;
}

function asText(value: Json | undefined): string {
  return typeof value === 'string' ? value : '';
}
