import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';

/** Keywords that hold a schema or a list of them, and those that hold schemas by name. The rest hold data. */
const SUBSCHEMAS = [
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains', 'propertyNames'],
  ...['additionalProperties', 'unevaluatedProperties', 'anyOf', 'oneOf', 'allOf', 'not', 'if', 'then', 'else'],
];
const NAMED_SUBSCHEMAS = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions'];

/** A copy of a schema in which `change` has altered the copy of each schema, from the outside in. */
export function mapSchema(original: JsonObject, change: (copy: JsonObject) => void): JsonObject {
  function visit(value: Json | undefined): Json {
    if (Array.isArray(value)) return value.map(visit);
    return isJsonObject(value) ? mapSchema(value, change) : (value ?? null);
  }

  const schema = { ...original };
  change(schema);
  for (const keyword of SUBSCHEMAS) {
    if (schema[keyword] !== undefined) schema[keyword] = visit(schema[keyword]);
  }
  for (const keyword of NAMED_SUBSCHEMAS) {
    const named = schema[keyword];
    if (!isJsonObject(named)) delete schema[keyword];
    else schema[keyword] = Object.fromEntries(Object.entries(named).map(([name, each]) => [name, visit(each)]));
  }
  return schema;
}

/** Tells the model in words what the schema can no longer say. */
export function describeIn(schema: JsonObject, sentence: string): void {
  schema.description = typeof schema.description === 'string' ? `${schema.description} ${sentence}` : sentence;
}
