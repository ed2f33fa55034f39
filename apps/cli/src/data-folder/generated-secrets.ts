import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { newId, type Environment } from '@toolgate/contracts';
import { z } from 'zod';
import { readVersionedFile, writeVersionedFile } from './versioned-file';

const secretsSchema = z.object({
  admin_token: z.string().min(1),
  internal_token: z.string().min(1),
  /** Newest first. Empty while the key comes from TOOLGATE_SECRET_KEY alone. */
  secret_keys: z.array(z.string()),
});
export type GeneratedSecrets = z.infer<typeof secretsSchema>;

export const secretsPath = (folder: string): string => join(folder, 'secrets.json');
export const newSecretKey = (): string => randomBytes(32).toString('base64');

export function saveSecrets(folder: string, secrets: GeneratedSecrets): Promise<void> {
  return writeVersionedFile(secretsPath(folder), secrets);
}

/** The folder's secrets, generated and stored on first use. */
export async function loadSecrets(folder: string, env: Environment): Promise<GeneratedSecrets> {
  const stored = await readVersionedFile(secretsPath(folder), secretsSchema);
  const hasKey = Boolean(env.TOOLGATE_SECRET_KEY?.trim() || stored?.secret_keys.length);
  if (stored && hasKey) return stored;
  const secrets = {
    admin_token: stored?.admin_token ?? newId('tga') + randomBytes(8).toString('hex'),
    internal_token: stored?.internal_token ?? randomBytes(32).toString('hex'),
    secret_keys: hasKey ? [] : [newSecretKey()],
  };
  await saveSecrets(folder, secrets);
  return secrets;
}

/**
 * The environment with the generated secrets filled in. A token in the environment replaces the generated one, but a
 * key is listed before the generated keys, so that stored data stays readable.
 */
export function withSecrets(env: Environment, secrets: GeneratedSecrets): Environment {
  return {
    ...env,
    TOOLGATE_ADMIN_TOKEN: env.TOOLGATE_ADMIN_TOKEN?.trim() || secrets.admin_token,
    TOOLGATE_INTERNAL_TOKEN: env.TOOLGATE_INTERNAL_TOKEN?.trim() || secrets.internal_token,
    TOOLGATE_SECRET_KEY: [env.TOOLGATE_SECRET_KEY?.trim() || [], secrets.secret_keys].flat().join(','),
  };
}
