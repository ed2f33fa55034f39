import type { ToolCallPart, ToolResultPart, Turn } from '@toolgate/conversation';
import type { Json, JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';
import { contentSchema } from './content-schema';

export const itemId = z.string().min(1).max(512);
const texts = z.array(z.object({ text: z.string() })).nullish();
const mcpCall = { server_label: z.string(), name: z.string(), arguments: z.string() };

/** The items that are read as they are. They come back with fields that say nothing to a model, which are dropped. */
export const itemSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('message'),
    id: itemId.nullish(),
    role: z.enum(['user', 'assistant', 'system', 'developer']),
    content: contentSchema,
    phase: z.string().nullish(),
    extra_content: z.object({ google: z.object({ thought_signature: z.string() }) }).nullish(),
  }),
  z.object({
    type: z.literal('reasoning'),
    id: itemId.nullish(),
    summary: texts,
    content: texts,
    encrypted_content: z.string().nullish(),
  }),
  z.object({
    type: z.literal('mcp_call'),
    id: itemId,
    ...mcpCall,
    status: z.string().nullish(),
    approval_request_id: itemId.nullish(),
    output: z.string().nullish(),
    error: z.custom<Json>().optional(),
  }),
  z.object({ type: z.literal('mcp_approval_request'), id: itemId, ...mcpCall }),
  z.object({
    type: z.literal('mcp_approval_response'),
    approval_request_id: itemId,
    approve: z.boolean(),
    reason: z.string().max(4096).nullish(),
  }),
]);

/** A call to a tool of any type that the app runs. */
interface AppCall {
  readonly type: 'app_call';
  readonly id?: string;
  /** As the app knows it. The part has the provider's. */
  readonly callId: string;
  readonly part: ToolCallPart;
  /** What the model reads if the call has no output. Without it, the call must have one. */
  readonly ifUnanswered?: string;
}

interface AppOutput {
  readonly type: 'app_output';
  readonly callId: string;
  readonly content: ToolResultPart['content'];
  readonly native: JsonObject;
}

/** Work that the provider did itself, such as a web search, and that no other dialect has a form for. */
interface HostedItem {
  readonly type: 'hosted';
  readonly id?: string;
  readonly native: JsonObject;
}

/** A round as its journal has it. Its calls follow as items of their own. */
interface RecalledRound {
  readonly type: 'recalled';
  readonly id: string;
  readonly turn: Turn;
}

/** Anything that is not part of a round: a message to the model, or a summary. */
interface WholeTurn {
  readonly type: 'turn';
  readonly turn: Turn;
}

/** An item of a history. A `message` among them is always the model's. */
export type Item = (z.infer<typeof itemSchema> | AppCall | AppOutput | HostedItem | RecalledRound | WholeTurn) & {
  /** The field for the 400 from a provider of another dialect, which cannot do without the item. */
  readonly refusedAs?: string;
  /** The name for the warning from a provider of another dialect, which can. */
  readonly droppedAs?: string;
};
export type ItemOf<Type extends Item['type']> = Extract<Item, { type: Type }>;
