import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '@toolgate/contracts';
import { loadSecrets, secretsPath, withSecrets } from '../data-folder/generated-secrets';
import { dataFolderPath, openDataFolder } from '../data-folder/open-data-folder';
import { writeVersionedFile } from '../data-folder/versioned-file';
import { runDemo } from '../demo/run-demo';
import { isClustered } from '../is-clustered';
import { openPolicy } from '../open-policy';
import { seedDefaultTenant } from '../server/seed-default-tenant';
import { environmentProvider, seedProvider } from '../server/seed-provider';
import type { Keep } from '../server/serve';
import { welcomeText } from '../server/welcome-text';
import { gateway, openGateway } from './gateway';
import { policy } from './policy';

export async function start(env: Environment, keep: Keep): Promise<void> {
  if (!isClustered(env)) return startEmbedded(env, keep);
  const { url, useGateway } = await policy(env, keep);
  useGateway(await gateway({ ...env, TOOLGATE_POLICY_URL: url }, keep));
}

async function startEmbedded(given: Environment, keep: Keep): Promise<void> {
  const provider = environmentProvider(given);
  const folder = dataFolderPath(given);
  await openDataFolder(folder);
  const secrets = await loadSecrets(folder, given);
  const env = withSecrets(given, secrets);
  const marker = join(folder, 'first-start.json');
  const firstStart = !existsSync(marker);

  const { url: policyUrl, plane, admin, useGateway } = await openPolicy(env, keep, folder);
  const key = firstStart ? await seedDefaultTenant(admin) : null;
  if (provider) await seedProvider(admin, provider);
  let gatewayUrl = '';
  const demo = await runDemo(admin, keep, { firstStart, gatewayUrl: () => gatewayUrl });
  gatewayUrl = await openGateway(env, keep, plane);
  useGateway(gatewayUrl);

  let adminToken = firstStart ? secrets.admin_token : `(in ${secretsPath(folder)})`;
  if (env.TOOLGATE_ADMIN_TOKEN !== secrets.admin_token) adminToken = '(from TOOLGATE_ADMIN_TOKEN)';
  console.log(welcomeText({ gatewayUrl, policyUrl, folder, adminToken, key, demo }));
  // Until the key has been shown, each start counts as the first.
  if (firstStart) await writeVersionedFile(marker, {});
}
