import { setTimeout as sleep } from 'node:timers/promises';
import type { DynamicModule } from '@nestjs/common';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { newId } from '@toolgate/contracts';
import { createNestApp, stopAccepting, underPathPrefix } from '@toolgate/server';
import type { Logger, Telemetry } from '@toolgate/telemetry';
import type { FastifyInstance, FastifyReply } from 'fastify';
import type { MemberRequest } from '../access/access';
import { AccessGuard } from '../access/access.guard';
import { requireInternalToken } from '../access/bearer-token';
import type { Settings } from '../settings';
import { DocumentBodies } from './document-bodies';
import { InputPipe } from './input.pipe';
import { NoQueryGuard } from './no-query.guard';
import { observeRequests } from './observe-requests';
import { readJsonBody } from './read-json-body';
import { sendError } from './send-error';
import { START_UP_AGENT } from './start-up-agent';
import { VersionedInterceptor } from './versioned';

const REQUEST_TIMEOUT_MS = 60_000;

/** How long open requests, such as a slow export, may hold up closing. */
const DRAIN_MS = 15_000;

/** In a cluster, how long idle connections stay open once closing begins. A gateway's request may be on its way. */
const IDLE_GRACE_MS = 500;

/** Builds the providers and the HTTP server, and starts neither. */
export async function createHttpApp(
  module: DynamicModule,
  settings: Settings,
  logger: Logger,
  telemetry: Telemetry,
): Promise<NestFastifyApplication> {
  const adapter = new FastifyAdapter({
    bodyLimit: settings.TOOLGATE_ADMIN_MAX_BODY_BYTES,
    requestTimeout: REQUEST_TIMEOUT_MS,
    return503OnClosing: false,
    genReqId: () => newId('req'),
    frameworkErrors: (error: unknown, _request: unknown, reply: FastifyReply) => sendError(error, reply, logger),
    ...underPathPrefix(settings.TOOLGATE_POLICY_PUBLIC_URL),
  });
  const fastify = adapter.getInstance<FastifyInstance>();

  admitLargeInternalBodies(fastify, settings);
  const documentBodies = new DocumentBodies(settings);
  documentBodies.admit(fastify, (request) => app.get(AccessGuard).requireOperator(request));
  logRequests(fastify, logger);
  observeRequests(fastify, telemetry);
  drainOnClose(fastify, settings.REDIS_URL ? IDLE_GRACE_MS : 0);

  const app: NestFastifyApplication = await createNestApp(module, adapter, {
    // Every body is JSON whatever its declared type, so that a plain `curl -d` works. That is safe, since a
    // cookie counts only from this app's own pages.
    readBody: (request, bytes, done) =>
      documentBodies.takes(request, bytes)
        ? void documentBodies.read(request, bytes).then((body) => done(null, body), done)
        : readJsonBody(request, bytes, done),
    sendError: (error, reply) => sendError(error, reply, logger),
  });
  return app
    .useGlobalGuards(new NoQueryGuard())
    .useGlobalPipes(new InputPipe())
    .useGlobalInterceptors(new VersionedInterceptor());
}

/** Guards run after the body is read, so the token is also checked before a large one is. */
function admitLargeInternalBodies(fastify: FastifyInstance, settings: Settings): void {
  fastify.addHook('onRoute', (route) => {
    if (!route.url.startsWith('/internal/')) return;
    route.bodyLimit = settings.TOOLGATE_INTERNAL_MAX_BODY_BYTES;
    route.onRequest = (request, _reply, done) => {
      requireInternalToken(request, settings.TOOLGATE_INTERNAL_TOKEN);
      done();
    };
  });
}

function logRequests(fastify: FastifyInstance, logger: Logger): void {
  fastify.addHook('onRequest', (request, reply, done) => {
    reply.headers({ 'x-request-id': request.id, 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    done();
  });
  fastify.addHook('onResponse', (request, reply, done) => {
    const { id, method, routeOptions, params, member } = request as MemberRequest;
    // The route's pattern and not the URL, whose query may hold an OAuth code or a searched argument.
    const route = routeOptions.url;
    const line = {
      request_id: id,
      method,
      route,
      tenant: params?.tenant,
      member: member?.id,
      status: reply.statusCode,
    };
    const byMember = route?.startsWith('/admin/') && request.headers['user-agent'] !== START_UP_AGENT;
    logger[byMember ? 'info' : 'debug']({ ...line, ms: Math.round(reply.elapsedTime) }, 'request');
    done();
  });
}

/** Stops accepting, lets clients move off their connections, and closes each that is left once it is idle. */
function drainOnClose(fastify: FastifyInstance, graceMs: number): void {
  fastify.addHook('preClose', async () => {
    const { server } = fastify;
    const closed = stopAccepting(server);
    await Promise.race([closed, sleep(graceMs)]);
    const sweep = setInterval(() => server.closeIdleConnections(), 50).unref();
    const cutOff = setTimeout(() => server.closeAllConnections(), DRAIN_MS).unref();
    void closed.then(() => [sweep, cutOff].forEach(clearTimeout));
  });
}
