import type { Environment, Restore } from '@toolgate/contracts';
import { declareRestore } from '@toolgate/policy';
import { loadSecrets, withSecrets } from '../data-folder/generated-secrets';
import { openExistingDataFolder } from '../data-folder/open-data-folder';
import { restoreText } from '../terminal/restore-text';

export async function declare(env: Environment): Promise<void> {
  console.log(restoreText(env.DATABASE_URL?.trim() ? await declareRestore({ env }) : await declareEmbedded(env)));
}

async function declareEmbedded(env: Environment): Promise<Restore> {
  const dataDir = await openExistingDataFolder(env);
  return declareRestore({ env: withSecrets(env, await loadSecrets(dataDir, env)), dataDir });
}
