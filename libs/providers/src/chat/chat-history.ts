import type { Turn } from '@toolgate/conversation';
import { stringifyJson } from '@toolgate/exact-json';
import { cannotHonour } from '../cannot-honour';
import { AFTER_RESULTS } from '../history/message-order';
import type { ProviderProfile } from '../provider-profile';
import { wellFormed } from '../well-formed';
import { chatForm } from './turns-to-chat-messages';
import { validMessage } from './valid-message';

/** Lists as JSON, without their brackets. */
interface Written {
  readonly messages: Buffer;
  readonly attachments: string;
}

const COMMA = Buffer.from(',');

/** Writes the `messages` of one request's rounds, serialising and encoding each turn once. */
export class ChatHistory {
  private readonly written = new WeakMap<Turn, Written>();

  constructor(private readonly profile: ProviderProfile) {}

  /** The list without its brackets, in pieces. */
  write(turns: readonly Turn[]): Buffer[] {
    const pieces: Buffer[] = [];
    const add = (messages: Buffer): unknown =>
      pieces.length > 0 ? pieces.push(COMMA, messages) : pieces.push(messages);
    let attachments = '';
    turns.forEach((turn, index) => {
      let written = this.written.get(turn);
      if (!written) this.written.set(turn, (written = this.writeTurn(turn)));
      if (written.messages.length > 0) add(written.messages);
      if (written.attachments) attachments += (attachments && ',') + written.attachments;
      if (attachments && turns[index + 1]?.role !== 'tool') {
        if (this.profile.alternating) add(Buffer.from(stringifyJson({ role: 'assistant', content: AFTER_RESULTS })));
        add(Buffer.from(`{"role":"user","content":[${attachments}]}`));
        attachments = '';
      }
    });
    return pieces;
  }

  private writeTurn(turn: Turn): Written {
    if (
      turn.parts.some((part) => part.type === 'file' && 'url' in part.source && !part.mediaType.startsWith('image/'))
    ) {
      throw cannotHonour('messages', 'openai', 'a file that is not an image is given by URL.');
    }
    const { images, reasoning_content: extensions } = this.profile;
    const { messages, attachments } = chatForm(turn, { images, extensions });
    const valid = messages.flatMap((message) => validMessage(message, this.profile) ?? []);
    return {
      messages: Buffer.from(wellFormed(valid.map(stringifyJson).join(','))),
      attachments: attachments.map(stringifyJson).join(','),
    };
  }
}
