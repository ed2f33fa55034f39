import { parseInput } from '@toolgate/contracts';
import { isJsonObject, type Json } from '@toolgate/exact-json';
import { z } from 'zod';
import { contentSchema } from './content-schema';

const id = z.string().min(1).max(512);
const texts = z.array(z.object({ text: z.string() })).nullish();
const mcpCall = { server_label: z.string(), name: z.string(), arguments: z.string() };

/** Output items come back with fields that say nothing to a model, so unknown ones are dropped. */
export const itemSchema = z.discriminatedUnion(
  'type',
  [
    z.object({
      type: z.literal('message'),
      id: id.nullish(),
      role: z.enum(['user', 'assistant', 'system', 'developer']),
      content: contentSchema,
      phase: z.string().nullish(),
      extra_content: z.object({ google: z.object({ thought_signature: z.string() }) }).nullish(),
    }),
    z.object({
      type: z.literal('reasoning'),
      id: id.nullish(),
      summary: texts,
      content: texts,
      encrypted_content: z.string().nullish(),
    }),
    z.object({
      type: z.literal('function_call'),
      id: id.nullish(),
      call_id: z.string().min(1),
      name: z.string().min(1),
      arguments: z.string(),
      status: z.string().nullish(),
    }),
    z.object({ type: z.literal('function_call_output'), call_id: z.string().min(1), output: contentSchema }),
    z.object({
      type: z.literal('mcp_call'),
      id,
      ...mcpCall,
      approval_request_id: id.nullish(),
      output: z.string().nullish(),
      error: z.custom<Json>().optional(),
    }),
    z.object({ type: z.literal('mcp_approval_request'), id, ...mcpCall }),
    z.object({
      type: z.literal('mcp_approval_response'),
      approval_request_id: id,
      approve: z.boolean(),
      reason: z.string().max(4096).nullish(),
    }),
    // Tools come from discovery alone, so nothing of a replayed list is read.
    z.object({ type: z.literal('mcp_list_tools') }),
    z.object({ type: z.literal('item_reference'), id }),
  ],
  'the gateway takes messages, reasoning, function calls and their outputs, MCP items and item references',
);

export type Item = z.infer<typeof itemSchema>;
export type ItemOf<Type extends Item['type']> = Extract<Item, { type: Type }>;

export function parseItems(input: string | readonly unknown[]): Item[] {
  const items = typeof input === 'string' ? [{ role: 'user', content: input }] : input;
  return items.map((item, index) => parseInput(itemSchema, withType(item), ['input', index]));
}

/** Messages and references may leave their type out. */
function withType(item: unknown): unknown {
  if (!isJsonObject(item) || item.type) return item;
  return { ...item, type: item.id && !item.role && !item.content ? 'item_reference' : 'message' };
}
