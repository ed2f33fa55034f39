import { fieldName, maskPath, parseInput } from '@toolgate/contracts';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import type { SourceRequest } from '@toolgate/tool-call';
import { z } from 'zod';
import { parseMcpEntry, withoutCredentials } from '../../shared/mcp-entry';
import { AppTools } from './app-tools';

const hosted = z.null("OpenAI's connectors and tunnels are out of reach; give 'server_url'").optional();
/** The fields that only this API's `mcp` entry has. */
const extrasSchema = z.object({
  connector_id: hosted,
  tunnel_id: hosted,
  defer_loading: z.boolean().nullish(),
  allowed_callers: z
    .array(z.string())
    .refine((callers) => callers.includes('direct'), "must include 'direct': a program cannot call an MCP tool")
    .nullish(),
});

export interface ResponseTools {
  readonly sources: SourceRequest[];
  readonly app: AppTools;
  /** The app's own entries of `tools`, for a provider of this dialect. */
  readonly native: Json[];
  /** The fields of MCP entries that have no effect. */
  readonly droppedHints: string[];
  /** The tools without credentials, for comparing a retry with its first request. */
  readonly compared: object[];
  /** The tools as the response echoes them. */
  readonly shown: object[];
}

export function isMcpEntry(tool: Json): boolean {
  return isJsonObject(tool) && tool.type === 'mcp';
}

/** `items` are those of the whole conversation, some of which bring tools. */
export function responseTools(tools: readonly Json[], items: readonly JsonObject[]): ResponseTools {
  const app = new AppTools();
  const found: ResponseTools = { sources: [], app, native: [], droppedHints: [], compared: [], shown: [] };
  const defers = tools.some(isDeferred) || items.some((item) => toolsIn(item).some(isDeferred));
  tools.forEach((tool, index) => {
    const at = ['tools', index];
    if (isMcpEntry(tool)) return addSource(tool as JsonObject, at, found);
    app.add(tool, at);
    const entry = tool as JsonObject;
    found.compared.push(entry);
    found.shown.push(
      entry.type === 'function' ? { description: null, parameters: null, strict: null, ...entry } : entry,
    );
    // OpenAI refuses a search that has nothing to find, and the MCP tools are never deferred.
    const searchesNothing = entry.type === 'tool_search' && entry.execution !== 'client' && !defers;
    if (!searchesNothing) found.native.push(entry);
  });
  for (const item of items) toolsIn(item).forEach((tool, index) => app.add(tool, ['input', 'tools', index]));
  return found;
}

/** The tools that an input item adds to those of the request. */
export function toolsIn({ type, tools }: JsonObject): readonly Json[] {
  return (type === 'additional_tools' || type === 'tool_search_output') && Array.isArray(tools) ? tools : [];
}

function addSource(tool: JsonObject, at: readonly PropertyKey[], found: ResponseTools): void {
  if (parseInput(extrasSchema, tool, at).defer_loading) found.droppedHints.push(fieldName([...at, 'defer_loading']));
  const { connector_id, tunnel_id, defer_loading, allowed_callers, ...entry } = tool;
  const source = parseMcpEntry(entry, at, { audience: 'app', fallback: 'always' });
  found.sources.push(source);
  found.compared.push(withoutCredentials(entry));
  found.shown.push(shownSource(entry, source));
}

function isDeferred(tool: Json): boolean {
  if (!isJsonObject(tool) || tool.type === 'mcp') return false;
  return tool.defer_loading === true || (Array.isArray(tool.tools) && tool.tools.some(isDeferred));
}

/** A URL's query, user-info and opaque path segments may be credentials too. */
function shownSource(entry: JsonObject, { url }: SourceRequest): object {
  const address = url === undefined ? undefined : new URL(url);
  return {
    allowed_tools: null,
    ...withoutCredentials(entry),
    require_approval: entry.require_approval ?? 'always',
    server_url: address && address.origin + maskPath(address.pathname),
    headers: null,
  };
}
