import { hash } from 'node:crypto';
import { isJsonObject, roundedCanonicalJson, tryParseJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { mirroredHeaderProblem, type Lister } from '@toolgate/mcp-transport';
import type { Catalog, CatalogTool } from './catalog';
import type { Pages } from './read-pages';

const MAX_NAME_LENGTH = 1024;
const MAX_WARNINGS = 20;

/**
 * Builds a catalog from a server's list. Each entry is checked alone, so a malformed tool is left out with a warning
 * and the rest stay.
 */
export function buildCatalog(pages: Pages, lister: Pick<Lister, 'instructions' | 'mirrorsHeaders' | 'quote'>): Catalog {
  const byName = new Map<string, CatalogTool>();
  const warnings = [...pages.warnings];
  let unlisted = 0;
  for (const [index, entry] of pages.entries.entries()) {
    const tool = readTool(entry, lister.mirrorsHeaders);
    if (typeof tool !== 'string' && !byName.has(tool.name)) {
      byName.set(tool.name, tool);
    } else if (warnings.length >= MAX_WARNINGS) {
      unlisted++;
    } else {
      const name = isJsonObject(entry) ? entry['name'] : undefined;
      const which = name && typeof name === 'string' ? `'${lister.quote(name, 128)}'` : `number ${index + 1}`;
      warnings.push(
        `Tool ${which} was left out: ${typeof tool === 'string' ? tool : 'it is a duplicate of an earlier name'}.`,
      );
    }
  }
  if (unlisted > 0) warnings.push(`${unlisted} more tools were left out.`);
  const tools = [...byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  const { instructions: text } = lister;
  const instructions = text === null ? null : { text, fingerprint: digestOf({ instructions: text }) };
  const digest = digestOf([tools.map(({ definition }) => definition), warnings, text]);
  return { instructions, tools, warnings, digest };
}

function fingerprintOf(definition: JsonObject): string {
  const { name, title, description, inputSchema, outputSchema, annotations } = definition;
  return digestOf({ name, title, description, inputSchema, outputSchema, annotations });
}

/** The tool, or why it cannot be offered. */
function readTool(definition: Json, mirrorsHeaders: boolean): CatalogTool | string {
  if (!isJsonObject(definition)) return 'it is not an object';
  const { name, description, outputSchema, annotations, execution } = definition;
  const inputSchema = readInputSchema(definition['inputSchema']);
  if (typeof name !== 'string' || name === '') return 'it has no name';
  if (name.length > MAX_NAME_LENGTH) return `its name is over ${MAX_NAME_LENGTH} characters`;
  if (typeof (description ?? '') !== 'string') return 'its description is not text';
  if (!isJsonObject(inputSchema)) return 'its inputSchema is not an object';
  if (!isNothing(annotations) && !isJsonObject(annotations)) return 'its annotations are not an object';
  if (isJsonObject(execution) && execution['taskSupport'] === 'required') return 'it runs only as a task';
  const problem = mirrorsHeaders ? mirroredHeaderProblem(inputSchema) : null;
  return (
    problem ?? {
      name,
      description: typeof description === 'string' ? description : '',
      inputSchema: withSortedKeys(inputSchema) as JsonObject,
      outputSchema: isJsonObject(outputSchema) ? outputSchema : undefined,
      annotations: isJsonObject(annotations) ? annotations : {},
      definition,
      fingerprint: fingerprintOf(definition),
    }
  );
}

/** Repairs the slips of servers whose language writes an empty map as null or `[]`, or that encode the schema twice. */
function readInputSchema(given: Json | undefined): Json | undefined {
  const schema = typeof given === 'string' ? (tryParseJson(given) ?? given) : given;
  if (isNothing(schema)) return { type: 'object' };
  if (!isJsonObject(schema)) return schema;
  const { properties, required, ...rest } = schema;
  return {
    ...rest,
    ...(properties !== undefined && { properties: isNothing(properties) ? {} : properties }),
    ...(required !== undefined && required !== null && { required }),
  };
}

function isNothing(value: Json | undefined): boolean {
  return value === undefined || value === null || (Array.isArray(value) && value.length === 0);
}

/** Some servers order keys at random, which would defeat a provider's prompt cache from one replica to the next. */
function withSortedKeys(value: Json | undefined): Json | undefined {
  if (Array.isArray(value)) return value.map(withSortedKeys) as Json[];
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.keys(value)
      .sort()
      .map((key) => [key, withSortedKeys(value[key])]),
  );
}

function digestOf(value: unknown): string {
  return hash('sha256', roundedCanonicalJson(value));
}
