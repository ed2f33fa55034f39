import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { referencedBy } from './schema-references';

/** Keywords with schemas for the value itself, for the items of a list, and for members that have no name. */
const IN_PLACE = ['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'];
const ITEMS = ['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains'];
const UNNAMED = ['additionalProperties', 'unevaluatedProperties'];
/** The most schemas and names visited for one call. Branches that refer to each other can combine in very many ways. */
const MAX_STEPS = 1_000_000;

export class SchemaTooComplex extends Error {}

/** What a schema says about one place in a value, with all its branches taken together. */
export interface Place {
  /** The declared names, each with its schemas. */
  readonly named: Map<string, JsonObject[]>;
  /** The schemas of any other member. An object that has one is a map, whose keys are data. */
  readonly unnamed: JsonObject[];
  readonly items: JsonObject[];
}

const membersOf = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});
const schemasIn = (values: (Json | undefined)[]): JsonObject[] => values.flat().filter(isJsonObject);

/** Reads the names that a schema declares, without compiling it. One outline serves one call. */
export class SchemaOutline {
  private readonly places = new Map<readonly JsonObject[], Place>();
  private readonly placesByIds = new Map<string, Place>();
  private readonly ids = new Map<JsonObject, number>();
  private steps = 0;

  constructor(private readonly root: JsonObject) {}

  /** `schemas` is a list from another `Place`, or holds the root. */
  placeOf(schemas: readonly JsonObject[]): Place {
    const known = this.places.get(schemas);
    if (known) return known;
    // A recursive schema leads to the same schemas again, in a new list.
    this.spend(schemas.length);
    const ids = schemas.map((schema) => this.idOf(schema)).join();
    const place = this.placesByIds.get(ids) ?? this.read(schemas);
    this.placesByIds.set(ids, place);
    this.places.set(schemas, place);
    return place;
  }

  private idOf(schema: JsonObject): number | undefined {
    if (!this.ids.has(schema)) this.ids.set(schema, this.ids.size);
    return this.ids.get(schema);
  }

  private spend(steps: number): void {
    this.steps += steps;
    if (this.steps > MAX_STEPS) throw new SchemaTooComplex();
  }

  private read(schemas: readonly JsonObject[]): Place {
    const place: Place = { named: new Map(), unnamed: [], items: [] };
    // A set's iterator also visits what is added meanwhile, and each schema only once.
    const applying = new Set(schemas);
    for (const schema of applying) {
      const branches = schemasIn([
        ...IN_PLACE.map((keyword) => schema[keyword]),
        ...Object.values(membersOf(schema.dependentSchemas)),
        ...Object.values(membersOf(schema.dependencies)),
        ...referencedBy(schema, this.root),
      ]);
      for (const branch of branches) applying.add(branch);
      this.spend(IN_PLACE.length + branches.length + addDeclarations(schema, place));
    }
    return place;
  }
}

/** Gives the number of declarations. */
function addDeclarations(schema: JsonObject, place: Place): number {
  const required = Array.isArray(schema.required) ? schema.required : [];
  for (const name of required) if (typeof name === 'string' && !place.named.has(name)) place.named.set(name, []);

  const properties = Object.entries(membersOf(schema.properties));
  for (const [name, member] of properties) {
    const schemas = place.named.get(name) ?? [];
    if (isJsonObject(member)) schemas.push(member);
    place.named.set(name, schemas);
  }

  const patterned = Object.values(membersOf(schema.patternProperties));
  const unnamed = schemasIn([...UNNAMED.map((keyword) => schema[keyword]), ...patterned]);
  const items = schemasIn(ITEMS.map((keyword) => schema[keyword]));
  // `{}` allows anything, as leaving the keyword out does.
  for (const member of unnamed) if (Object.keys(member).length > 0) place.unnamed.push(member);
  for (const item of items) place.items.push(item);
  return required.length + properties.length + unnamed.length + items.length;
}
