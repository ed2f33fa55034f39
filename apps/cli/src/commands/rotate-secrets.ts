import type { Environment } from '@toolgate/contracts';
import { rotateSecrets } from '@toolgate/policy';
import { loadSecrets, newSecretKey, saveSecrets, withSecrets } from '../data-folder/generated-secrets';
import { openUsedDataFolder } from '../data-folder/open-used-data-folder';

export async function rotate(env: Environment): Promise<void> {
  const count = env.DATABASE_URL?.trim() ? await rotateSecrets({ env }) : await rotateEmbedded(env);
  console.log(`Re-encrypted ${count} stored values under the newest key.`);
}

/** A new key is stored before anything is sealed with it, and the old ones go only when nothing needs them. */
async function rotateEmbedded(env: Environment): Promise<number> {
  const dataDir = await openUsedDataFolder(env);
  const secrets = await loadSecrets(dataDir, env);
  const kept = env.TOOLGATE_SECRET_KEY?.trim() ? [] : [newSecretKey()];
  const during = { ...secrets, secret_keys: [...kept, ...secrets.secret_keys] };
  await saveSecrets(dataDir, during);
  const count = await rotateSecrets({ env: withSecrets(env, during), dataDir });
  await saveSecrets(dataDir, { ...secrets, secret_keys: kept });
  return count;
}
