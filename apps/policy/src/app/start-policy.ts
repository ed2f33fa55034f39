import type { AddressInfo } from 'node:net';
import type { PolicyPlane } from '@toolgate/contracts';
import { httpUrl } from '@toolgate/server';
import { ConsoleAddress } from '../platform/console-address';
import { GatewayAddress } from '../platform/gateway-address';
import { LocalPlane } from '../internal/local-plane';
import { serveAdminOpenApi } from '../platform/http/serve-openapi';
import { openPolicy, type OpenPolicy, type PolicyOptions } from './open-policy';

export interface RunningPolicy {
  url: string;
  /** Tells the console where a gateway in the same process listens. */
  useGateway: (url: string) => void;
  /** For a gateway in the same process. */
  plane: PolicyPlane;
  close: () => Promise<void>;
}

export async function startPolicy(options: PolicyOptions): Promise<RunningPolicy> {
  return listen(await openPolicy(options));
}

export async function listen({ app, settings, close }: OpenPolicy): Promise<RunningPolicy> {
  const host = settings.TOOLGATE_HOST;
  try {
    serveAdminOpenApi(app);
    await app.listen(settings.TOOLGATE_POLICY_PORT, host);
  } catch (error) {
    await close();
    throw error;
  }
  const { port } = app.getHttpServer().address() as AddressInfo;
  app.get(ConsoleAddress).port = port;
  const useGateway = (url: string): void => void (app.get(GatewayAddress).local = url);
  return { url: httpUrl(host, port), plane: app.get(LocalPlane), useGateway, close };
}
