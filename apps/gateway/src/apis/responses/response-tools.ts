import { fieldName, invalidField, maskPath, parseInput } from '@toolgate/contracts';
import type { ToolDefinition } from '@toolgate/conversation';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import type { SourceRequest } from '@toolgate/tool-call';
import { z } from 'zod';
import { parseMcpEntry, withoutCredentials } from '../shared/mcp-entry';

const hosted = z.null("OpenAI's connectors and tunnels are out of reach; give 'server_url'").optional();
const commonSchema = z.object({
  type: z.enum(['mcp', 'function'], "must be 'mcp' or 'function'; the gateway has no hosted or custom tools"),
  connector_id: hosted,
  tunnel_id: hosted,
  defer_loading: z.literal(false, 'the gateway has no tool search').nullish(),
  allowed_callers: z.tuple([z.literal('direct', "must be 'direct'")], "must be ['direct']").nullish(),
});

export const functionSchema = z.object({
  name: z.string().min(1),
  description: z.string().nullish(),
  parameters: z.custom<JsonObject>(isJsonObject, 'must be a JSON Schema object').nullish(),
  strict: z.boolean().nullish(),
});

export interface ResponseTools {
  readonly sources: SourceRequest[];
  readonly functions: ToolDefinition[];
  /** The tools without credentials, for comparing a retry with its first request. */
  readonly compared: object[];
  /** The tools as the response echoes them. */
  readonly shown: object[];
}

export function responseTools(tools: readonly Json[]): ResponseTools {
  const { sources, functions, compared, shown }: ResponseTools = {
    sources: [],
    functions: [],
    compared: [],
    shown: [],
  };
  const names = new Set<string>();
  tools.forEach((tool, index) => {
    const at = ['tools', index];
    const { type } = parseInput(commonSchema, tool, at);
    const { connector_id, tunnel_id, defer_loading, allowed_callers, ...entry } = tool as JsonObject;
    if (type === 'mcp') {
      const source = parseMcpEntry(entry, at, { audience: 'app', fallback: 'always' });
      sources.push(source);
      compared.push(withoutCredentials(entry));
      shown.push(shownSource(entry, source));
      return;
    }
    const { name, description, parameters, strict } = parseInput(functionSchema, entry, at);
    if (names.has(name)) throw invalidField(fieldName([...at, 'name']), `'${name}' is used twice`);
    names.add(name);
    functions.push({
      name,
      description: description ?? undefined,
      parameters: parameters ?? { type: 'object', properties: {} },
      strict: strict ?? undefined,
      native: { dialect: 'openai-responses', value: entry },
    });
    compared.push(entry);
    shown.push({ description: null, parameters: null, strict: null, ...entry });
  });
  return { sources, functions, compared, shown };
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
