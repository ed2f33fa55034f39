import { once } from 'node:events';
import { rename, rm, writeFile } from 'node:fs/promises';
import { CommandError, USAGE } from '../command-error';

/** Writes to standard output, or to `file`, which is replaced only after the last chunk has arrived. */
export async function writeOutput(chunks: string[] | AsyncIterable<string>, file: string | undefined): Promise<void> {
  if (file === undefined) {
    for await (const chunk of chunks) if (!process.stdout.write(chunk)) await once(process.stdout, 'drain');
    return;
  }
  const partial = `${file}.${process.pid}.partial`;
  try {
    await writeFile(partial, chunks, { mode: 0o600, flag: 'wx' });
    await rename(partial, file);
  } catch (error) {
    await rm(partial, { force: true }).catch(() => undefined);
    const { syscall, code } = error as NodeJS.ErrnoException;
    throw syscall ? new CommandError(`${file} cannot be written (${code}).`, USAGE) : error;
  }
}
