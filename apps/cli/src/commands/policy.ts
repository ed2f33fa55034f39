import type { Environment } from '@toolgate/contracts';
import { CommandError } from '../command-error';
import { isClustered } from '../is-clustered';
import { openPolicy, type OpenPolicy } from '../open-policy';
import { environmentProvider, seedProvider } from '../server/seed-provider';
import type { Keep } from '../server/serve';

export async function policy(env: Environment, keep: Keep): Promise<OpenPolicy> {
  if (!isClustered(env)) {
    throw new CommandError('DATABASE_URL and REDIS_URL: are required. To run without them, use `toolgate start`.');
  }
  const provider = environmentProvider(env);
  const opened = await openPolicy(env, keep);
  if (provider) await seedProvider(opened.admin, provider);
  console.log(`Console and admin API: ${opened.url}`);
  return opened;
}
