import { invalidField, parseInput } from '@toolgate/contracts';
import type { Dialect, Part, Turn } from '@toolgate/conversation';
import type { Json } from '@toolgate/exact-json';
import { readCallId, readSignature, type CallOrigin } from '../carried-state';
import { contentParts } from './content-blocks';
import {
  messageSchema,
  systemSchema,
  type AssistantBlock,
  type CallBlock,
  type ResultBlock,
  type UserBlock,
} from './message-schema';

export interface PastCall {
  readonly block: CallBlock;
  readonly param: string;
  /** Known if the gateway made the block. */
  readonly origin: CallOrigin | undefined;
  result?: ResultBlock;
}

/** One answer of the model. An assistant message holds as many as its run had. */
export interface PastRound {
  readonly role: 'round';
  /** Text and reasoning. */
  readonly said: Part[];
  readonly calls: PastCall[];
}

export type History = readonly (Turn | PastRound)[];

export function parseHistory(system: Json | undefined, messages: readonly Json[], kind: Dialect): History {
  const reader = new HistoryReader(kind);
  reader.instruct(parseInput(systemSchema, system ?? [], ['system']));
  messages.forEach((value, index) => {
    const message = parseInput(messageSchema, value, ['messages', index]);
    const at = `messages[${index}].content`;
    if (message.role === 'system') reader.instruct(message.content);
    else if (message.role === 'user') reader.readUser(message.content, at);
    else message.content.forEach((block, place) => reader.readAssistant(block, `${at}[${place}]`));
  });
  return reader.entries;
}

class HistoryReader {
  readonly entries: (Turn | PastRound)[] = [];
  private round: PastRound | undefined;
  /** The round's calls that have no result yet, by the id of their block. */
  private readonly unanswered = new Map<string, PastCall>();
  /** Whether the model has had the round's results, so that what it says next is another round. */
  private answered = false;
  private hasAppCall = false;

  constructor(private readonly kind: Dialect) {}

  instruct(blocks: Extract<UserBlock, { type: 'text' }>[]): void {
    const parts = blocks.flatMap((block) => (block.text ? contentParts(block) : []));
    if (parts.length > 0) this.entries.push({ role: 'system', parts });
  }

  readUser(blocks: UserBlock[], at: string): void {
    const parts = blocks.flatMap((block, place) => {
      if (block.type !== 'tool_result') return contentParts(block, this.kind);
      this.answer(block, `${at}[${place}]`);
      return [];
    });
    if (parts.length > 0) this.entries.push({ role: 'user', parts });
    this.round = undefined;
  }

  readAssistant(block: AssistantBlock, param: string): void {
    // A replayed listing decides nothing: tools are always discovered.
    if (block.type === 'mcp_tool_listing') return;
    if (block.type === 'mcp_tool_result') return this.answer(block, param);
    if (block.type !== 'tool_use' && block.type !== 'mcp_tool_use') {
      return void this.roundFor(undefined).said.push(...saidParts(block, param));
    }
    const call = { block, param, origin: readCallId(block.id, `${param}.id`) };
    this.roundFor(call.origin).calls.push(call);
    if (this.unanswered.has(block.id)) throw invalidField(`${param}.id`, 'another call of this turn has the same id');
    this.unanswered.set(block.id, call);
    this.hasAppCall ||= block.type === 'tool_use';
  }

  private answer(block: ResultBlock, param: string): void {
    const call = this.unanswered.get(block.tool_use_id);
    if (!call) throw invalidField(`${param}.tool_use_id`, 'it answers no open call of the turn before it');
    this.unanswered.delete(block.tool_use_id);
    call.result = block;
    this.answered = true;
  }

  /** A call to the app's own tool is answered in the next message, so nothing in this one comes after its round. */
  private roundFor(origin: CallOrigin | undefined): PastRound {
    const { round } = this;
    const sibling = origin !== undefined && origin.round === round?.calls[0]?.origin?.round;
    if (round && (!this.answered || this.hasAppCall || sibling)) return round;
    this.unanswered.clear();
    this.answered = this.hasAppCall = false;
    this.round = { role: 'round', said: [], calls: [] };
    this.entries.push(this.round);
    return this.round;
  }
}

function saidParts(
  block: Extract<AssistantBlock, { type: 'text' | 'thinking' | 'redacted_thinking' }>,
  param: string,
): Part[] {
  if (block.type === 'text') return contentParts(block);
  if (block.type === 'thinking') {
    return [{ type: 'reasoning', text: block.thinking, options: readSignature(block.signature, `${param}.signature`) }];
  }
  return [{ type: 'reasoning', text: '', options: { anthropic: { redactedData: block.data } } }];
}
