import type { Restore } from '@toolgate/contracts';
import { Restores } from '../runs/restore/restores';
import { openPolicy, type PolicyOptions } from './open-policy';

/** Records a restore without serving, so that nothing can be spent first. */
export async function declareRestore(options: PolicyOptions): Promise<Restore> {
  const { app, close } = await openPolicy(options);
  try {
    return await app.get(Restores).declare();
  } finally {
    await close();
  }
}
