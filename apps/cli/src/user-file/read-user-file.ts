import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { CommandError, USAGE } from '../command-error';
import { FileError } from './file-error';
import { type FileOptions, parseUserFile, type UserFile } from './parse-user-file';

const MAX_BYTES = 4 * 2 ** 20;

export async function readUserFile(path: string, options?: FileOptions): Promise<UserFile> {
  const bytes = await buffer(createReadStream(path, { end: MAX_BYTES })).catch(({ code }: NodeJS.ErrnoException) => {
    throw new CommandError(`${path} cannot be read (${code}).`, USAGE);
  });
  if (bytes.length > MAX_BYTES) throw new FileError(path, [{ message: 'is larger than 4 MiB' }]);
  return parseUserFile(path, bytes, options);
}
