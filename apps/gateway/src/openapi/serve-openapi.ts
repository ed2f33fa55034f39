import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { SwaggerModule } from '@nestjs/swagger';
import { gatewayDocument } from './gateway-document';

/** `/openapi.json`, and `/docs` to browse it. Neither needs a key, and the page's scripts come from this server. */
export function serveOpenApi(app: NestFastifyApplication): void {
  const fastify = app.getHttpAdapter().getInstance();
  fastify.addHook('onRoute', (route) => {
    if (/^\/(docs|openapi\.json)(\/|$)/.test(route.url)) route.config = { ...route.config, open: true };
  });
  SwaggerModule.setup('docs', app, gatewayDocument, {
    raw: ['json'],
    jsonDocumentUrl: 'openapi.json',
    customSiteTitle: 'Toolgate gateway',
    swaggerOptions: { validatorUrl: null },
  });
}
