import { listSetting, type Environment, type LatestRestore, type PolicyPlane } from '@toolgate/contracts';
import { START_UP_AGENT, startPolicy } from '@toolgate/policy';
import { AdminClient } from '../admin-api/admin-client';
import { reachableUrl } from '../admin-api/reachable-url';
import { CommandError } from '../command-error';
import { explainListenError } from '../server/explain-listen-error';
import { environmentProvider, seedProvider } from '../server/seed-provider';
import type { CloseOnExit } from '../server/serve';
import { restoreText } from '../terminal/restore-text';

interface RunningPolicy {
  url: string;
  plane: PolicyPlane;
  useGateway: (url: string) => void;
  /** Uses the newest TOOLGATE_ADMIN_TOKEN. */
  admin: AdminClient;
}

export async function policy(env: Environment, closeOnExit: CloseOnExit): Promise<RunningPolicy> {
  if (!isClustered(env)) {
    throw new CommandError('DATABASE_URL and REDIS_URL: are required. To run without them, use `toolgate start`.');
  }
  const provider = environmentProvider(env);
  const opened = await openPolicy(env, closeOnExit);
  if (provider) await seedProvider(opened.admin, provider);
  console.log(`Console and admin API: ${opened.url}`);
  return opened;
}

/** Starts the policy app, embedded if `dataDir` is given, and prints a restore that nobody has reviewed. */
export async function openPolicy(env: Environment, closeOnExit: CloseOnExit, dataDir?: string): Promise<RunningPolicy> {
  const policy = closeOnExit(await startPolicy({ env, dataDir }).catch(explainListenError('TOOLGATE_POLICY_PORT')));
  const url = reachableUrl(policy.url);
  const [newestToken = ''] = listSetting.parse(env.TOOLGATE_ADMIN_TOKEN);
  const admin = new AdminClient(url, newestToken, 'TOOLGATE_ADMIN_TOKEN', START_UP_AGENT);
  const { restore } = await admin.send<LatestRestore>('GET', '/restores/latest');
  if (restore?.reviewed_at === null) console.log(`${restoreText(restore)}\n`);
  return { url, plane: policy.plane, useGateway: policy.useGateway, admin };
}

/**
 * Whether DATABASE_URL and REDIS_URL are both set. Throws if only one is, since running embedded instead would store
 * data where the operator does not expect it.
 */
export function isClustered(env: Environment): boolean {
  const database = Boolean(env.DATABASE_URL?.trim());
  if (database === Boolean(env.REDIS_URL?.trim())) return database;
  const [given, missing] = database ? ['DATABASE_URL', 'REDIS_URL'] : ['REDIS_URL', 'DATABASE_URL'];
  throw new CommandError(`${missing}: is required when ${given} is set. Set both for a cluster, or neither.`);
}
