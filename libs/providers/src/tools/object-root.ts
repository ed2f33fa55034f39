import { isJsonObject, stringifyJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { resolveReference } from './resolve-reference';
import { UnusableSchema } from './unusable-schema';

/** How many schemas may be visited to flatten one root. It also ends a cycle of references. */
const MAX_VISITS = 128;

/** Providers take only a plain object at the root, so a reference there is followed and a union is merged. */
export function objectRoot(root: JsonObject, losses: Set<string>): JsonObject {
  let visits = 0;

  /** Null for a schema that no object can match. */
  function flatten(schema: Json | undefined): JsonObject | null {
    if (++visits > MAX_VISITS) throw new UnusableSchema('the root of its input schema is circular or too involved');
    if (!isJsonObject(schema)) return schema === false ? null : {};
    if (schema.type && ![schema.type].flat().includes('object')) return null;

    const { $ref, allOf, anyOf, oneOf, not, enum: values, const: value, ...own } = schema;
    if ((anyOf ?? oneOf ?? not ?? values ?? value) !== undefined) {
      losses.add('providers take no union, negation or constant at the root');
    }
    const parts: (JsonObject | null)[] = [own];
    if ($ref !== undefined) {
      const target = resolveReference(root, $ref);
      if (target === undefined) throw new UnusableSchema('the root of its input schema refers to nothing');
      parts.push(flatten(target));
    }
    if (Array.isArray(allOf)) parts.push(...allOf.map(flatten));
    for (const union of [anyOf, oneOf]) {
      if (!Array.isArray(union)) continue;
      const branches = union.map(flatten).filter((branch) => branch !== null);
      parts.push(branches.length > 0 ? merge(branches, 'anyOf') : null);
    }
    if (!parts.every((part) => part !== null)) return null;
    if (parts.length === 1) return own;
    const inherited = $ref === undefined ? undefined : parts[1];
    return { ...inherited, ...own, ...merge(parts, 'allOf') };
  }

  const flat = flatten(root);
  if (!flat) throw new UnusableSchema('its input schema does not describe an object');
  return { ...flat, type: 'object' };
}

/** The properties of all the schemas. Of alternatives, only what every one requires is required. */
function merge(schemas: readonly JsonObject[], how: 'anyOf' | 'allOf'): JsonObject {
  const forms = new Map<string, Map<string, Json>>();
  const demands = new Map<Json, number>();
  for (const { properties, required } of schemas) {
    for (const [name, form = {}] of Object.entries(isJsonObject(properties) ? properties : {})) {
      forms.set(name, (forms.get(name) ?? new Map<string, Json>()).set(stringifyJson(form), form));
    }
    for (const name of new Set(Array.isArray(required) ? required : []))
      demands.set(name, (demands.get(name) ?? 0) + 1);
  }
  const properties = Object.fromEntries(
    [...forms].map(([name, distinct]): [string, Json | undefined] => {
      const all = [...distinct.values()];
      return [name, all.length === 1 ? all[0] : { [how]: all }];
    }),
  );
  const required = [...demands]
    .filter(([, count]) => how === 'allOf' || count === schemas.length)
    .map(([name]) => name);
  return required.length > 0 ? { properties, required } : { properties };
}
