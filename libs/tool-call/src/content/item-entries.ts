import type { ItemKind } from '@toolgate/decision';
import type { Json, JsonObject } from '@toolgate/exact-json';
import type { ItemListMethod } from '@toolgate/mcp-transport';
import { z } from 'zod';
import { isAppPage } from './results';

const text = z.string().optional().catch(undefined);
const id = z.string().min(1);
const described = { title: text, description: text };
const resource = {
  ...described,
  name: z.string().catch(''),
  mimeType: text,
  annotations: z
    .object({
      audience: z.array(z.enum(['user', 'assistant'])).optional(),
      priority: z.number().min(0).max(1).optional(),
      lastModified: z.iso.datetime({ offset: true }).optional(),
    })
    .optional()
    .catch(undefined),
};
const promptArgument = z.object({ name: id, ...described, required: z.boolean().optional().catch(undefined) });

/** Of each list: the kind of its entries, the field of the result that holds them, and the field that names one. */
export const ITEM_LISTS = {
  'resources/list': { kind: 'resource', field: 'resources', key: 'uri' },
  'resources/templates/list': { kind: 'resource', field: 'resourceTemplates', key: 'uriTemplate' },
  'prompts/list': { kind: 'prompt', field: 'prompts', key: 'name' },
} as const satisfies Record<ItemListMethod, { kind: ItemKind; field: string; key: string }>;

const SCHEMAS = {
  'resources/list': z
    .object({
      uri: id,
      ...resource,
      size: z.int().optional().catch(undefined),
      _meta: z
        .object({ ui: z.looseObject({}) })
        .optional()
        .catch(undefined),
    })
    .transform((entry) => (isAppPage(entry.uri) ? entry : { ...entry, _meta: undefined })),
  'resources/templates/list': z.object({ uriTemplate: id, ...resource }),
  'prompts/list': z.object({ name: id, ...described, arguments: z.array(promptArgument).optional().catch(undefined) }),
};

/**
 * The known fields of an entry, in the shapes that clients demand, since they refuse a whole list over one. Undefined
 * if nothing names it.
 */
export function readItemEntry(method: ItemListMethod, entry: Json): JsonObject | undefined {
  return SCHEMAS[method].safeParse(entry).data as JsonObject | undefined;
}
