import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { resolveReference } from './resolve-reference';

/** Keywords that hold a schema or a list of them, and those that hold schemas by name. The rest hold data. */
const SUBSCHEMAS = [
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains', 'propertyNames'],
  ...['additionalProperties', 'unevaluatedProperties', 'anyOf', 'oneOf', 'allOf', 'not', 'if', 'then', 'else'],
];
const NAMED_SUBSCHEMAS = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions'];

/** A copy of the whole schema, references included, with only what providers are known to refuse mended. */
export function standardSchema(root: JsonObject, losses: Set<string>): JsonObject {
  const referrers: JsonObject[] = [];

  function visit(value: Json | undefined): Json {
    if (Array.isArray(value)) return value.map(visit);
    return isJsonObject(value) ? mend(value) : (value ?? null);
  }

  function mend(original: JsonObject): JsonObject {
    const schema = { ...original };
    if (Array.isArray(schema.items)) {
      // A tuple as drafts before 2020-12 wrote it.
      schema.prefixItems = schema.items;
      schema.items = isJsonObject(schema.additionalItems) ? schema.additionalItems : {};
      delete schema.additionalItems;
    }
    if ([schema.type].flat().includes('array')) schema.items ??= {};
    if (!Array.isArray(schema.required)) delete schema.required;
    for (const keyword of SUBSCHEMAS) {
      if (schema[keyword] !== undefined) schema[keyword] = visit(schema[keyword]);
    }
    for (const keyword of NAMED_SUBSCHEMAS) {
      const named = schema[keyword];
      if (!isJsonObject(named)) delete schema[keyword];
      else schema[keyword] = Object.fromEntries(Object.entries(named).map(([name, each]) => [name, visit(each)]));
    }
    if (schema.$ref !== undefined) referrers.push(schema);
    return schema;
  }

  const mended = mend(root);
  for (const schema of referrers) {
    const isAnchor = typeof schema.$ref === 'string' && /^#[^/]/.test(schema.$ref);
    if (isAnchor || resolveReference(mended, schema.$ref) !== undefined) continue;
    delete schema.$ref;
    losses.add('a reference leads nowhere');
  }
  return mended;
}
