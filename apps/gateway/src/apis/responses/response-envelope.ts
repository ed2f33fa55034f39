import { invalidField, parseInput } from '@toolgate/contracts';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';
import { isMcpEntry, toolsIn } from './tools/response-tools';

const isList = (value: unknown): boolean => Array.isArray(value);

/** What is read of every request, also of one that is relayed. */
export const envelopeSchema = z.object({
  model: z.string().min(1).max(512),
  input: z
    .custom<string | Json[]>(
      (input) => typeof input === 'string' || isList(input),
      'must be a string or a list of items',
    )
    .nullish(),
  tools: z.custom<Json[]>(isList, 'must be a list').nullish(),
  previous_response_id: z.string().min(1).max(512).nullish(),
  store: z.boolean().nullish(),
  // Both would leave a conversation with the provider, where every user of its key could read it.
  background: z.literal(false, 'the gateway has no background mode').nullish(),
  conversation: z.null("the gateway has no Conversations API; use 'previous_response_id'").optional(),
});

export type Envelope = Omit<z.infer<typeof envelopeSchema>, 'input'> & {
  /** Each has its `type`, and is not checked further. */
  readonly input: readonly JsonObject[];
};

export function parseEnvelope(body: JsonObject): Envelope {
  const { input, ...envelope } = parseInput(envelopeSchema, body);
  const items = typeof input === 'string' ? [{ role: 'user', content: input }] : (input ?? []);
  return { ...envelope, input: items.map(typedItem) };
}

/** Messages and references may leave their type out. */
function typedItem(item: Json, index: number): JsonObject {
  if (!isJsonObject(item)) throw invalidField(`input[${index}]`, 'must be an object');
  // A provider would call such a server itself, past all policy.
  if (toolsIn(item).some(isMcpEntry)) throw invalidField(`input[${index}].tools`, "an MCP server belongs in 'tools'");
  if (item.type) return item;
  return { ...item, type: item.id && !item.role && !item.content ? 'item_reference' : 'message' };
}
