import { existsSync } from 'node:fs';
import { chmod, mkdir } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import type { Environment } from '@toolgate/contracts';
import { CommandError } from '../command-error';
import { secretsPath } from './generated-secrets';
import { lockFolder } from './lock-folder';
import { syncFolder } from './sync-folder';

export const dataFolderPath = (env: Environment): string => resolve(env.TOOLGATE_DATA_DIR?.trim() || '.toolgate');

/** Creates the folder if need be, closes it to other users, and locks it until this process exits. */
export async function openDataFolder(folder: string): Promise<void> {
  let locked: boolean;
  try {
    const outermost = await mkdir(folder, { recursive: true, mode: 0o700 });
    for (let made = folder; outermost && made.length >= outermost.length; made = dirname(made)) {
      await syncFolder(dirname(made));
    }
    await chmod(folder, 0o700);
    locked = await lockFolder(folder);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOSPC') throw new CommandError(`TOOLGATE_DATA_DIR: ${folder} cannot be written: disk full.`);
    throw new CommandError(`TOOLGATE_DATA_DIR: ${folder} cannot be used as a folder of this user's own (${code}).`);
  }
  if (locked) return;
  throw new CommandError(
    `TOOLGATE_DATA_DIR: ${folder} is already in use by another Toolgate process. Stop it, or choose another folder.`,
  );
}

/** Opens a data folder that must already hold data, and returns its path. */
export async function openExistingDataFolder(env: Environment): Promise<string> {
  const folder = dataFolderPath(env);
  if (!existsSync(secretsPath(folder))) {
    throw new CommandError(`TOOLGATE_DATA_DIR: ${folder} holds no Toolgate data, and DATABASE_URL is not set.`);
  }
  await openDataFolder(folder);
  return folder;
}
