import type { ArgumentMetadata, PipeTransform } from '@nestjs/common';
import { erasureInputSchema, fieldName, invalidField, parseInput } from '@toolgate/contracts';
import { z } from 'zod';

const MAX_DEPTH = 32;

/** Postgres stores neither a NUL nor half of a surrogate pair. */
const UNSTORABLE = /[\0\p{Surrogate}]/u;

/** Checks path parameters, and whatever is declared with a `schema`, as in `@Body({ schema })`. */
export class InputPipe implements PipeTransform {
  transform(value: unknown, { type, data, schema }: ArgumentMetadata): unknown {
    const at = data ? [data] : [];
    // An app may give a user any name, and an erasure stores none.
    if (schema ? schema !== erasureInputSchema : type === 'param') requireStorable(value, at);
    if (!schema) return value;
    return parseInput(schema as z.ZodType, schema instanceof z.ZodObject ? withDefaults(schema, value) : value, at);
  }
}

/** As in a merge patch, null stands for a field's default. */
function withDefaults({ shape }: z.ZodObject, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  const hasDefault = (field: string): boolean =>
    shape[field] instanceof z.ZodDefault || shape[field] instanceof z.ZodPrefault;
  return Object.fromEntries(Object.entries(value).filter(([field, item]) => item !== null || !hasDefault(field)));
}

function requireStorable(value: unknown, path: PropertyKey[]): void {
  if (typeof value === 'string' && UNSTORABLE.test(value)) {
    throw invalidField(fieldName(path) || 'body', 'must not hold a NUL character or a lone surrogate');
  }
  if (typeof value !== 'object' || value === null) return;
  if (path.length >= MAX_DEPTH) throw invalidField(fieldName(path.slice(0, 1)), 'is nested too deeply');
  for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    requireStorable(key, path);
    path.push(key);
    // zod would drop this field in silence.
    if (key === '__proto__') throw invalidField(fieldName(path), 'is a reserved name');
    requireStorable(item, path);
    path.pop();
  }
}
