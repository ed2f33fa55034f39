import { isJsonObject, stringifyJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { replayableArguments } from '../replayable-arguments';
import { acceptedName } from './accepted-names';
import { resolveReference } from './resolve-reference';
import { describeIn, mapSchema } from './subschemas';

/** A schema whose properties have names that the provider takes, and the way between the two forms of arguments. */
export interface RenamedProperties {
  readonly schema: JsonObject;
  toProvider(written: string): string;
  fromProvider(written: string): string;
}

/** Undefined if every name matches `pattern` already. */
export function renameProperties(original: JsonObject, pattern: RegExp): RenamedProperties | undefined {
  const taken = new Set<string>();
  mapSchema(original, ({ properties }) => {
    for (const name of Object.keys(isJsonObject(properties) ? properties : {})) taken.add(name);
  });
  const there = new Map<string, string>();
  for (const name of [...taken].filter((each) => !pattern.test(each))) {
    const accepted = acceptedName(name, (candidate) => taken.has(candidate));
    taken.add(accepted);
    there.set(name, accepted);
  }
  if (there.size === 0) return undefined;

  const schema = mapSchema(original, (copy) => renameIn(copy, there));
  const back = new Map([...there].map(([name, accepted]) => [accepted, name]));
  return {
    schema,
    toProvider: (written) => renameArguments(written, original, there),
    fromProvider: (written) => renameArguments(written, schema, back),
  };
}

function renameIn(schema: JsonObject, names: ReadonlyMap<string, string>): void {
  const { properties, required, $ref } = schema;
  if (Array.isArray(required)) schema.required = required.map((name) => names.get(name as string) ?? name);
  if (typeof $ref === 'string') {
    schema.$ref = $ref.replace(/(?<=\/properties\/)[^/]+/g, (step) => names.get(step) ?? step);
  }
  if (!isJsonObject(properties)) return;
  const renamed = Object.entries(properties).map(([name, each]): [string, Json | undefined] => {
    const accepted = names.get(name);
    if (accepted === undefined || !isJsonObject(each)) return [accepted ?? name, each];
    // The tool's description and its errors use the real name.
    const described = { ...each };
    describeIn(described, `(Also called ${name})`);
    return [accepted, described];
  });
  schema.properties = Object.fromEntries(renamed);
}

/** Only a key that the schema declares at that place is renamed: the keys of a free-form map are data. */
function renameArguments(written: string, root: JsonObject, names: ReadonlyMap<string, string>): string {
  let changed = false;

  function visit(value: Json | undefined, schemas: readonly JsonObject[]): Json | undefined {
    if (schemas.length === 0) return value;
    if (Array.isArray(value)) {
      const held = schemas.flatMap(({ items, prefixItems }) => [items, prefixItems].flat());
      const ofItems = applicable(held, root);
      return value.map((item) => visit(item, ofItems) ?? null);
    }
    if (!isJsonObject(value)) return value;
    const entries = Object.entries(value).map(([key, inner]): [string, Json | undefined] => {
      const declared = schemas.flatMap(({ properties }) =>
        isJsonObject(properties) && Object.hasOwn(properties, key) ? [properties[key]] : [],
      );
      const other = declared.length > 0 ? names.get(key) : undefined;
      const name = other === undefined || Object.hasOwn(value, other) ? key : other;
      changed ||= name !== key;
      if (typeof inner !== 'object') return [name, inner];
      return [name, visit(inner, applicable(declared.length > 0 ? declared : schemas.flatMap(ofOtherKeys), root))];
    });
    return Object.fromEntries(entries);
  }

  const renamed = visit(replayableArguments(written), applicable([root], root));
  return changed ? stringifyJson(renamed) : written;
}

function ofOtherKeys({ additionalProperties, patternProperties }: JsonObject): (Json | undefined)[] {
  return [additionalProperties, ...Object.values(isJsonObject(patternProperties) ? patternProperties : {})];
}

/** The schemas, and all that they refer to or are made of. */
function applicable(schemas: readonly (Json | undefined)[], root: JsonObject): JsonObject[] {
  const found = new Set(schemas.filter(isJsonObject));
  for (const { $ref, allOf, anyOf, oneOf, then, else: otherwise } of found) {
    for (const each of [resolveReference(root, $ref), allOf, anyOf, oneOf, then, otherwise].flat()) {
      if (isJsonObject(each)) found.add(each);
    }
  }
  return [...found];
}
