import type { AddressInfo } from 'node:net';
import { isIPv6 } from 'node:net';
import { openPolicy, type OpenPolicy, type PolicyOptions } from './open-policy';

export interface RunningPolicy {
  url: string;
  close: () => Promise<void>;
}

export async function startPolicy(options: PolicyOptions): Promise<RunningPolicy> {
  return listen(await openPolicy(options));
}

export async function listen({ app, settings, close }: OpenPolicy): Promise<RunningPolicy> {
  const host = settings.TOOLGATE_HOST;
  try {
    await app.listen(settings.TOOLGATE_POLICY_PORT, host);
  } catch (error) {
    await close();
    throw error;
  }
  const { port } = app.getHttpServer().address() as AddressInfo;
  return { url: `http://${isIPv6(host) ? `[${host}]` : host}:${port}`, close };
}
