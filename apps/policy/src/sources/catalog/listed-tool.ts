import { INSTRUCTIONS_NAME, type PolicyFeed } from '@toolgate/contracts';
import { isJsonObject, parseJson, stringifyJson, type JsonObject } from '@toolgate/exact-json';

export type CatalogReport = Parameters<PolicyFeed['reportCatalog']>[0];

/** Its `definition` is JSON text, with the source's secrets masked. */
export type ListedTool = CatalogReport['tools'][number];

/** False for the source's instructions, which are listed among its tools. */
export const isTool = ({ name }: Pick<ListedTool, 'name'>): boolean => name !== INSTRUCTIONS_NAME;

/** Marks the source's instructions in the log and in a webhook. */
export const kindField = (name: string): { kind?: 'instructions' } =>
  isTool({ name }) ? {} : { kind: 'instructions' };

/** JSON text of the tool's annotations. */
export function hintsIn({ definition }: ListedTool): string {
  const { annotations } = parseJson(definition) as JsonObject;
  return isJsonObject(annotations) ? stringifyJson(annotations) : '{}';
}
