import type { Environment } from '@toolgate/contracts';
import { CommandError } from '../command-error';
import { isClustered } from '../is-clustered';
import { openPolicy } from '../open-policy';
import { environmentProvider, seedProvider } from '../seeding/seed-provider';
import type { Keep } from '../serve';

/** Resolves to the URL of the policy app. */
export async function policy(env: Environment, keep: Keep): Promise<string> {
  if (!isClustered(env)) {
    throw new CommandError('DATABASE_URL and REDIS_URL: are required. To run without them, use `toolgate start`.');
  }
  const provider = environmentProvider(env);
  const { url, admin } = await openPolicy(env, keep);
  if (provider) await seedProvider(admin, provider);
  console.log(`Console and admin API: ${url}`);
  return url;
}
