import { invalidField, parseInput } from '@toolgate/contracts';
import type { Dialect, Part, ToolResultPart, Turn } from '@toolgate/conversation';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { NOTICE_SIGNATURE, readCallId, readSignature, type CarriedCall } from '../carried-state';
import { asMcpBlock } from '../search-blocks';
import { cacheMark, contentParts, isPdf, nativeBlock, resultParts } from './content-blocks';
import {
  messageSchema,
  systemSchema,
  type AssistantBlock,
  type CallBlock,
  type ResultBlock,
  type SystemMessage,
  type UserBlock,
} from './message-schema';
import { isAttribution } from './request-identity';
import type { ToolChange } from './tool-changes';

export interface PastCall {
  readonly block: CallBlock;
  readonly param: string;
  /** Known if the gateway made the block. */
  readonly carried: CarriedCall | undefined;
  /** The id that the provider is to see, or one from which the engine restores the rounds before the call. */
  readonly id: string;
  result?: Omit<ToolResultPart, 'type' | 'callId'>;
}

/** One answer of the model. An assistant message holds as many as its run had. */
export interface PastRound {
  readonly role: 'round';
  /** Text and reasoning. */
  readonly said: Part[];
  readonly calls: PastCall[];
}

export interface Effort {
  readonly value: string;
  readonly param: string;
  /** Whether it was set before the first turn, and so holds for the whole request. */
  readonly opening: boolean;
}

export interface History {
  readonly entries: readonly (Turn | PastRound)[];
  /** Oldest first. */
  readonly toolChanges: readonly ToolChange[];
  /** The last that a system message has set. */
  readonly effort: Effort | undefined;
  /** What only Anthropic reads, and any other provider can do without. */
  readonly hints: ReadonlySet<string>;
}

export function parseHistory(system: Json | undefined, values: readonly Json[], kind: Dialect): History {
  const reader = new HistoryReader(kind);
  reader.instruct(parseInput(systemSchema, system ?? [], ['system']));
  const messages = values.map((value, index) => parseInput(messageSchema, withMcpSearches(value), ['messages', index]));
  const lastUser = messages.findLastIndex(({ role }) => role === 'user');
  messages.forEach((message, index) => {
    const at = `messages[${index}].content`;
    if (message.role === 'system') reader.readSystem(message, values[index] as JsonObject, index, index < lastUser);
    else if (message.role === 'user') reader.readUser(message.content, at);
    else message.content.forEach((block, place) => reader.readAssistant(block, `${at}[${place}]`));
  });
  return reader;
}

function withMcpSearches(message: Json): Json {
  if (!isJsonObject(message) || message.role !== 'assistant' || !Array.isArray(message.content)) return message;
  return { ...message, content: message.content.map(asMcpBlock) };
}

class HistoryReader implements History {
  readonly entries: (Turn | PastRound)[] = [];
  readonly toolChanges: ToolChange[] = [];
  readonly hints = new Set<string>();
  effort: Effort | undefined;
  private begun = false;
  private round: PastRound | undefined;
  /** The round's calls that have no result yet, by the id of their block. */
  private readonly unanswered = new Map<string, PastCall>();
  /** Whether the model has had the round's results, so that what it says next is another round. */
  private answered = false;
  private hasAppCall = false;
  /** Whether the reply being read has had an MCP block. LangChain drops them all. */
  private keepsMcpBlocks = false;

  constructor(private readonly kind: Dialect) {}

  instruct(blocks: Extract<UserBlock, { type: 'text' }>[]): void {
    const read = blocks.filter((block) => block.text && (this.kind === 'anthropic' || !isAttribution(block)));
    if (read.length > 0) this.entries.push({ role: 'system', parts: read.flatMap((block) => contentParts(block)) });
  }

  /** One before the first turn joins the system prompt. `outlived`: the user has spoken since. */
  readSystem(message: SystemMessage, value: JsonObject, index: number, outlived: boolean): void {
    const blocks = message.content ?? [];
    const opening = !this.begun;
    if (this.unanswered.size === 0) this.round = undefined;
    blocks.forEach((block, place) => {
      if (block.type === 'text') return;
      if (opening) throw invalidField(`messages[${index}].content[${place}]`, "before the first turn, use 'tools'");
      this.toolChanges.push({ ...block, at: ['messages', index, 'content', place, 'tool'] });
    });
    const { effort, ...others } = message.output_config ?? {};
    if (effort) this.effort = { value: effort, param: `messages[${index}].output_config.effort`, opening };
    for (const name of Object.keys(others)) this.hints.add(`messages[].output_config.${name}`);

    const cleared = outlived && message.clear_at === 'next_user_message';
    const texts = cleared ? [] : blocks.filter((block) => block.type === 'text');
    if (this.kind !== 'anthropic' || opening) return this.instruct(texts);
    const parts = texts.flatMap((block) => contentParts(block));
    this.entries.push({ role: 'system', parts, native: { dialect: 'anthropic', value } });
  }

  readUser(blocks: UserBlock[], at: string): void {
    this.begun = true;
    const parts = blocks.flatMap((block, place) => {
      if (block.type !== 'tool_result') return contentParts(block, this.kind);
      this.answer(block, `${at}[${place}]`);
      return this.kind === 'anthropic' ? [] : (block.content ?? []).filter(isPdf).flatMap((pdf) => contentParts(pdf));
    });
    if (parts.length > 0) this.entries.push({ role: 'user', parts });
    this.round = undefined;
    this.keepsMcpBlocks = false;
  }

  readAssistant(block: AssistantBlock, param: string): void {
    this.begun = true;
    // A replayed listing decides nothing: tools are always discovered.
    if (block.type === 'mcp_tool_listing') return;
    if (block.type === 'mcp_tool_result') return this.answer(block, param);
    if (block.type !== 'tool_use' && block.type !== 'mcp_tool_use') {
      const parts = saidParts(block, param);
      if (!parts) this.hints.add(block.type);
      return void this.roundFor(undefined).said.push(...(parts ?? [nativeBlock(block, '')]));
    }
    const carried = readCallId(block.id, `${param}.id`);
    this.keepsMcpBlocks ||= block.type === 'mcp_tool_use';
    const handed = this.keepsMcpBlocks ? undefined : carried?.extras?.handed;
    const call = { block, param, carried, id: handed ?? carried?.id ?? block.id };
    this.roundFor(call.carried).calls.push(call);
    if (this.unanswered.has(block.id)) throw invalidField(`${param}.id`, 'another call of this turn has the same id');
    this.unanswered.set(block.id, call);
    this.hasAppCall ||= block.type === 'tool_use';
  }

  private answer(block: ResultBlock, param: string): void {
    const call = this.unanswered.get(block.tool_use_id);
    if (!call) throw invalidField(`${param}.tool_use_id`, 'it answers no open call of the turn before it');
    this.unanswered.delete(block.tool_use_id);
    const blocks = block.content ?? [];
    for (const each of blocks) {
      if (each.type === 'tool_reference') this.toolChanges.push({ type: 'loaded', name: each.tool_name });
    }
    const isError = block.is_error ?? (block.type === 'tool_result' && block.status === 'failed');
    call.result = { content: resultParts(blocks, this.kind), isError, options: cacheMark(block) };
    this.answered = true;
  }

  /** A call to the app's own tool is answered in the next message, so nothing in this one comes after its round. */
  private roundFor(carried: CarriedCall | undefined): PastRound {
    const { round } = this;
    const sibling = carried !== undefined && carried.round === round?.calls[0]?.carried?.round;
    if (round && (!this.answered || this.hasAppCall || sibling)) return round;
    this.unanswered.clear();
    this.answered = this.hasAppCall = false;
    this.round = { role: 'round', said: [], calls: [] };
    this.entries.push(this.round);
    return this.round;
  }
}

/** Undefined for a block of a tool that Anthropic runs. */
function saidParts(block: AssistantBlock, param: string): Part[] | undefined {
  switch (block.type) {
    case 'text':
      return contentParts(block);
    case 'thinking':
      if (block.signature === NOTICE_SIGNATURE) return [{ type: 'text', text: block.thinking }];
      return [
        {
          type: 'reasoning',
          text: block.thinking,
          options: readSignature(block.signature ?? '', `${param}.signature`),
        },
      ];
    case 'redacted_thinking':
      return [{ type: 'reasoning', text: '', options: { anthropic: { redactedData: block.data } } }];
    default:
      return undefined;
  }
}
