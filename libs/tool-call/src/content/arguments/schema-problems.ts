import type { Json, JsonObject } from '@toolgate/exact-json';
import type { ErrorObject } from 'ajv';
import { describeErrors } from './describe-errors';
import { rounded, weightOf } from './rounded';
import { withinTime } from './time-limit';
import { Validator } from './validator';

const LIMIT_MS = 250;
/** Schema size times value size, below which a check needs no time limit. */
const SMALL_WORK = 1_000_000;

/** Null: the schema will not compile. */
type Cache = WeakMap<JsonObject, Validator | null>;
const stoppingEarly: Cache = new WeakMap();
const findingAll: Cache = new WeakMap();

/**
 * How a value breaks a server's schema, in a few phrases, or null. It is also null when the schema will not compile or
 * the check takes too long, since the server has the last word anyway. `whole` names the value in those phrases.
 */
export function schemaProblems(schema: JsonObject, value: Json, whole: string): string | null {
  const data = rounded(value);
  const first = errorsIn(stoppingEarly, schema, data);
  if (first.length === 0) return null;
  const all = errorsIn(findingAll, schema, data);
  return describeErrors(all.length > 0 ? all : first, whole);
}

function errorsIn(cache: Cache, schema: JsonObject, data: Json | undefined): ErrorObject[] {
  let validator = cache.get(schema);
  if (validator === null) return [];
  let compiles = validator !== undefined;
  const check = (): ErrorObject[] => {
    validator ??= new Validator(schema, cache === findingAll);
    compiles = true;
    cache.set(schema, validator);
    return validator.errorsIn(data);
  };
  const discard = (): void => {
    validator = undefined;
    cache.delete(schema);
  };
  try {
    if (validator && validator.weight * weightOf(data) <= SMALL_WORK) return validator.errorsIn(data);
    return withinTime(LIMIT_MS, check, discard);
  } catch {
    if (!compiles) cache.set(schema, null);
    return [];
  }
}
