import { fieldName, invalidField, parseInput } from '@toolgate/contracts';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import type { SourceRequest, ToolFilter } from '@toolgate/tool-call';
import { z } from 'zod';
import { bearerHeader, serverUrlSchema } from '../../shared/mcp-entry';
import { cacheControlSchema } from './content-blocks';

const FIELD_NAMES = { server_label: 'name', server_url: 'url', headers: 'authorization_token' };

const serverName = z.string().min(1).max(128);
export const serverSchema = z.strictObject({
  type: z.literal('url').optional(),
  name: serverName,
  url: serverUrlSchema.nullish(),
  authorization_token: z.string().nullish(),
  tool_configuration: z
    .strictObject({ enabled: z.boolean().nullish(), allowed_tools: z.array(z.string()).nullish() })
    .nullish(),
});
type Server = z.infer<typeof serverSchema>;

const configSchema = z.strictObject({
  enabled: z.boolean().nullish(),
  defer_loading: z.boolean().nullish(),
});
export const toolsetSchema = z.strictObject({
  type: z.literal('mcp_toolset'),
  mcp_server_name: serverName,
  default_config: configSchema.nullish(),
  // Not a record, which would lose a tool named `__proto__`.
  configs: z.custom<JsonObject>(isJsonObject, 'must be an object').nullish(),
  tools: z.array(z.object({ name: z.string() })).nullish(),
  cache_control: cacheControlSchema,
});

export interface McpToolset extends Pick<z.infer<typeof toolsetSchema>, 'mcp_server_name' | 'cache_control'> {
  readonly label: string;
  readonly param: string;
  readonly allows: ToolFilter;
  /** All that `allows` depends on. */
  readonly allowsTerms: unknown;
  readonly deferral: SourceRequest['deferral'];
  /** The names in its `configs`. */
  readonly configured: NonNullable<SourceRequest['named']>[number];
}

/** Anthropic takes any text as a server's name. */
export function serverLabel(name: string): string {
  return name.replace(/[^\w-]/g, '_');
}

/** A pinned listing only narrows: the definitions are always the server's own. */
export function parseToolset(value: Json, at: readonly PropertyKey[]): McpToolset {
  const { mcp_server_name, default_config, configs, tools, cache_control } = parseInput(toolsetSchema, value, at);
  const byTool = new Map(
    Object.entries(configs ?? {}).map(([tool, config]) => [
      tool,
      parseInput(configSchema, config, [...at, 'configs', tool]),
    ]),
  );
  const pinned = tools && new Set(tools.map(({ name }) => name));
  return {
    mcp_server_name,
    cache_control,
    label: serverLabel(mcp_server_name),
    param: fieldName([...at, 'mcp_server_name']),
    allows: ({ name }) => (pinned?.has(name) ?? true) && (byTool.get(name)?.enabled ?? default_config?.enabled ?? true),
    allowsTerms: [tools, [...byTool], default_config],
    deferral: {
      all: default_config?.defer_loading ?? undefined,
      byTool: new Map(
        [...byTool].flatMap(([tool, { defer_loading: defers }]) =>
          typeof defers === 'boolean' ? [[tool, defers]] : [],
        ),
      ),
    },
    configured: { param: fieldName([...at, 'configs']), names: [...byTool.keys()], restricts: true },
  };
}

export function parseMcpServers(
  values: readonly Json[],
  toolsets: readonly McpToolset[],
): { sources: SourceRequest[]; serverNames: Map<string, string> } {
  const servers = values.map((value, index) => parseInput(serverSchema, value, ['mcp_servers', index]));
  const byServer = new Map<string, McpToolset | undefined>(servers.map(({ name }) => [name, undefined]));
  for (const toolset of toolsets) {
    const { mcp_server_name: name, param } = toolset;
    if (!byServer.has(name)) throw invalidField(param, `'${name}' is not in 'mcp_servers'`);
    if (byServer.get(name)) throw invalidField(param, `'${name}' has another toolset`);
    byServer.set(name, toolset);
  }
  return {
    sources: servers.map((server, index) => sourceOf(server, `mcp_servers[${index}]`, byServer.get(server.name))),
    serverNames: new Map(servers.map(({ name }) => [serverLabel(name), name])),
  };
}

function sourceOf(server: Server, param: string, toolset: McpToolset | undefined): SourceRequest {
  const { name, url, authorization_token: token, tool_configuration: older } = server;
  const disabled = older?.enabled === false;
  const listed = older?.allowed_tools && new Set(older.allowed_tools);
  const allowed = { param: `${param}.tool_configuration.allowed_tools`, names: older?.allowed_tools ?? [] };
  return {
    label: serverLabel(name),
    param,
    fieldNames: FIELD_NAMES,
    url: url ?? undefined,
    headers: token ? { authorization: bearerHeader(token, `${param}.authorization_token`) } : undefined,
    allows: (tool) => !disabled && (listed?.has(tool.name) ?? true) && (toolset?.allows(tool) ?? true),
    allowsKey: JSON.stringify([older, toolset?.allowsTerms]),
    deferral: toolset?.deferral,
    // A server that is switched off cannot fail the request.
    named: disabled ? undefined : [allowed, ...(toolset ? [toolset.configured] : [])],
    optional: disabled,
  };
}
