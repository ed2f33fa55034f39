import 'reflect-metadata';
import type { AddressInfo } from 'node:net';
import { parseSettings, type Environment, type PolicyPlane } from '@toolgate/contracts';
import { createLogger } from '@toolgate/telemetry';
import { OpenRequests } from '../http/open-requests';
import { settingsSchema } from '../platform/settings';
import { createHttpApp } from './create-http-app';
import { openServices } from './open-services';

export interface GatewayOptions {
  env: Environment;
  /** A policy app in this process. Without it, the gateway connects to TOOLGATE_POLICY_URL and REDIS_URL. */
  plane?: PolicyPlane;
}

export interface RunningGateway {
  url: string;
  /** Finishes open requests and stores their audit events. */
  close(): Promise<void>;
}

export async function startGateway({ env, plane }: GatewayOptions): Promise<RunningGateway> {
  const settings = parseSettings(settingsSchema, env);
  const services = await openServices(settings, createLogger('gateway', settings.TOOLGATE_LOG_LEVEL), plane);
  const app = await createHttpApp(settings, services);
  const stop = async (): Promise<void> => {
    await app.get(OpenRequests).drain(app.getHttpServer());
    await app.close();
    await services.close();
  };
  try {
    await app.listen({ host: settings.TOOLGATE_HOST, port: settings.TOOLGATE_GATEWAY_PORT, backlog: 4096 });
  } catch (error) {
    await stop();
    throw error;
  }
  const { address, family, port } = app.getHttpServer().address() as AddressInfo;
  let stopping: Promise<void> | undefined;
  return { url: `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`, close: () => (stopping ??= stop()) };
}
