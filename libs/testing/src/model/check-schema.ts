import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { demand } from './mock-dialect';

export type SchemaProfile = 'standard' | 'gemini';

const GEMINI_KEYWORDS = new Set(
  `type format title description nullable enum items minItems maxItems properties required minProperties maxProperties
   minLength maxLength pattern minimum maximum anyOf default example propertyOrdering`.split(/\s+/),
);

/** Refuses a tool's schema for the reasons that real providers are reported to. */
export function checkSchema(tool: string, root: unknown, profile: SchemaProfile, strict = false): void {
  const check = (condition: unknown, problem: string): void =>
    demand(condition, `Invalid schema for function '${tool}': ${problem}.`);
  demand(isJsonObject(root) && root.type === 'object', `Invalid schema for function '${tool}': it must be an object.`);
  for (const keyword of ['anyOf', 'oneOf', 'allOf', 'not', 'enum']) check(!(keyword in root), `${keyword} at the root`);
  check(profile === 'gemini' || isJsonObject(root.properties), 'object schema missing properties');

  const visit = (schema: Json | undefined): void => {
    if (!isJsonObject(schema)) return check(profile === 'standard', 'a schema must be an object');
    const { type, items, properties, required = [], $ref } = schema;
    const names = Object.keys(isJsonObject(properties) ? properties : {});
    check(![type].flat().includes('array') || items !== undefined, 'array schema missing items');
    check(!Array.isArray(items), 'items must be one schema');
    check(Array.isArray(required), 'required must be a list');
    check(typeof $ref !== 'string' || resolves(root, $ref), 'a reference points at nothing');
    check(!strict || names.every((name) => [required].flat().includes(name)), 'strict needs every property required');
    check(typeof schema.exclusiveMinimum !== 'boolean', 'exclusiveMinimum must be a number');
    check(schema.description !== null, 'description must be a string');
    if (profile === 'gemini') {
      for (const keyword of Object.keys(schema)) check(GEMINI_KEYWORDS.has(keyword), `unknown name "${keyword}"`);
      check(
        type === undefined || (typeof type === 'string' && type !== '' && type !== 'null'),
        'type must be one name',
      );
      check(
        [schema.enum ?? []].flat().every((value) => typeof value === 'string'),
        'enum takes only strings',
      );
      check(properties === undefined || names.length > 0, 'properties should be non-empty');
      check(
        [required].flat().every((name) => names.includes(name as string)),
        'a required property is not defined',
      );
    }
    for (const named of [properties, schema.$defs, schema.definitions]) {
      if (isJsonObject(named)) Object.values(named).forEach(visit);
    }
    for (const keyword of ['items', 'prefixItems', 'additionalProperties', 'anyOf', 'oneOf', 'allOf']) {
      [schema[keyword] ?? []].flat().forEach(visit);
    }
  };
  visit(root);
}

function resolves(root: JsonObject, reference: string): boolean {
  const [start, ...steps] = decodeURIComponent(reference).split('/');
  const target = steps.reduce<Json | undefined>(
    (node, step) => (node as JsonObject | undefined)?.[step.replaceAll('~1', '/').replaceAll('~0', '~')],
    root,
  );
  return start?.startsWith('#') === true && target !== undefined;
}
