import { isJsonObject, stringifyJson, type Json, type JsonObject } from '@toolgate/exact-json';
import { listOf, objectOf, type ApiDocument } from './api-document';
import { convertSchema, mapSubschemas } from './convert-schema';
import { Unsupported } from './problems';

/** Of one tool's input schema, as JSON. A model could do nothing with a larger one. */
const MAX_SCHEMA_LENGTH = 512_000;
/** A schema with no references that is shorter than this is repeated wherever it is used. */
const SHORT_LENGTH = 200;
/** Below this many schemas inside one another, a reference stays one. */
const MAX_INLINE_DEPTH = 12;
const MAX_DEPTH = 48;

const ANNOTATIONS = new Set(['title', 'description', 'default', 'deprecated', 'examples']);

interface Measured {
  schema: Json;
  length: number;
  /** Once for each use. */
  references: string[];
}

/** Makes schemas stand alone. It converts each of a document's named schemas once, however many operations use it. */
export class SchemaBundler {
  private readonly named = new Map<string, Measured>();

  constructor(private readonly document: ApiDocument) {}

  /**
   * `root` is converted, but for its references. A schema that is used once takes the place of its reference. One that
   * is used more often, or holds itself, goes to `$defs`, so the result grows no faster than the document.
   */
  bundle(root: JsonObject): JsonObject {
    const uses = this.countUses(measure(root));
    const names = new Map<string, string>();
    const taken = new Set<string>();
    const nameOf = (reference: string): string => {
      let name = names.get(reference);
      if (name !== undefined) return name;
      name = reference.slice(reference.lastIndexOf('/') + 1).replace(/[^\w.-]|^_|^$/g, '-');
      while (taken.has(name)) name += `-${names.size}`;
      names.set(reference, name);
      taken.add(name);
      return name;
    };

    const write = (schema: Json, depth: number): Json => {
      if (!isJsonObject(schema)) return schema;
      const { $ref, ...beside } = mapSubschemas(schema, (inner) => write(inner, depth + 1));
      if (typeof $ref !== 'string') return beside;
      const target = this.load($ref);
      const isShort = target.length < SHORT_LENGTH && target.references.length === 0;
      if (!isShort && (uses.get($ref) !== 1 || depth > MAX_INLINE_DEPTH)) {
        return { $ref: `#/$defs/${nameOf($ref)}`, ...beside };
      }
      const inlined = write(target.schema, depth + 1);
      return isJsonObject(inlined) && Object.keys(beside).every((keyword) => ANNOTATIONS.has(keyword))
        ? { ...inlined, ...beside }
        : { ...beside, allOf: [inlined, ...listOf(beside.allOf)] };
    };

    const bundled = objectOf(write(root, 0));
    const definitions: [string, Json][] = [];
    // Writing one may name more, which the loop then reaches too.
    for (const [reference, name] of names) definitions.push([name, write(this.load(reference).schema, 0)]);
    return definitions.length > 0 ? { ...bundled, $defs: Object.fromEntries(definitions) } : bundled;
  }

  private countUses(root: Measured): Map<string, number> {
    const uses = new Map<string, number>();
    const reached = [root];
    let length = 0;
    for (const { references, length: own } of reached) {
      length += own;
      if (length > MAX_SCHEMA_LENGTH) throw new Unsupported(`its input schema is over ${MAX_SCHEMA_LENGTH} characters`);
      for (const reference of references) {
        if (!uses.has(reference)) reached.push(this.load(reference));
        uses.set(reference, (uses.get(reference) ?? 0) + 1);
      }
    }
    return uses;
  }

  private load(reference: string): Measured {
    let measured = this.named.get(reference);
    if (!measured) {
      // This throws for references that lead only to each other, which no validator could follow.
      this.document.resolve({ $ref: reference });
      measured = measure(convertSchema(this.document, this.document.at(reference)));
      this.named.set(reference, measured);
    }
    return measured;
  }
}

function measure(schema: Json): Measured {
  const references: string[] = [];
  const visit = (inner: Json, depth: number): Json => {
    if (depth > MAX_DEPTH) throw new Unsupported(`its input schema is nested more than ${MAX_DEPTH} levels deep`);
    if (!isJsonObject(inner)) return inner;
    if (typeof inner.$ref === 'string') references.push(inner.$ref);
    return mapSubschemas(inner, (next) => visit(next, depth + 1));
  };
  visit(schema, 0);
  return { schema, references, length: stringifyJson(schema).length };
}
