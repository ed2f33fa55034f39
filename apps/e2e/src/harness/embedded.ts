import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, seedDataFolder, temporaryFolder } from '@toolgate/testing';
import { Admin } from './admin';
import { commandProcess, type Settings } from './command';
import type { Toolgate } from './toolgate';

export interface EmbeddedOptions {
  env?: Settings;
  /** Another `toolgate` than the built one, and where to run it. */
  command?: string[];
  cwd?: string;
}

export interface Embedded extends Toolgate {
  dataDir: string;
}

export async function embeddedSettings(dataDir: string): Promise<Settings> {
  return {
    TOOLGATE_DATA_DIR: dataDir,
    TOOLGATE_GATEWAY_PORT: String(await freePort()),
    TOOLGATE_POLICY_PORT: String(await freePort()),
  };
}

/** `toolgate start` on a new data folder, unless `env` names one. */
export async function startEmbedded(options: EmbeddedOptions = {}): Promise<Embedded> {
  const folder = temporaryFolder('embedded');
  const env = { ...(await embeddedSettings(join(folder.path, 'data'))), ...options.env };
  const dataDir = env.TOOLGATE_DATA_DIR!;
  if (!options.env?.TOOLGATE_DATA_DIR && !options.command) await seedDataFolder(dataDir);
  const gatewayUrl = `http://127.0.0.1:${env.TOOLGATE_GATEWAY_PORT}`;
  const policyUrl = `http://127.0.0.1:${env.TOOLGATE_POLICY_PORT}`;
  const process = commandProcess('start', { ...options, env, urls: [gatewayUrl, policyUrl] });
  await process.start();
  const secrets = JSON.parse(readFileSync(join(dataDir, 'secrets.json'), 'utf8'));
  return {
    gateways: [{ url: gatewayUrl, process, env }],
    policies: [{ url: policyUrl, process, env }],
    admin: new Admin(policyUrl, env.TOOLGATE_ADMIN_TOKEN ?? secrets.admin_token),
    dataDir,
    logs: () => process.output,
    stop: () => process.kill().then(() => folder.remove()),
  };
}
