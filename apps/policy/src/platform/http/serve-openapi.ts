import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, SwaggerModule, type OpenAPIObject } from '@nestjs/swagger';

/** `/openapi.json`, and `/docs` to browse it. The page's scripts come from this server. */
export function serveOpenApi(app: INestApplication): void {
  const frame = new DocumentBuilder()
    .setTitle('Toolgate admin API')
    .setDescription('Configuration, approvals and the audit log. `x-roles` lists the roles that a route admits.')
    .setVersion('1')
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'token' }, 'member')
    .build();
  SwaggerModule.setup('docs', app, () => withPathParameters(SwaggerModule.createDocument(app, frame)), {
    raw: ['json'],
    jsonDocumentUrl: 'openapi.json',
    customSiteTitle: 'Toolgate admin API',
    swaggerOptions: { validatorUrl: null },
  });
}

/** Nest describes only the parameters that a handler takes by `@Param`, which leaves out an author's tenant. */
function withPathParameters(document: OpenAPIObject): OpenAPIObject {
  for (const [path, item] of Object.entries(document.paths)) {
    const names = path.match(/(?<=\{)\w+/g) ?? [];
    item.parameters = names.map((name) => ({ name, in: 'path', required: true, schema: { type: 'string' } }));
  }
  return document;
}
