import type { ProviderKind } from '@toolgate/contracts';
import type { JsonObject } from '@toolgate/exact-json';

/** A wire format. `openai` is Chat Completions. */
export type Dialect = ProviderKind;

/** Something as it was written on the wire. A provider of the same dialect receives it untouched. */
export interface Native {
  readonly dialect: Dialect;
  readonly value: JsonObject;
}

/** Signatures, cache marks and the like, by vendor, in the shape of the AI SDK's `providerOptions`. */
export type VendorOptions = Readonly<Record<string, JsonObject>>;

interface WithOptions {
  readonly options?: VendorOptions;
}

export interface TextPart extends WithOptions {
  readonly type: 'text';
  readonly text: string;
  /** Commentary that was kept out of a structured answer, in place of `text`. Only the model reads it again. */
  readonly withheld?: string;
  /** The text of a document or a search result, which is not the message's own word. */
  readonly attached?: true;
  /** A block that only Anthropic knows, which it receives in place of `text`. */
  readonly native?: Native;
}

export interface FilePart extends WithOptions {
  readonly type: 'file';
  /** `image/*` when only the kind is known. */
  readonly mediaType: string;
  readonly source: { readonly base64: string } | { readonly url: string };
  readonly filename?: string;
}

export interface ReasoningPart extends WithOptions {
  readonly type: 'reasoning';
  readonly text: string;
}

export interface ToolCallPart extends WithOptions {
  readonly type: 'tool-call';
  /** Unique in its turn. */
  readonly id: string;
  /** The name that the model knows. */
  readonly name: string;
  /** As the model wrote them, which may not be JSON. An adapter keeps the history that it sends valid. */
  readonly arguments: string;
}

export interface ToolResultPart extends WithOptions {
  readonly type: 'tool-result';
  readonly callId: string;
  readonly content: readonly (TextPart | FilePart)[];
  readonly isError: boolean;
}

export type Part = TextPart | FilePart | ReasoningPart | ToolCallPart | ToolResultPart;

/** The one message type: plain data, never changed once made. A `tool` turn holds only results, and no other turn does. */
export interface Turn extends WithOptions {
  readonly role: 'system' | 'user' | 'assistant' | 'tool';
  readonly parts: readonly Part[];
  readonly native?: Native;
  /** Why the model declined to answer. It is in none of the parts. Read it with `refusalOf`. */
  readonly refusal?: string;
}

export interface MessageStart {
  /** `commentary` or `final_answer`. */
  readonly phase?: string;
}

/** OpenAI's Responses API can answer with several messages. Each is one text part, and this is undefined for any other. */
export function messageStartOf({ options }: WithOptions): MessageStart | undefined {
  const { itemId, phase } = options?.openai ?? {};
  if (typeof phase === 'string') return { phase };
  return itemId ? {} : undefined;
}

export function refusalOf({ refusal, native }: Turn): string | undefined {
  const written = refusal ?? (native?.dialect === 'openai' ? native.value.refusal : undefined);
  return typeof written === 'string' && written !== '' ? written : undefined;
}

export function textOf(parts: readonly Part[]): string {
  return parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

export function callsOf(turn: Turn): ToolCallPart[] {
  return turn.parts.filter((part) => part.type === 'tool-call');
}
