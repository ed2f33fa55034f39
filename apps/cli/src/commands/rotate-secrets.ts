import type { Environment } from '@toolgate/contracts';
import { rotateSecrets } from '@toolgate/policy';
import { loadSecrets, newSecretKey, saveSecrets, withSecrets } from '../data-folder/generated-secrets';
import { openExistingDataFolder } from '../data-folder/open-data-folder';

export async function rotate(env: Environment): Promise<void> {
  const count = env.DATABASE_URL?.trim() ? await rotateSecrets({ env }) : await rotateEmbedded(env);
  console.log(`Re-encrypted ${count} stored values under the newest key.`);
}

/** The new key is stored before anything is encrypted with it, and the old keys are removed only afterwards. */
async function rotateEmbedded(env: Environment): Promise<number> {
  const dataDir = await openExistingDataFolder(env);
  const secrets = await loadSecrets(dataDir, env);
  const newKeys = env.TOOLGATE_SECRET_KEY?.trim() ? [] : [newSecretKey()];
  const withBothKeys = { ...secrets, secret_keys: [...newKeys, ...secrets.secret_keys] };
  await saveSecrets(dataDir, withBothKeys);
  const count = await rotateSecrets({ env: withSecrets(env, withBothKeys), dataDir });
  await saveSecrets(dataDir, { ...secrets, secret_keys: newKeys });
  return count;
}
