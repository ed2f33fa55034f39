import { memoize } from '@toolgate/contracts';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { appOf, type OfferedTool } from '@toolgate/tool-call';
import { z } from 'zod';

const text = z.string().optional().catch(undefined);
const hint = z.boolean().optional().catch(undefined);
const annotationsSchema = z
  .looseObject({ title: text, readOnlyHint: hint, destructiveHint: hint, idempotentHint: hint, openWorldHint: hint })
  .optional()
  .catch(undefined);

/**
 * Only what a fingerprint covers is listed, less `outputSchema`: a cleaned result might fail a client's check.
 * Clients refuse a whole list over one malformed tool, so each field is given the shape that they demand.
 */
export const listedTool = memoize(({ definition, listed }: OfferedTool): object => ({
  name: definition.name,
  title: text.parse(listed.title),
  description: definition.description,
  inputSchema: objectSchema(definition.parameters),
  annotations: annotationsSchema.parse(listed.annotations),
}));

/** On a source's own URL, a tool also tells of its MCP App. It does not name a page that the client could not read. */
export function listedAppTool(tool: OfferedTool, isVisible: (uri: string) => boolean): object {
  const { page, visibility } = appOf(tool.listed);
  const resourceUri = page !== undefined && isVisible(page) ? page : undefined;
  if (!resourceUri && !visibility) return listedTool(tool);
  return { ...listedTool(tool), _meta: { ui: { resourceUri, visibility }, 'ui/resourceUri': resourceUri } };
}

function objectSchema(schema: JsonObject): JsonObject {
  const { $schema, properties, required } = schema;
  return {
    ...schema,
    $schema: text.parse($schema),
    type: 'object',
    properties: isJsonObject(properties)
      ? Object.fromEntries(Object.entries(properties).map(([name, property]) => [name, spelledOut(property)]))
      : undefined,
    required: Array.isArray(required) ? required.filter((name) => typeof name === 'string') : undefined,
  };
}

function spelledOut(schema: Json | undefined): JsonObject {
  if (isJsonObject(schema)) return schema;
  return schema === false ? { not: {} } : {};
}
