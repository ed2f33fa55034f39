import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, SwaggerModule, type OpenAPIObject } from '@nestjs/swagger';
import { serveOpenApi } from '@toolgate/server';

const TITLE = 'Toolgate admin API';

export function serveAdminOpenApi(app: INestApplication): void {
  const frame = new DocumentBuilder()
    .setTitle(TITLE)
    .setDescription('Configuration, approvals and the audit log. `x-roles` lists the roles that a route admits.')
    .setVersion('1')
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'token' }, 'member')
    .build();
  serveOpenApi(app, TITLE, () => withPathParameters(SwaggerModule.createDocument(app, frame)));
}

/** Nest describes only the parameters that a handler takes by `@Param`, which leaves out an author's tenant. */
function withPathParameters(document: OpenAPIObject): OpenAPIObject {
  for (const [path, item] of Object.entries(document.paths)) {
    const names = path.match(/(?<=\{)\w+/g) ?? [];
    item.parameters = names.map((name) => ({ name, in: 'path', required: true, schema: { type: 'string' } }));
  }
  return document;
}
