import type { ArgumentsHost } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyReply } from 'fastify';
import { HttpExchange } from '../http/http-exchange';
import { OpenRequests } from '../http/open-requests';
import { publicError } from '../http/public-error';
import { serveOpenApi } from '../openapi/serve-openapi';
import type { Settings } from '../platform/settings';
import { GatewayModule } from './gateway.module';
import type { Services } from './open-services';

/** Longer than the idle limit of common load balancers, so that they are the ones to close a connection. */
const IDLE_CONNECTION_MS = 75_000;

export async function createHttpApp(settings: Settings, services: Services): Promise<NestFastifyApplication> {
  const adapter = new FastifyAdapter({
    bodyLimit: settings.TOOLGATE_MAX_BODY_BYTES,
    requestTimeout: settings.TOOLGATE_CLIENT_TIMEOUT_SECONDS * 1000,
    keepAliveTimeout: IDLE_CONNECTION_MS,
    return503OnClosing: false,
    forceCloseConnections: true,
    routerOptions: { ignoreTrailingSlash: true, ignoreDuplicateSlashes: true },
  });
  const app = await NestFactory.create<NestFastifyApplication>(GatewayModule.on(settings, services), adapter, {
    logger: false,
    bodyParser: false,
    abortOnError: false,
  });
  const traffic = app.get(OpenRequests);
  const fastify = adapter.getInstance();

  // Bodies stay bytes: a relay forwards them, and the rest are parsed with their integers exact.
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  fastify.decorateReply('exchange', null);
  fastify.decorateReply('share', null);
  fastify.decorateReply('closed', false);
  // The key and the tenant's share are checked before the body is read.
  fastify.addHook('onRequest', async (request, reply) => {
    const exchange = traffic.begin(reply);
    if (request.routeOptions.config.open || request.is404) return;
    await exchange.authenticate(services.snapshots);
    traffic.reserve(exchange);
  });
  fastify.addHook('preParsing', (_request, reply, body, done) => {
    const counted = traffic.countBody(reply, body);
    if (counted) counted.then((read) => done(null, read), done);
    else done(null, body);
  });
  fastify.addHook('preHandler', (_request, reply, done) => traffic.schedule(HttpExchange.of(reply), done));
  app.useGlobalFilters({
    catch(error: unknown, host: ArgumentsHost): void {
      const reply = host.switchToHttp().getResponse<FastifyReply>();
      HttpExchange.of(reply).fail(publicError(error, reply.request, settings));
    },
  });
  serveOpenApi(app);
  return app;
}
