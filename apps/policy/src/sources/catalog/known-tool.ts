import { isJsonObject, parseJson, type JsonObject } from '@toolgate/exact-json';
import type { ListedTool } from './listed-tool';

export interface KnownTool {
  name: string;
  inputSchema: JsonObject;
}

export function knownTool({ name, definition }: Pick<ListedTool, 'name' | 'definition'>): KnownTool {
  const { inputSchema } = parseJson(definition) as JsonObject;
  return { name, inputSchema: isJsonObject(inputSchema) ? inputSchema : {} };
}
