import type { PolicyFeed } from '@toolgate/contracts';
import { isJsonObject, parseJson, stringifyJson, type JsonObject } from '@toolgate/exact-json';

export type CatalogReport = Parameters<PolicyFeed['reportCatalog']>[0];

/** Its `definition` is JSON text, with the source's secrets masked. */
export type ListedTool = CatalogReport['tools'][number];

/** JSON text of the tool's annotations. */
export function hintsIn({ definition }: ListedTool): string {
  const { annotations } = parseJson(definition) as JsonObject;
  return isJsonObject(annotations) ? stringifyJson(annotations) : '{}';
}
