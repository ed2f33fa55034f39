import { randomBytes } from 'node:crypto';
import { readdir, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { syncPath } from '../../platform/database/sync-files';

const NAME = /^place-[0-9a-f]{16}$/;

/**
 * A value that tells a file from a copy of it, or null if the file is gone. A rename, a new owner, a reboot and another
 * mount point do not change it. On Linux it is the birth time alone, which no program can set and which is stable where
 * inode numbers are not.
 */
export async function birthOf(folder: string, name: string): Promise<string | null> {
  try {
    const { ino, birthtimeNs } = await stat(join(folder, name), { bigint: true });
    return process.platform === 'linux' && birthtimeNs > 0n ? `${birthtimeNs}` : `${birthtimeNs} ${ino}`;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return null;
    throw error;
  }
}

/**
 * Creates the empty file that identifies the data folder. Its name is new each time, so a backup that is copied over
 * the folder creates its own file anew, with another birth time.
 */
export async function createPlaceFile(folder: string): Promise<string> {
  const name = `place-${randomBytes(8).toString('hex')}`;
  await writeFile(join(folder, name), '', { mode: 0o600, flush: true });
  await syncPath(folder);
  return name;
}

export async function removeOtherPlaceFiles(folder: string, kept: string): Promise<void> {
  const others = (await readdir(folder)).filter((name) => NAME.test(name) && name !== kept);
  await Promise.all(others.map((name) => rm(join(folder, name), { force: true })));
}
