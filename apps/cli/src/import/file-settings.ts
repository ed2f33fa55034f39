import { fieldName } from '@toolgate/contracts';
import { isJsonObject, type Json } from '@toolgate/exact-json';
import type { z } from 'zod';
import { FileError } from '../user-file/file-error';
import type { UserFile } from '../user-file/parse-user-file';

/** What a client's file says outside its lists of servers. */
export class FileSettings {
  private readonly known = new Map<string, unknown>();

  constructor(readonly file: UserFile) {}

  at(...path: string[]): Json | undefined {
    const step = (outer: Json | undefined, name: string): Json | undefined =>
      isJsonObject(outer) && Object.hasOwn(outer, name) ? outer[name] : undefined;
    return path.reduce(step, this.file.value) ?? undefined;
  }

  keys(...path: string[]): string[] {
    const value = this.at(...path);
    return isJsonObject(value) ? Object.keys(value) : [];
  }

  /** A setting that cannot be understood stops the import, since it may disable any server or tool. */
  read<T>(schema: z.ZodType<T>, ...path: string[]): T | undefined {
    const [key, value] = [JSON.stringify(path), this.at(...path)];
    if (value === undefined || this.known.has(key)) return this.known.get(key) as T | undefined;
    const { data, error } = schema.safeParse(value);
    if (error) throw this.problem([...path, ...(error.issues[0]?.path ?? [])], error.issues[0]?.message ?? '');
    this.known.set(key, data);
    return data;
  }

  problem(path: readonly PropertyKey[], message: string): FileError {
    const field = fieldName(path);
    return new FileError(this.file.path, [{ line: this.file.lineOf(field), field, message }]);
  }
}
