import { isReservedMetaName } from '@toolgate/contracts';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { cleanResult, type CleanOptions } from './clean-result';

/** What a tool's definition says of its MCP App. */
export interface ToolApp {
  /** The URI of the page that shows its results. */
  readonly page?: string;
  /** Who may call it. Absent: both the model and the app. */
  readonly visibility?: ('model' | 'app')[];
}

export function isAppPage(uri: string): boolean {
  return uri.startsWith('ui://');
}

export function appOf({ _meta }: JsonObject): ToolApp {
  if (!isJsonObject(_meta)) return {};
  const { resourceUri = _meta['ui/resourceUri'], visibility } = isJsonObject(_meta.ui) ? _meta.ui : ({} as JsonObject);
  return {
    page: typeof resourceUri === 'string' && isAppPage(resourceUri) ? resourceUri : undefined,
    visibility: Array.isArray(visibility) ? visibility.filter((who) => who === 'model' || who === 'app') : undefined,
  };
}

export function isAppOnly(definition: JsonObject): boolean {
  return appOf(definition).visibility?.includes('model') === false;
}

/** The `_meta` that a server sends for its app, cleaned, and without the names of the protocol and the gateway. */
export function cleanAppMeta(meta: Json | undefined, options: CleanOptions): JsonObject | undefined {
  if (!isJsonObject(meta)) return undefined;
  const own = Object.entries(meta).filter(([name]) => !isReservedMetaName(name));
  const plain = { ...options, outputSchema: undefined, untrusted: false };
  const { structuredContent } = cleanResult({ structuredContent: Object.fromEntries(own) }, plain).toMcp();
  return isJsonObject(structuredContent) ? structuredContent : undefined;
}
