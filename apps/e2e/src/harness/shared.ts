import { Admin } from './admin';
import type { Settings } from './command';
import type { Plane, Toolgate } from './toolgate';

export interface SharedRequest {
  mode: 'embedded' | 'clustered';
  env: Settings;
}

export interface SharedAddresses {
  gateways: string[];
  policy: string;
  adminToken: string;
}

/** For suites that reach a body limit, or wait for a stream's keep-alive comments. */
export const SMALL_LIMITS: Settings = { TOOLGATE_MAX_BODY_BYTES: '200000', TOOLGATE_KEEP_ALIVE_SECONDS: '0.1' };

/**
 * The Toolgate that all suites with this mode and these settings share. They keep to tenants of their own. A suite that
 * kills a process, reads its output or changes the tenant `default` starts its own.
 */
export async function sharedToolgate(mode: SharedRequest['mode'] = 'embedded', env: Settings = {}): Promise<Toolgate> {
  const response = await fetch(process.env.TEST_SHARED_URL!, { method: 'POST', body: JSON.stringify({ mode, env }) });
  if (!response.ok) throw new Error(await response.text());
  const { gateways, policy, adminToken } = (await response.json()) as SharedAddresses;
  const notOurs = (): never => {
    throw new Error('The processes of a shared Toolgate are out of reach');
  };
  const planeAt = (url: string): Plane => Object.defineProperty({ url, env }, 'process', { get: notOurs }) as Plane;
  return {
    gateways: gateways.map(planeAt) as Toolgate['gateways'],
    policies: [planeAt(policy)],
    admin: new Admin(policy, adminToken),
    logs: notOurs,
    stop: notOurs,
  };
}
