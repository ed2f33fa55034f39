import { isJsonObject, stringifyJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { resolveReference } from './resolve-reference';
import { describeIn } from './subschemas';
import { UnusableSchema } from './unusable-schema';

const COPIED = [
  ...['title', 'description', 'nullable', 'default', 'example', 'pattern', 'minimum', 'maximum'],
  ...['minLength', 'maxLength', 'minItems', 'maxItems', 'minProperties', 'maxProperties'],
];
/** Constraints that the subset lacks. The model is told them in words. */
const DESCRIBED = [
  'exclusiveMinimum',
  'exclusiveMaximum',
  'multipleOf',
  'uniqueItems',
  'propertyNames',
  'patternProperties',
];
const TYPES = new Set<unknown>(['string', 'number', 'integer', 'boolean', 'array', 'object']);
const FORMATS = new Set<unknown>(['date-time', 'int32', 'int64', 'float', 'double']);

/** References are inlined to the first of these depths at which the result is small enough. */
const REFERENCE_DEPTHS = [16, 8, 4, 2, 1, 0];
const MAX_NESTING = 48;
/** Inlining may make a schema this many times larger, plus the allowance, in characters. */
const MAX_GROWTH = 4;
const ALLOWANCE = 16_384;

/** The subset of OpenAPI that Gemini takes. It has no references; those in `root` point into `original`. */
export function geminiSchema(root: JsonObject, original: JsonObject, losses: Set<string>): JsonObject {
  const budget = ALLOWANCE + MAX_GROWTH * stringifyJson(original).length;
  for (const referenceDepth of REFERENCE_DEPTHS) {
    const conversion = new Conversion(original, referenceDepth, budget);
    const schema = conversion.convert(root, [], 0);
    if (conversion.budget < 0) continue;
    if (conversion.cutShort) losses.add('a reference is recursive, leads nowhere or is too large to inline');
    if (conversion.described) losses.add('a map or a bound is only described');
    return schema;
  }
  throw new UnusableSchema('its input schema is too large or too deep for this provider');
}

class Conversion {
  cutShort = false;
  described = false;

  constructor(
    private readonly original: JsonObject,
    private readonly referenceDepth: number,
    /** Characters left to read or write. Below zero, the result is to be thrown away. */
    public budget: number,
  ) {}

  /** `open` holds the targets of the references that are being inlined. */
  convert(schema: Json | undefined, open: readonly JsonObject[], nesting: number): JsonObject {
    if (nesting > MAX_NESTING) this.budget = -1;
    if (--this.budget < 0 || !isJsonObject(schema)) return {};
    const child = (each: Json | undefined): JsonObject => this.convert(each, open, nesting + 1);
    const { type, properties, $ref } = schema;
    const allOf = Array.isArray(schema.allOf) ? schema.allOf : [];

    const own: JsonObject = {};
    const types = [...new Set([type].flat())].filter((name): name is string => TYPES.has(name));
    if (types.length === 1) own.type = types[0];
    if (FORMATS.has(schema.format)) own.format = schema.format;
    for (const keyword of COPIED) if (schema[keyword] !== undefined) own[keyword] = schema[keyword];
    if (admitsNull(schema)) own.nullable = true;
    describeValues(own, schema);
    const lacking = DESCRIBED.filter((keyword) => (schema[keyword] ?? false) !== false);
    if (Object.keys(schema.additionalProperties ?? {}).length > 0) lacking.push('additionalProperties');
    for (const keyword of lacking) describeIn(own, `(${keyword}: ${stringifyJson(schema[keyword])})`);
    this.described ||= lacking.length > 0;
    own.required = [schema, ...allOf].flatMap((each) =>
      isJsonObject(each) && Array.isArray(each.required) ? each.required : [],
    );
    this.budget -= stringifyJson([own, type, $ref]).length;

    const named = Object.entries(isJsonObject(properties) ? properties : {});
    if (named.length > 0) {
      for (const [name] of named) this.budget -= name.length;
      own.properties = Object.fromEntries(named.map(([name, each]) => [name, child(each)]));
      if (types.length === 0) own.type = 'object';
    }
    const items = [schema.prefixItems ?? [], schema.items ?? []].flat();
    if (items.length > 0) own.items = items.length === 1 ? child(items[0]) : { anyOf: items.map(child) };

    const parts = allOf.map(child);
    if ($ref !== undefined) parts.push(this.inline($ref, open, nesting));
    const union = schema.anyOf ?? schema.oneOf;
    if (Array.isArray(union)) {
      this.budget -= union.length;
      const branches = union.filter((branch) => !isJsonObject(branch) || branch.type !== 'null').map(child);
      if (branches.length < union.length) own.nullable = true;
      parts.push(...(branches.length > 1 ? [{ anyOf: branches }] : branches));
    } else if (types.length > 1) {
      return splitByType(own, types);
    }
    return combine([...parts, own]);
  }

  private inline(reference: Json, open: readonly JsonObject[], nesting: number): JsonObject {
    const target = resolveReference(this.original, reference);
    if (isJsonObject(target) && open.length < this.referenceDepth && !open.includes(target)) {
      return this.convert(target, [...open, target], nesting + 1);
    }
    this.cutShort = true;
    return isJsonObject(target) && TYPES.has(target.type) ? combine([{ type: target.type }]) : {};
  }
}

function admitsNull({ type, enum: values }: JsonObject): boolean {
  return [type].flat().includes('null') || (Array.isArray(values) && values.includes(null));
}

/** Gemini takes only strings in `enum`, so other values are told in words. */
function describeValues(into: JsonObject, schema: JsonObject): void {
  const listed = schema.const === undefined ? schema.enum : [schema.const];
  if (!Array.isArray(listed) || listed.length === 0) return;
  const values = listed.filter((value) => value !== null);
  if (values.length > 0 && values.every((value) => typeof value === 'string')) {
    Object.assign(into, { type: 'string', enum: values });
  } else {
    describeIn(into, `One of: ${stringifyJson(listed)}`);
  }
}

function splitByType({ items, properties, required, ...shared }: JsonObject, types: readonly string[]): JsonObject {
  if (shared.type) return shared;
  const details: Record<string, JsonObject> = { array: { items }, object: properties ? { properties, required } : {} };
  return { ...shared, anyOf: types.map((type) => combine([{ type, ...details[type] }])) };
}

/** One schema for all of `parts`, in which arrays have items and only described properties are required. */
function combine(parts: readonly JsonObject[]): JsonObject {
  const schema: JsonObject = {};
  for (const part of parts) Object.assign(schema, part);
  const properties = new Map(
    parts.flatMap((part) => Object.entries(isJsonObject(part.properties) ? part.properties : {})),
  );
  if (properties.size > 0) schema.properties = Object.fromEntries(properties);
  const required = [...new Set(parts.flatMap((part): Json => part.required ?? []))].filter(
    (name): name is string => typeof name === 'string' && properties.has(name),
  );
  if (required.length > 0) schema.required = required;
  else delete schema.required;
  if (schema.type === 'array') schema.items ??= {};
  return schema;
}
