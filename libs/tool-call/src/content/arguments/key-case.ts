import type { ValuePath } from '@toolgate/decision';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { fieldName, MAX_PHRASES } from './describe-errors';
import { SchemaOutline, SchemaTooComplex, type Place } from './schema-outline';

const NOT_ASCII = /\P{ASCII}/u;

/**
 * Many servers read `Amount` as `amount`, where a rule or a schema sees two keys. This finds the keys that could be
 * taken for another, and gives them as phrases, or null. `ruled` holds the paths that the tool's rules read.
 */
export function keyCaseProblems(schema: JsonObject, args: JsonObject, ruled: readonly ValuePath[]): string | null {
  if (isFlatAndDeclared(args, schema.properties)) return null;
  const check = new KeyCheck(schema, ruled);
  try {
    check.run(args);
  } catch (error) {
    if (!(error instanceof SchemaTooComplex)) throw error;
    return 'the schema is too complex to check arguments of this size against';
  }
  return check.problems.join('; ') || null;
}

/** Whether the arguments are flat and use only declared keys. Most are, and then need no outline of the schema. */
function isFlatAndDeclared(args: JsonObject, properties: Json | undefined): boolean {
  return Object.entries(args).every(
    ([key, value]) => typeof value !== 'object' && isJsonObject(properties) && Object.hasOwn(properties, key),
  );
}

/** Paths as a schema that declares each name in them. */
function schemaOfPaths(paths: readonly ValuePath[]): JsonObject {
  const declare = (inner: JsonObject, key: string | null): JsonObject =>
    key === null ? { items: inner, patternProperties: { '': inner } } : { properties: { [key]: inner } };
  return { allOf: paths.map((path) => path.reduceRight(declare, {})) };
}

class KeyCheck {
  readonly problems: string[] = [];
  private readonly steps: string[] = [];
  private readonly outline: SchemaOutline;
  private readonly folded = new Map<Place, Map<string, string>>();
  private readonly joined = new Map<JsonObject[], JsonObject[]>();

  constructor(
    private readonly schema: JsonObject,
    private readonly ruled: readonly ValuePath[],
  ) {
    this.outline = new SchemaOutline(schema);
  }

  run(args: JsonObject): void {
    this.visit(args, [this.schema], [schemaOfPaths(this.ruled)]);
  }

  private visit(value: Json[] | JsonObject, declaring: JsonObject[], ruling: JsonObject[]): void {
    if (declaring.length + ruling.length === 0) return;
    const [declared, ruled] = [this.outline.placeOf(declaring), this.outline.placeOf(ruling)];
    if (!Array.isArray(value)) this.checkKeys(Object.keys(value), declared, ruled);

    for (const [key, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      if (!Array.isArray(member) && !isJsonObject(member)) continue;
      this.steps.push(String(key));
      if (typeof key === 'number') this.visit(member, declared.items, ruled.items);
      else this.visit(member, declared.named.get(key) ?? declared.unnamed, this.rulesOn(key, ruled));
      this.steps.pop();
    }
  }

  /** A rule that reads any member of an object also reads the one that another rule names. */
  private rulesOn(key: string, { named, unnamed }: Place): JsonObject[] {
    const own = named.get(key);
    if (!own) return unnamed;
    if (!this.joined.has(own)) this.joined.set(own, own.concat(unnamed));
    return this.joined.get(own) ?? own;
  }

  private checkKeys(keys: string[], declared: Place, ruled: Place): void {
    // In a map, such as one of environment variables, `http_proxy` and `HTTP_PROXY` are rightly two keys.
    const isRecord = (this.steps.length === 0 || declared.named.size > 0) && declared.unnamed.length === 0;
    const seen = new Map<string, string>();
    for (const key of keys) {
      if (declared.named.has(key) || this.problems.length === MAX_PHRASES) continue;
      const fold = foldCase(key);
      const meant = this.nameLike(fold, declared) ?? (ruled.named.has(key) ? undefined : this.nameLike(fold, ruled));
      const twin = seen.get(fold);
      if (meant !== undefined) this.problems.push(`${this.field(key)} must be spelled ${this.field(meant)}`);
      else if (twin !== undefined) this.problems.push(`${this.field(twin)} and ${this.field(key)} differ only in case`);
      else if (isRecord) seen.set(fold, key);
    }
  }

  private nameLike(fold: string, place: Place): string | undefined {
    if (!this.folded.has(place)) {
      this.folded.set(place, new Map([...place.named.keys()].map((name) => [foldCase(name), name])));
    }
    return this.folded.get(place)?.get(fold);
  }

  private field(key: string): string {
    return fieldName([...this.steps, key]);
  }
}

/**
 * One spelling for all the keys that a JSON decoder which ignores case takes as one, as those of Go, .NET and Java can.
 * They fold a character at a time, so the Kelvin sign is `k` and `ſ` is `s`, but `ß` is not `ss`.
 */
function foldCase(key: string): string {
  return NOT_ASCII.test(key) ? Array.from(key, foldCharacter).join('') : key.toLowerCase();
}

function foldCharacter(character: string): string {
  const upper = character.toUpperCase();
  const lower = (upper.length === character.length ? upper : character).toLowerCase();
  // Only `İ` has a longer lower case: `i` and a combining dot.
  return lower.slice(0, character.length);
}
