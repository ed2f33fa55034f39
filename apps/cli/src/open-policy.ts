import { listSetting, type Environment, type LatestRestore, type PolicyPlane } from '@toolgate/contracts';
import { startPolicy } from '@toolgate/policy';
import { AdminClient } from './admin-api/admin-client';
import { reachableUrl } from './admin-api/reachable-url';
import { explainListenError } from './server/explain-listen-error';
import type { Keep } from './server/serve';
import { restoreText } from './terminal/restore-text';

export interface OpenPolicy {
  url: string;
  plane: PolicyPlane;
  useGateway: (url: string) => void;
  /** Acts as the first admin. */
  admin: AdminClient;
}

export async function openPolicy(env: Environment, keep: Keep, dataDir?: string): Promise<OpenPolicy> {
  const policy = keep(await startPolicy({ env, dataDir }).catch(explainListenError('TOOLGATE_POLICY_PORT')));
  const url = reachableUrl(policy.url);
  const [newestToken = ''] = listSetting.parse(env.TOOLGATE_ADMIN_TOKEN);
  const admin = new AdminClient(url, newestToken);
  const { restore } = await admin.send<LatestRestore>('GET', '/restores/latest');
  if (restore?.reviewed_at === null) console.log(`${restoreText(restore)}\n`);
  return { url, plane: policy.plane, useGateway: policy.useGateway, admin };
}
