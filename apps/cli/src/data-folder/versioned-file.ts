import { readFile, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { z } from 'zod';
import { CommandError } from '../command-error';
import { syncFolder } from './sync-folder';

const VERSION = 1;

/** Reads a JSON file that `writeVersionedFile` wrote. Null if there is none. */
export async function readVersionedFile<T>(path: string, schema: z.ZodType<T>): Promise<T | null> {
  try {
    const { version, ...fields } = JSON.parse((await readFile(path, 'utf8')).trim()) as { version: unknown };
    if (version === VERSION) return schema.parse(fields);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') return null;
    // A parser's message would quote the file, which may hold secrets.
    throw new CommandError(`${path} ${code ? `cannot be read (${code})` : 'is damaged: restore it from a backup'}.`);
  }
  throw new CommandError(`${path} is not in format version ${VERSION}. Was it written by a newer release?`);
}

/** Replaces the file whole or not at all, and resolves once it is on the disk. Only its owner can read it. */
export async function writeVersionedFile(path: string, fields: object): Promise<void> {
  const text = `${JSON.stringify({ version: VERSION, ...fields }, null, 2)}\n`;
  await writeFile(`${path}.new`, text, { mode: 0o600, flush: true });
  await rename(`${path}.new`, path);
  await syncFolder(dirname(path));
}
