import type { CatalogTool } from '@toolgate/discovery';
import { isJsonObject, stringifyJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { secretsOf, type Target } from '@toolgate/mcp-transport';
import { cleanText, maskSecrets } from './results';

/** A definition as it may leave the gateway, for a model, a client or the log. */
export interface CleanDefinition {
  readonly description: string;
  readonly inputSchema: JsonObject;
  readonly annotationsText: string;
  /** The whole definition, with the source's secrets masked and invisible characters removed. */
  readonly definition: JsonObject;
  /**
   * The definition as JSON text for review. Secrets are masked, but invisible characters stay, since an operator must
   * be able to see them.
   */
  readonly definitionText: string;
}

/** A catalog belongs to one set of credentials, so the tool alone is the key. */
const cleaned = new WeakMap<CatalogTool, CleanDefinition>();

export function cleanDefinition(tool: CatalogTool, target: Target): CleanDefinition {
  const known = cleaned.get(tool);
  if (known) return known;

  const secrets = secretsOf(target);
  const clean = (text: string): string => cleanServerText(text, target);
  const fresh: CleanDefinition = {
    description: clean(tool.description),
    inputSchema: mapText(tool.inputSchema, clean),
    annotationsText: stringifyJson(mapText(tool.annotations, clean)),
    definition: mapText(tool.definition, clean),
    definitionText: stringifyJson(mapText(tool.definition, (text) => maskSecrets(text, secrets))),
  };
  cleaned.set(tool, fresh);
  return fresh;
}

export function cleanServerText(text: string, target: Target): string {
  return maskSecrets(cleanText(text), secretsOf(target));
}

export function cleanServerObject(object: JsonObject, target: Target): JsonObject {
  return mapText(object, (text) => cleanServerText(text, target));
}

function mapText(object: JsonObject, change: (text: string) => string): JsonObject {
  const map = (value: Json | undefined): Json | undefined => {
    if (typeof value === 'string') return change(value);
    if (Array.isArray(value)) return value.map((item) => map(item) ?? null);
    return isJsonObject(value) ? mapText(value, change) : value;
  };
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [change(key), map(value)]));
}
