import { ENVIRONMENT_PROVIDER, maskUrl, parseSettings, type Environment } from '@toolgate/contracts';
import { z } from 'zod';
import { AdminError, type AdminClient } from '../admin-api/admin-client';
import { CommandError } from '../command-error';
import { DEFAULT_TENANT, LOOPBACK_V4 } from './seed-default-tenant';

const OPENAI_URL = 'https://api.openai.com/v1';
const PROVIDER = `${DEFAULT_TENANT}/providers/${ENVIRONMENT_PROVIDER}`;

const settingsSchema = z.object({
  OPENAI_API_KEY: z.string().optional(),
  OPENAI_BASE_URL: z.url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' }).optional(),
});

export interface EnvironmentProvider {
  base_url: string;
  api_key: string | null;
}

/** The provider that OPENAI_API_KEY and OPENAI_BASE_URL describe. Either is enough. */
export function environmentProvider(env: Environment): EnvironmentProvider | null {
  const { OPENAI_API_KEY: key, OPENAI_BASE_URL: url } = parseSettings(settingsSchema, env);
  return key || url ? { base_url: url ?? OPENAI_URL, api_key: key ?? null } : null;
}

/** Gives `default` the provider, creating the tenant if need be. An operator's edits to its other fields are kept. */
export async function seedProvider(admin: AdminClient, provider: EnvironmentProvider): Promise<void> {
  try {
    const tenant =
      (await admin.find<{ egress: string[] }>(DEFAULT_TENANT)) ??
      (await admin.send<{ egress: string[] }>('PUT', DEFAULT_TENANT, {}));
    const entry = egressEntry(provider.base_url, tenant.egress);
    const existing = await admin.find<{ base_url: string }>(PROVIDER);
    if (entry && existing?.base_url !== maskUrl(provider.base_url)) {
      await admin.send('PATCH', DEFAULT_TENANT, { egress: [...tenant.egress, entry] });
    }
    if (existing) await admin.send('PATCH', PROVIDER, provider);
    else await admin.send('PUT', PROVIDER, { kind: 'openai', models: ['*'], ...provider });
  } catch (error) {
    if (!(error instanceof AdminError)) throw error;
    const message = `OPENAI_API_KEY and OPENAI_BASE_URL: cannot give the tenant 'default' its provider: ${error.message}`;
    // A conflict means that the tenant was deleted, which must not stop Toolgate from serving the other tenants.
    if (error.status !== 409) throw new CommandError(message);
    console.error(message);
  }
}

/**
 * The egress entry that lets the tenant reach the provider, or null if it needs none. Adding it is safe, since whoever
 * sets the process's environment is trusted to permit that address.
 */
function egressEntry(baseUrl: string, egress: readonly string[]): string | null {
  const { hostname, port, protocol } = new URL(baseUrl);
  const entry = `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`;
  const covered = ['127.0.0.1', 'localhost'].includes(hostname) && egress.includes(LOOPBACK_V4);
  return baseUrl === OPENAI_URL || covered || egress.includes(entry) ? null : entry;
}
