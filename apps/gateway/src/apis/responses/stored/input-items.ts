import { hash } from 'node:crypto';
import { invalidField } from '@toolgate/contracts';
import type { JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';
import { prefixOf } from '../item-id';
import type { ResponseRecord } from './response-records';

export const pageSchema = z.object({
  limit: z.coerce.number().int().min(1).max(100).default(20),
  order: z.enum(['asc', 'desc']).default('desc'),
  after: z.string().optional(),
});

/** One page of the items that the last of these responses was made from: its input, and all of those before it. */
export function inputItemsPage(
  chain: readonly Required<ResponseRecord>[],
  { limit, order, after }: z.infer<typeof pageSchema>,
): object {
  const all = chain.flatMap(({ input, response }, at) => [
    ...input.map((item, index) => listedItem(item, `${response.id} ${index}`)),
    ...(at < chain.length - 1 ? response.output : []),
  ]);
  // A client may repeat an item, and a cursor needs each id once.
  const items = [...new Map(all.map((item) => [item.id, item])).values()];
  if (order === 'desc') items.reverse();
  const start = after === undefined ? 0 : items.findIndex(({ id }) => id === after) + 1;
  if (after !== undefined && start === 0) throw invalidField('after', 'is not the id of an item in this list');
  const data = items.slice(start, start + limit);
  const has_more = start + limit < items.length;
  return { object: 'list', data, first_id: data[0]?.id ?? null, last_id: data.at(-1)?.id ?? null, has_more };
}

/** An input item in the form that answers have. An item without an id gets one that `place` decides. */
export function listedItem(item: JsonObject, place: string): JsonObject {
  const id = item.id ?? `${prefixOf(item)}_${hash('sha256', place).slice(0, 32)}`;
  if (item.type !== 'message') return { ...item, id };
  const { role, content: text } = item;
  const part = role === 'assistant' ? { type: 'output_text', text, annotations: [] } : { type: 'input_text', text };
  return { status: 'completed', ...item, id, content: typeof text === 'string' ? [part] : text };
}
