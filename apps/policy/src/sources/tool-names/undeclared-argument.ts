import type { ValuePath } from '@toolgate/decision';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { KnownNames } from '@toolgate/naming';
import type { KnownSources } from './known-sources';

/** A part of a tool's input schema. */
interface Part {
  schema: JsonObject;
  /** The whole, which `$ref` points into. */
  root: JsonObject;
}

const SAME_VALUE = ['allOf', 'anyOf', 'oneOf', 'then', 'else'];
const ANY_MEMBER = ['items', 'prefixItems', 'additionalProperties'];

/**
 * The first key of `path` that none of the schemas declares, as `args.a.b`, and the same with the declared key that it
 * misspells. Null if all are declared, or if the schemas leave the keys at that place open.
 */
export function undeclaredArgument(
  known: KnownSources,
  schemas: readonly JsonObject[],
  path: ValuePath,
): { written: string; meant: string | null } | null {
  let parts = schemas.map((root) => ({ schema: root, root }));
  let at = 'args';
  for (const key of path) {
    parts = withBranches(known, parts);
    const declared = parts.flatMap(({ schema: { properties }, root }) =>
      isJsonObject(properties) ? Object.entries(properties).map(([name, value]) => ({ name, value, root })) : [],
    );
    known.count(declared.length);
    const chosen = declared.filter(({ name }) => key === null || name === key);
    if (key !== null && chosen.length === 0) {
      const meant = new KnownNames(declared.map(({ name }) => name)).nearest(key);
      if (meant !== null || listsItsKeys(parts)) return { written: `${at}.${key}`, meant: meant && `${at}.${meant}` };
    }
    const members = key === null || chosen.length === 0 ? parts.flatMap((part) => under(part, ANY_MEMBER)) : [];
    parts = [...members, ...chosen.flatMap(({ value, root }) => partsOf(value, root))];
    at += key === null ? '[]' : `.${key}`;
  }
  return null;
}

function listsItsKeys(parts: readonly Part[]): boolean {
  return parts.some(({ schema }) => schema.properties) && !parts.some(({ schema }) => schema.patternProperties);
}

/** Adds every schema that describes the same value. */
function withBranches(known: KnownSources, parts: readonly Part[]): Part[] {
  const found = new Map(parts.map((part) => [part.schema, part]));
  // A map's iterator also visits what is added meanwhile, and each schema once, so a cycle of references ends.
  for (const part of found.values()) {
    known.count(1);
    const branches = [...under(part, SAME_VALUE), ...partsOf(referredTo(part), part.root)];
    for (const branch of branches) found.set(branch.schema, branch);
  }
  return [...found.values()];
}

function under({ schema, root }: Part, keywords: readonly string[]): Part[] {
  return keywords.flatMap((keyword) => partsOf(schema[keyword], root));
}

function partsOf(value: Json | undefined, root: JsonObject): Part[] {
  const values = Array.isArray(value) ? value : [value];
  return values.flatMap((schema) => (isJsonObject(schema) ? { schema, root } : []));
}

function referredTo({ schema: { $ref }, root }: Part): Json | undefined {
  if (typeof $ref !== 'string' || !/^#(\/|$)/.test($ref)) return undefined;
  const steps = $ref.split('/').slice(1);
  return steps.reduce<Json | undefined>((value, step) => {
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
    return typeof value === 'object' && value && Object.hasOwn(value, key) ? (value as JsonObject)[key] : undefined;
  }, root);
}
