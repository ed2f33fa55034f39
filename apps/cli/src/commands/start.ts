import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '@toolgate/contracts';
import { loadSecrets, secretsPath, withSecrets } from '../data-folder/generated-secrets';
import { dataFolderPath, openDataFolder } from '../data-folder/open-data-folder';
import { writeVersionedFile } from '../data-folder/versioned-file';
import { runDemo } from '../demo/run-demo';
import { seedDefaultTenant } from '../server/seed-default-tenant';
import { environmentProvider, seedProvider } from '../server/seed-provider';
import type { CloseOnExit } from '../server/serve';
import { welcomeText } from '../server/welcome-text';
import { gateway, openGateway } from './gateway';
import { isClustered, openPolicy, policy } from './policy';

export async function start(env: Environment, closeOnExit: CloseOnExit): Promise<void> {
  if (!isClustered(env)) return startEmbedded(env, closeOnExit);
  const { url, useGateway } = await policy(env, closeOnExit);
  useGateway(await gateway({ ...env, TOOLGATE_POLICY_URL: url }, closeOnExit));
}

async function startEmbedded(given: Environment, closeOnExit: CloseOnExit): Promise<void> {
  const provider = environmentProvider(given);
  const folder = dataFolderPath(given);
  await openDataFolder(folder);
  const secrets = await loadSecrets(folder, given);
  const env = withSecrets(given, secrets);
  const marker = join(folder, 'first-start.json');
  const firstStart = !existsSync(marker);
  if (firstStart) console.log('Creating the database…\n');

  const { url: policyUrl, plane, admin, useGateway } = await openPolicy(env, closeOnExit, folder);
  const key = firstStart ? await seedDefaultTenant(admin) : null;
  if (provider) await seedProvider(admin, provider);
  let gatewayUrl = '';
  const demo = await runDemo(admin, closeOnExit, { firstStart, gatewayUrl: () => gatewayUrl });
  gatewayUrl = await openGateway(env, closeOnExit, plane);
  useGateway(gatewayUrl);

  let adminToken = firstStart ? secrets.admin_token : `(in ${secretsPath(folder)})`;
  if (env.TOOLGATE_ADMIN_TOKEN !== secrets.admin_token) adminToken = '(from TOOLGATE_ADMIN_TOKEN)';
  console.log(welcomeText({ gatewayUrl, policyUrl, folder, adminToken, key, demo }));
  // The marker comes last, so a start that fails before it shows the key counts as the first again.
  if (firstStart) await writeVersionedFile(marker, {});
}
