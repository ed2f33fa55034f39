import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { resolveReference } from './resolve-reference';
import { describeIn, mapSchema } from './subschemas';

const TYPES = new Set<unknown>(['string', 'number', 'integer', 'boolean', 'array', 'object', 'null']);
const BOUNDS = { exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' };
/** Look-around, a back-reference, a Unicode class or a bracket inside a class, which providers' engines refuse. */
const UNPORTABLE_PATTERN = /\(\?<?[=!]|\\[1-9pPk]|(?<!\\)\[(?:\\.|[^\\[\]]){0,256}\[/;

/** A copy of the whole schema, references included, with only what providers are known to refuse mended. */
export function standardSchema(root: JsonObject, losses: Set<string>): JsonObject {
  const referrers: JsonObject[] = [];
  const mended = mapSchema(root, (schema) => {
    mend(schema);
    if (schema.$ref !== undefined) referrers.push(schema);
  });
  for (const schema of referrers) {
    const isAnchor = typeof schema.$ref === 'string' && /^#[^/]/.test(schema.$ref);
    if (isAnchor || resolveReference(mended, schema.$ref) !== undefined) continue;
    delete schema.$ref;
    losses.add('a reference leads nowhere');
  }
  return mended;
}

function mend(schema: JsonObject): void {
  for (const [keyword, value] of Object.entries(schema)) {
    if (value === null && keyword !== 'default' && keyword !== 'const') delete schema[keyword];
  }
  if (Array.isArray(schema.items)) {
    // A tuple as drafts before 2020-12 wrote it.
    schema.prefixItems = schema.items;
    schema.items = isJsonObject(schema.additionalItems) ? schema.additionalItems : {};
    delete schema.additionalItems;
  }
  const types = [schema.type ?? []].flat();
  if (!types.every((type) => TYPES.has(type))) delete schema.type;
  if (types.includes('array')) schema.items ??= {};
  if (Array.isArray(schema.required)) schema.required = [...new Set(schema.required)];
  else delete schema.required;
  for (const [exclusive, inclusive] of Object.entries(BOUNDS)) {
    // Draft 4 and OpenAPI 3.0 wrote a flag beside the bound.
    if (typeof schema[exclusive] !== 'boolean') continue;
    const bound = schema[exclusive] ? schema[inclusive] : undefined;
    if (bound !== undefined) schema[exclusive] = bound;
    delete schema[bound === undefined ? exclusive : inclusive];
  }
  if (typeof schema.pattern === 'string' && UNPORTABLE_PATTERN.test(schema.pattern)) describePattern(schema);
}

export function describePattern(schema: JsonObject): void {
  if (typeof schema.pattern === 'string') describeIn(schema, `It must match ${schema.pattern}`);
  delete schema.pattern;
}
