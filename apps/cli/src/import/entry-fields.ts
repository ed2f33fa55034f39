import { fieldName } from '@toolgate/contracts';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { z } from 'zod';
import { EntryError } from './entry-error';

interface Field {
  path: string;
  key: string;
  value: Json;
  isRead: boolean;
}

export const text = z.union([z.string(), z.int(), z.boolean()], 'must be text, in quotes').transform(String);
export const pairs = z.record(z.string(), text, 'must map names to text');
export const flag = z.boolean('must be true or false');

/** A list of names, which some clients let be one string with commas. */
export const names = z
  .preprocess((list) => (typeof list === 'string' ? list.split(',') : list), z.array(text, 'must be a list of names'))
  .transform((list) => list.map((name) => name.trim()).filter(Boolean));

/** Clients spell one field as `disabledTools`, `disabled_tools` or `DISABLED-TOOLS`. */
export const plainKey = (name: string): string => name.toLowerCase().replace(/[^\p{L}\d]/gu, '');

/** The fields of one entry. It knows which were never asked for, so that none is dropped unnoticed. */
export class EntryFields {
  private fields: Field[];

  constructor(entry: JsonObject, at = '') {
    this.fields = fieldsOf(entry, at);
  }

  /** If `name` holds an object, its fields count as the entry's own from here on. */
  lift(name: string): void {
    this.fields = this.fields.flatMap((field) =>
      field.key === plainKey(name) && isJsonObject(field.value) ? fieldsOf(field.value, `${field.path}.`) : field,
    );
  }

  /** The value under each of these names that the entry has. */
  all<T>(schema: z.ZodType<T>, ...spellings: string[]): T[] {
    return this.named(spellings).map((field) => {
      field.isRead = true;
      return parsed(schema, field.value, field.path);
    });
  }

  /** The one value that these names stand for. */
  one<T>(schema: z.ZodType<T>, ...spellings: string[]): T | undefined {
    const values = this.all(schema, ...spellings);
    if (new Set(values.map((value) => JSON.stringify(value))).size <= 1) return values[0];
    const paths = this.named(spellings).map(({ path }) => path);
    throw new EntryError(`${paths.join(' and ')} disagree; keep one`);
  }

  /** A value as it is, without counting it as read. */
  peek(...spellings: string[]): Json | undefined {
    return this.named(spellings)[0]?.value;
  }

  /** Those that hold something. */
  unread(): Omit<Field, 'isRead'>[] {
    return this.fields.filter(({ isRead, value }) => !isRead && !/^(\[\]|\{\}|"")$/.test(JSON.stringify(value)));
  }

  private named(spellings: string[]): Field[] {
    const keys = spellings.map(plainKey);
    return this.fields.filter(({ key }) => keys.includes(key));
  }
}

/** Clients write null for a field that is not set. */
function fieldsOf(entry: JsonObject, at: string): Field[] {
  return Object.entries(entry).flatMap(([name, value = null]) =>
    value === null ? [] : { path: at + name, key: plainKey(name), value, isRead: false },
  );
}

export function parsed<T>(schema: z.ZodType<T>, value: unknown, at?: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [{ path, message }] = result.error.issues as [z.core.$ZodIssue];
  const field = fieldName(at ? [at, ...path] : path);
  throw new EntryError(field ? `${field}: ${message}` : message);
}
