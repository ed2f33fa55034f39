import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { createNestApp, underPathPrefix } from '@toolgate/server';
import { Admission } from '../http/admission';
import { allowAnyOrigin } from '../http/any-origin';
import { HttpExchange } from '../http/http-exchange';
import { limitOpenBodies } from '../http/limit-open-bodies';
import { mendContentType } from '../http/mend-content-type';
import { publicError } from '../http/public-error';
import { serveGatewayDocs } from '../openapi/serve-gateway-docs';
import type { Platform } from '../platform/platform.module';
import { GatewayModule } from './gateway.module';

/** Longer than the idle limit of common load balancers, so that they are the ones to close a connection. */
const IDLE_CONNECTION_MS = 75_000;

export async function createHttpApp(platform: Platform): Promise<NestFastifyApplication> {
  const { settings } = platform;
  const adapter = new FastifyAdapter({
    bodyLimit: settings.TOOLGATE_MAX_BODY_BYTES,
    requestTimeout: settings.TOOLGATE_CLIENT_TIMEOUT_SECONDS * 1000,
    keepAliveTimeout: IDLE_CONNECTION_MS,
    return503OnClosing: false,
    forceCloseConnections: true,
    routerOptions: { ignoreTrailingSlash: true, ignoreDuplicateSlashes: true },
    ...underPathPrefix(settings.TOOLGATE_GATEWAY_PUBLIC_URL),
  });
  const app = await createNestApp(GatewayModule.of(platform), adapter, {
    // Bodies stay bytes: a relay forwards them, and the rest are parsed with their integers exact.
    readBody: (_request, bytes, done) => done(null, bytes),
    sendError: (error, reply) => HttpExchange.of(reply).fail(publicError(error, reply.request, settings)),
  });
  adapter.getInstance().addHook('onRoute', limitOpenBodies);
  adapter.getInstance().addHook('onRequest', mendContentType);
  allowAnyOrigin(adapter.getInstance());
  app.get(Admission).addHooks(adapter.getInstance());
  serveGatewayDocs(app);
  return app;
}
