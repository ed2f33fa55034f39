import { ITEM_HINTS, itemName, type ItemKind } from '@toolgate/decision';
import type { CatalogTool } from '@toolgate/discovery';
import { stringifyJson, type JsonObject } from '@toolgate/exact-json';
import type { ItemRequest } from '@toolgate/mcp-transport';

const ANY_ARGUMENTS = { type: 'object' };

/** What stands for a resource or a prompt in a guarded call. `own` is the server's URI or name for it. */
export function itemCall(kind: ItemKind, own: string, method: ItemRequest['method'], params: JsonObject): CatalogTool {
  const fetches = method === 'resources/read' || method === 'prompts/get';
  return {
    name: itemName(kind, own),
    description: '',
    inputSchema: ANY_ARGUMENTS,
    annotations: ITEM_HINTS,
    definition: {},
    fingerprint: '',
    request: { method, members: stringifyJson(params).slice(1, -1), name: fetches ? own : undefined },
  };
}
