import type { FastifyInstance, FastifyRequest } from 'fastify';

export function preflightHeaders({ headers }: FastifyRequest): Record<string, string> {
  return {
    'access-control-allow-methods': 'GET, POST, DELETE',
    'access-control-allow-headers': headers['access-control-request-headers'] ?? '',
    'access-control-max-age': '3600',
  };
}

/** Lets any page call the routes marked `anyOrigin`. They read no cookie, so a page gains nothing that others lack. */
export function allowAnyOrigin(fastify: FastifyInstance): void {
  fastify.addHook('onRoute', (route) => {
    if (!route.config?.anyOrigin) return;
    route.onRequest = (_request, reply, done) => {
      void reply.header('access-control-allow-origin', '*');
      done();
    };
    if (route.method === 'OPTIONS' || route.method === 'HEAD') return;
    fastify.options(route.url, { config: { open: true, anyOrigin: true } }, (request, reply) =>
      reply.code(204).headers(preflightHeaders(request)).send(),
    );
  });
}
