import { open, readdir } from 'node:fs/promises';
import { join } from 'node:path';

/** Puts a file, or a folder's list of names, on the disk. */
export async function syncPath(path: string): Promise<void> {
  const handle = await open(path, 'r');
  try {
    await handle.sync();
  } catch (error) {
    // Windows and some file systems cannot sync a folder, which Postgres also accepts.
    const unsupported = ['EINVAL', 'EBADF', 'EPERM'].includes((error as NodeJS.ErrnoException).code ?? '');
    if (!unsupported || !(await handle.stat()).isDirectory()) throw error;
  } finally {
    await handle.close();
  }
}

/** Syncs that are under way together share a commit of the file system's journal. */
const AT_ONCE = 32;

/** Puts a folder and all that it holds on the disk. */
export async function syncTree(folder: string): Promise<void> {
  const names = await readdir(folder, { recursive: true });
  while (names.length > 0) await Promise.all(names.splice(0, AT_ONCE).map((name) => syncPath(join(folder, name))));
  await syncPath(folder);
}
