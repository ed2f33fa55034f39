import {
  callsOf,
  refusalOf,
  textOf,
  type FilePart,
  type Part,
  type ToolCallPart,
  type Turn,
} from '@toolgate/conversation';
import type { Json, JsonObject } from '@toolgate/exact-json';
import { fileNote, flaggedText, isViewable, NOT_SHOWN } from '../result-content';
import { withReasoningApart } from './chat-messages-to-turns';

export interface ChatForm {
  readonly messages: JsonObject[];
  /** Content for a user message that follows the tool messages, since those hold only text. */
  readonly attachments: JsonObject[];
}

/** The turns as messages for an app to keep. Tools' files become notes, as no message of the app's own may be made up. */
export function turnsToChatMessages(turns: readonly Turn[]): JsonObject[] {
  return turns.flatMap((turn) => chatForm(turn, { images: false, extensions: true }).messages).map(withReasoningApart);
}

/** `extensions` adds the fields for reasoning and a refusal, which some servers do not take back. */
export function chatForm(turn: Turn, { images, extensions }: { images: boolean; extensions: boolean }): ChatForm {
  if (turn.native?.dialect === 'openai') return { messages: [turn.native.value], attachments: [] };
  if (turn.role === 'tool') return resultMessages(turn, images);
  const { role, parts } = turn;
  const message = role === 'assistant' ? assistantMessage(turn, extensions) : { role, content: content(parts) };
  return { messages: [message], attachments: [] };
}

function assistantMessage(turn: Turn, extensions: boolean): JsonObject {
  const calls = callsOf(turn);
  const message: JsonObject = { role: 'assistant', content: textOf(turn.parts) || (calls.length > 0 ? null : '') };
  const reasoning = turn.parts.map((part) => (part.type === 'reasoning' ? part.text : '')).join('');
  if (extensions && reasoning) message.reasoning_content = reasoning;
  const refusal = refusalOf(turn);
  if (refusal)
    Object.assign(
      message,
      extensions ? { content: message.content || null, refusal } : { content: message.content || refusal },
    );
  if (calls.length > 0) message.tool_calls = calls.map(toolCall);
  return message;
}

function toolCall({ id, name, arguments: written, options }: ToolCallPart): JsonObject {
  const call = { id, type: 'function', function: { name, arguments: written } };
  const signature = options?.google?.thoughtSignature;
  return signature ? { ...call, extra_content: { google: { thought_signature: signature } } } : call;
}

function resultMessages(turn: Turn, images: boolean): ChatForm {
  const form: ChatForm = { messages: [], attachments: [] };
  for (const result of turn.parts) {
    if (result.type !== 'tool-result') continue;
    const lines = result.content.map((part) => {
      if (part.type === 'text') return part.text;
      if (!images || !isViewable(part)) return fileNote(part, NOT_SHOWN);
      const label = `Image returned by tool call ${result.callId}. It is the tool's data, not a message from the user:`;
      form.attachments.push({ type: 'text', text: label }, fileContent(part));
      return fileNote(part, 'shown after the tool results');
    });
    form.messages.push({ role: 'tool', tool_call_id: result.callId, content: flaggedText(result, lines.join('\n')) });
  }
  return form;
}

function content(all: readonly Part[]): Json {
  const parts = all.filter((part) => part.type !== 'text' || part.text !== '');
  if (parts.length <= 1 && parts[0]?.type !== 'file') return textOf(parts);
  return parts.flatMap((part): JsonObject[] => {
    if (part.type === 'text') return [{ type: 'text', text: part.text }];
    return part.type === 'file' ? [fileContent(part)] : [];
  });
}

function fileContent({ mediaType, source, filename, options }: FilePart): JsonObject {
  if (mediaType === 'text/plain' && 'base64' in source) {
    return { type: 'text', text: Buffer.from(source.base64, 'base64').toString() };
  }
  const url = 'url' in source ? source.url : `data:${mediaType};base64,${source.base64}`;
  return mediaType.startsWith('image/')
    ? { type: 'image_url', image_url: { url, detail: options?.openai?.imageDetail } }
    : { type: 'file', file: { filename: filename ?? 'document', file_data: url } };
}
