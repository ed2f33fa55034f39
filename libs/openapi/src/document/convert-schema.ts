import type { Json, JsonObject } from '@toolgate/exact-json';
import { listOf, objectOf, textOf, type ApiDocument } from './api-document';

const WITH_SCHEMA = 'items additionalItems additionalProperties contains propertyNames not if then else'
  .split(' ')
  .concat('unevaluatedItems', 'unevaluatedProperties');
const WITH_LIST = ['allOf', 'anyOf', 'oneOf', 'prefixItems'];
const WITH_MAP = ['properties', 'patternProperties', 'dependentSchemas'];

const AS_THEY_ARE = new Set(
  [
    'title description default deprecated format enum const pattern minLength maxLength contentEncoding contentMediaType',
    'minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems uniqueItems minContains maxContains',
    'minProperties maxProperties dependentRequired',
  ].flatMap((names) => names.split(' ')),
);
const TYPES = new Set(['string', 'number', 'integer', 'boolean', 'object', 'array', 'null']);
const MAX_EXAMPLE_LENGTH = 80;

/** A copy of a schema in which each schema directly inside it is replaced. */
export function mapSubschemas(schema: JsonObject, map: (inner: Json, keyword: string) => Json): JsonObject {
  const members = Object.entries(schema).map(([keyword, value = null]): [string, Json] => {
    const one = (inner: Json = null): Json => map(inner, keyword);
    if (WITH_MAP.includes(keyword)) {
      return [keyword, Object.fromEntries(Object.entries(objectOf(value)).map(([name, inner]) => [name, one(inner)]))];
    }
    if (!WITH_SCHEMA.includes(keyword) && !WITH_LIST.includes(keyword)) return [keyword, value];
    return [keyword, Array.isArray(value) ? value.map(one) : one(value)];
  });
  return Object.fromEntries(members);
}

/**
 * A schema of the document as JSON Schema 2020-12, for a request: what is `readOnly` is left out. Each `$ref` stays as
 * it is written. `omitted` holds the read-only properties of the schemas that this one is combined with.
 */
export function convertSchema(document: ApiDocument, given: Json | undefined, omitted = new Set<string>()): Json {
  if (typeof given === 'boolean') return given;
  const schema = objectOf(given);
  const isBareReference = typeof schema.$ref === 'string' && document.version !== '3.1';
  const readOnly = new Set([...omitted, ...readOnlyNames(document, schema, new Set())]);
  const own = isBareReference ? { $ref: schema.$ref, description: schema.description } : ownKeywords(schema, readOnly);
  const converted = mapSubschemas(withoutUndefined(own), (inner, keyword) =>
    convertSchema(document, inner, keyword.endsWith('Of') ? readOnly : undefined),
  );
  return schema.nullable === true || schema['x-nullable'] === true ? orNull(converted) : converted;
}

function ownKeywords(schema: JsonObject, readOnly: ReadonlySet<string>): JsonObject {
  const isKept = ([keyword]: [string, unknown]): boolean =>
    AS_THEY_ARE.has(keyword) || [WITH_SCHEMA, WITH_LIST, WITH_MAP].some((keywords) => keywords.includes(keyword));
  const own: JsonObject = Object.fromEntries(Object.entries(schema).filter(isKept));
  if (typeof schema.$ref === 'string') own.$ref = schema.$ref;

  const types = [schema.type].flat().map((type) => (type === 'file' ? 'string' : textOf(type ?? undefined)));
  if (types.every((type) => TYPES.has(type))) own.type = types.length === 1 ? types[0] : types;
  if (schema.type === 'file') own.format = 'binary';
  // YAML reads the values in `enum: [1, true]` as a number and a boolean, whatever the type beside it says.
  if (own.type === 'string' && Array.isArray(own.enum)) {
    own.enum = own.enum.map((value) => (typeof value === 'number' || typeof value === 'boolean' ? `${value}` : value));
  }

  for (const [exclusive, bound] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (own[exclusive] === true) [own[exclusive], own[bound]] = [own[bound], undefined];
    else if (own[exclusive] === false) own[exclusive] = undefined;
  }

  if (own.properties !== undefined) {
    own.properties = Object.fromEntries(
      Object.entries(objectOf(own.properties)).filter(([name]) => !readOnly.has(name)),
    );
  }
  const required = [...new Set(listOf(schema.required).map(textOf))].filter((name) => !readOnly.has(name));
  if (required.length > 0) own.required = required;

  // The branches of real documents overlap, most of all under a discriminator, so that no value would fit exactly one.
  if (own.oneOf && !own.anyOf) [own.anyOf, own.oneOf] = [own.oneOf, undefined];

  const { propertyName, mapping } = objectOf(schema.discriminator);
  const tags = Object.keys(objectOf(mapping));
  if (tags.length > 0) {
    own.description = `${textOf(own.description)}\n\n'${textOf(propertyName)}' is one of: ${tags.join(', ')}.`.trim();
  }

  const example = schema.example ?? listOf(schema.examples)[0];
  if (typeof example === 'string' && example.length <= MAX_EXAMPLE_LENGTH) own.examples = [example];
  return own;
}

function readOnlyNames(document: ApiDocument, schema: JsonObject, seen: Set<Json>): string[] {
  if (seen.has(schema)) return [];
  seen.add(schema);
  const own = Object.entries(objectOf(schema.properties)).flatMap(([name, property]) =>
    document.tryResolve(property).readOnly === true ? name : [],
  );
  const parts = [...listOf(schema.allOf), ...(typeof schema.$ref === 'string' ? [document.at(schema.$ref)] : [])];
  return [...own, ...parts.flatMap((part) => readOnlyNames(document, objectOf(part), seen))];
}

function orNull(schema: JsonObject): JsonObject {
  if (['$ref', 'allOf', 'anyOf', 'oneOf', 'const'].some((keyword) => keyword in schema)) {
    const { description, ...rest } = schema;
    return withoutUndefined({ description, anyOf: [rest, { type: 'null' }] });
  }
  const { type, enum: values } = schema;
  return withoutUndefined({
    ...schema,
    type: type === undefined ? undefined : [...new Set([type, 'null'].flat())],
    enum: Array.isArray(values) ? [...new Set([...values, null])] : undefined,
  });
}

function withoutUndefined(object: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));
}
