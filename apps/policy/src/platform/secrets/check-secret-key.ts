import { SettingsError } from '@toolgate/contracts';
import type { Database } from '../database/database';
import type { SecretBox } from './secret-box';

const CONTEXT = 'installation';

/** Marks a new database with the secret key, and refuses a database that was marked with a key not in the list. */
export async function checkSecretKey(database: Database, box: SecretBox): Promise<void> {
  box.register({ table: 'installation', column: 'key_check', key: ['id'], context: () => CONTEXT });
  await database.installation.createMany({ data: { id: 1, key_check: box.seal('', CONTEXT) }, skipDuplicates: true });
  const { key_check } = await database.installation.findFirstOrThrow();
  try {
    box.open(key_check, CONTEXT);
  } catch {
    throw new SettingsError(
      'TOOLGATE_SECRET_KEY: lacks the key that this database is encrypted with. ' +
        'Keep the old key after the new one until `toolgate secrets rotate` has run.',
    );
  }
}
