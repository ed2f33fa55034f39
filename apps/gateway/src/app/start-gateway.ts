import 'reflect-metadata';
import type { AddressInfo } from 'node:net';
import { parseSettings, type Environment, type PolicyPlane } from '@toolgate/contracts';
import { loadCommands } from '@toolgate/mcp-transport';
import { httpUrl } from '@toolgate/server';
import { createLogger, openTelemetry } from '@toolgate/telemetry';
import { OpenRequests } from '../http/open-requests';
import { settingsSchema } from '../platform/settings';
import { createHttpApp } from './create-http-app';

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
  const logger = createLogger('gateway', settings.TOOLGATE_LOG_LEVEL);
  const commands = settings.TOOLGATE_COMMANDS_FILE ? loadCommands(settings.TOOLGATE_COMMANDS_FILE) : undefined;
  const telemetry = await openTelemetry('gateway', settings, logger);
  const app = await createHttpApp({ settings, logger, telemetry, host: { policyApp: plane, commands } });
  const stop = async (): Promise<void> => {
    await app.get(OpenRequests).drain(app.getHttpServer());
    await app.close();
  };
  try {
    await app.listen({ host: settings.TOOLGATE_HOST, port: settings.TOOLGATE_GATEWAY_PORT, backlog: 4096 });
  } catch (error) {
    await stop();
    throw error;
  }
  const { address, port } = app.getHttpServer().address() as AddressInfo;
  let stopping: Promise<void> | undefined;
  return { url: httpUrl(address, port), close: () => (stopping ??= stop()) };
}
