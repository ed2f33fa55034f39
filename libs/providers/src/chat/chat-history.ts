import type { Turn } from '@toolgate/conversation';
import { isJsonObject, stringifyJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { cannotHonour } from '../cannot-honour';
import type { ProviderProfile } from '../provider-profile';
import { replayableArguments } from '../replayable-arguments';
import { argumentsText } from './chat-messages-to-turns';
import { chatForm } from './turns-to-chat-messages';

/** Lists as JSON text, without their brackets. */
interface Written {
  readonly messages: string;
  readonly attachments: string;
}

/** Writes the `messages` of one request's rounds, serialising each turn once. */
export class ChatHistory {
  private readonly written = new Map<Turn, Written>();

  constructor(private readonly profile: ProviderProfile) {}

  write(turns: readonly Turn[]): string {
    const pieces: string[] = [];
    let attachments = '';
    turns.forEach((turn, index) => {
      let written = this.written.get(turn);
      if (!written) this.written.set(turn, (written = this.writeTurn(turn)));
      if (written.messages) pieces.push(written.messages);
      if (written.attachments) attachments += (attachments && ',') + written.attachments;
      if (attachments && turns[index + 1]?.role !== 'tool') {
        pieces.push(`{"role":"user","content":[${attachments}]}`);
        attachments = '';
      }
    });
    return `[${pieces.join(',')}]`;
  }

  private writeTurn(turn: Turn): Written {
    if (
      turn.parts.some((part) => part.type === 'file' && 'url' in part.source && !part.mediaType.startsWith('image/'))
    ) {
      throw cannotHonour('messages', 'openai', 'a file that is not an image is given by URL.');
    }
    const { images, reasoning_content: extensions } = this.profile;
    const { messages, attachments } = chatForm(turn, { images, extensions });
    const valid = turn.role === 'assistant' ? messages.map((message) => this.validMessage(message)) : messages;
    return { messages: valid.map(stringifyJson).join(','), attachments: attachments.map(stringifyJson).join(',') };
  }

  private validMessage(original: JsonObject): JsonObject {
    const message = { ...original };
    if (Array.isArray(message.tool_calls)) message.tool_calls = message.tool_calls.map(validCall);
    else if (!message.function_call && !message.audio) message.content ??= '';
    if (this.profile.reasoning_content) message.reasoning_content ??= '';
    return message;
  }
}

/** Servers that parse the history refuse a call whose arguments are not a JSON object, or that has no name. */
function validCall(call: Json): Json {
  if (!isJsonObject(call) || !isJsonObject(call.function)) return call;
  const text = argumentsText(call.function.arguments);
  const name = call.function.name || 'unnamed';
  return { ...call, function: { ...call.function, name, arguments: replayableArguments(text) ? text : '{}' } };
}
