import { memoize } from '@toolgate/contracts';
import { isJsonObject, parseJson, type Json, type JsonObject } from '@toolgate/exact-json';

interface Mirrors {
  /** Each header, in lower case, with the path of the argument that it repeats. */
  paths: Map<string, string[]>;
  problem: string | null;
}

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const MIRRORED_TYPES = new Set<unknown>(['string', 'integer', 'boolean']);
/** Keywords whose values are data, and keywords whose keys are names. */
const DATA = new Set(['const', 'default', 'enum', 'examples']);
const NAMED = new Set(['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions']);

const mirrorsOf = memoize((inputSchema: JsonObject): Mirrors => {
  const mirrors: Mirrors = { paths: new Map(), problem: null };
  collect(inputSchema, [], mirrors);
  return mirrors;
});

/** Why revision 2026-07-28 bars a tool for its `x-mcp-header` annotations, if it does. */
export function mirroredHeaderProblem(inputSchema: JsonObject): string | null {
  return mirrorsOf(inputSchema).problem;
}

/** The `Mcp-Param-*` headers of a call. */
export function mirroredHeaders(inputSchema: JsonObject, argumentsText: string): Record<string, string> {
  const { paths } = mirrorsOf(inputSchema);
  const headers: Record<string, string> = {};
  const args = paths.size > 0 ? parseJson(argumentsText) : null;
  for (const [header, path] of paths) {
    const value = path.reduce<Json | undefined>(
      (parent, key) => (isJsonObject(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined),
      args,
    );
    if (value !== undefined && typeof value !== 'object') headers[header] = headerValue(String(value));
  }
  return headers;
}

/** Text that a header could not carry unchanged goes as base64. */
export function headerValue(text: string): string {
  const plain = /^[ -~]*$/.test(text) && text === text.trim() && !/^=\?base64\?.*\?=$/i.test(text);
  return plain ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
}

/** `path` is null once the walk has left `properties`. */
function collect(schema: Json | undefined, path: string[] | null, mirrors: Mirrors): void {
  if (Array.isArray(schema)) return schema.forEach((item) => collect(item, null, mirrors));
  if (!isJsonObject(schema)) return;
  if (schema['x-mcp-header'] !== undefined) mirrors.problem ??= add(schema, path, mirrors.paths);
  for (const [keyword, value] of Object.entries(schema)) {
    if (NAMED.has(keyword) && isJsonObject(value)) {
      for (const [name, member] of Object.entries(value)) {
        collect(member, path && keyword === 'properties' ? [...path, name] : null, mirrors);
      }
    } else if (!DATA.has(keyword)) {
      collect(value, null, mirrors);
    }
  }
}

function add(schema: JsonObject, path: string[] | null, paths: Mirrors['paths']): string | null {
  const name = schema['x-mcp-header'];
  if (typeof name !== 'string' || !TOKEN.test(name)) return 'an x-mcp-header is not a header name';
  if (!path?.length) return 'an x-mcp-header is not on a plain property';
  const types = [schema['type']].flat().filter((type) => type !== 'null');
  if (types.length === 0 || !types.every((type) => MIRRORED_TYPES.has(type))) {
    return 'an x-mcp-header is on a property that is not a string, integer or boolean';
  }
  const header = `mcp-param-${name.toLowerCase()}`;
  if (paths.has(header)) return 'two properties have one x-mcp-header';
  paths.set(header, path);
  return null;
}
