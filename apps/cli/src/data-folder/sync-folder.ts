import { open } from 'node:fs/promises';

/** Errors that mean a folder cannot be synced here, as on Windows. Postgres ignores the same ones. */
const UNSUPPORTED = ['EINVAL', 'EBADF', 'EPERM', 'EACCES', 'EISDIR'];

/** Puts a folder's list of names on the disk, without which a power cut can undo a rename or lose a new file. */
export async function syncFolder(folder: string): Promise<void> {
  try {
    const handle = await open(folder, 'r');
    await handle.sync().finally(() => handle.close());
  } catch (error) {
    if (!UNSUPPORTED.includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
}
