import { Database } from '../platform/database/database';
import { reseal } from '../platform/secrets/reseal';
import { SecretBox } from '../platform/secrets/secret-box';
import { openPolicy, type PolicyOptions } from './open-policy';

/** Re-encrypts all that is stored under the first key of TOOLGATE_SECRET_KEY. Returns how many values that was. */
export async function rotateSecrets(options: PolicyOptions): Promise<number> {
  const { app, close } = await openPolicy(options);
  try {
    return await reseal(app.get(Database), app.get(SecretBox));
  } finally {
    await close();
  }
}
