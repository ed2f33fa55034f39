import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { serveOpenApi } from '@toolgate/server';
import { gatewayDocument } from './gateway-document';

/** Serves `/openapi.json` and `/docs`, which take no key. */
export function serveGatewayDocs(app: NestFastifyApplication): void {
  const fastify = app.getHttpAdapter().getInstance();
  fastify.addHook('onRoute', (route) => {
    if (/^\/(docs|openapi\.json)(\/|$)/.test(route.url)) route.config = { ...route.config, open: true };
  });
  serveOpenApi(app, 'Toolgate gateway', gatewayDocument);
}
