import { maskPath, parseInput } from '@toolgate/contracts';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { runsAtProvider } from '@toolgate/providers';
import type { SourceRequest } from '@toolgate/tool-call';
import { z } from 'zod';
import { parseMcpEntry, withoutCredentials } from '../../shared/mcp-entry';
import { AppTools } from './app-tools';

const hosted = z.null("OpenAI's connectors and tunnels are out of reach; give 'server_url'").optional();
/** The fields that only this API's `mcp` entry has. */
const extrasSchema = z.object({
  connector_id: hosted,
  tunnel_id: hosted,
  allowed_callers: z
    .array(z.string())
    .refine((callers) => callers.includes('direct'), "must include 'direct': a program cannot call an MCP tool")
    .nullish(),
});

export interface ResponseTools {
  readonly sources: SourceRequest[];
  readonly app: AppTools;
  /** The app's own entries of `tools`, less what the gateway's search stands for, for a provider of this dialect. */
  readonly native: Json[];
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
  const app = new AppTools(tools.some(isHostedSearch));
  const found: ResponseTools = { sources: [], app, native: [], compared: [], shown: [] };
  tools.forEach((tool, index) => {
    const at = ['tools', index];
    if (isMcpEntry(tool)) return addSource(tool as JsonObject, at, found);
    app.add(tool, at);
    const entry = tool as JsonObject;
    found.compared.push(entry);
    found.shown.push(
      entry.type === 'function' ? { description: null, parameters: null, strict: null, ...entry } : entry,
    );
    found.native.push(...(app.searches ? withoutDeferred(entry) : [entry]));
  });
  for (const item of items) toolsIn(item).forEach((tool, index) => app.add(tool, ['input', 'tools', index]));
  return found;
}

/** The tools that an input item adds to those of the request. A hosted search finds only what the request has. */
export function toolsIn(item: JsonObject): readonly Json[] {
  const adds = item.type === 'additional_tools' || (item.type === 'tool_search_output' && !runsAtProvider(item));
  return adds && Array.isArray(item.tools) ? item.tools : [];
}

function addSource(tool: JsonObject, at: readonly PropertyKey[], found: ResponseTools): void {
  parseInput(extrasSchema, tool, at);
  const { connector_id, tunnel_id, allowed_callers, ...entry } = tool;
  const source = parseMcpEntry(entry, at, { audience: 'app', fallback: 'always' });
  found.sources.push(source);
  found.compared.push(withoutCredentials(entry));
  found.shown.push(shownSource(entry, source));
}

function isHostedSearch(tool: Json): boolean {
  return isJsonObject(tool) && tool.type === 'tool_search' && runsAtProvider(tool);
}

function withoutDeferred(tool: Json): Json[] {
  if (!isJsonObject(tool)) return [tool];
  if (tool.defer_loading === true || isHostedSearch(tool)) return [];
  if (tool.type !== 'namespace' || !Array.isArray(tool.tools)) return [tool];
  const tools = tool.tools.flatMap(withoutDeferred);
  return tools.length > 0 ? [{ ...tool, tools }] : [];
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
