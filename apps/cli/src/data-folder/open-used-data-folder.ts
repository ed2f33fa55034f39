import { existsSync } from 'node:fs';
import type { Environment } from '@toolgate/contracts';
import { CommandError } from '../command-error';
import { secretsPath } from './generated-secrets';
import { dataFolderPath, openDataFolder } from './open-data-folder';

/** For a command that works on stored data, and so must not create any. Gives the folder's path. */
export async function openUsedDataFolder(env: Environment): Promise<string> {
  const folder = dataFolderPath(env);
  if (!existsSync(secretsPath(folder))) {
    throw new CommandError(`TOOLGATE_DATA_DIR: ${folder} holds no Toolgate data, and DATABASE_URL is not set.`);
  }
  await openDataFolder(folder);
  return folder;
}
