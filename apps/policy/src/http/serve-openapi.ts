import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, SwaggerModule } from '@nestjs/swagger';

/** `/openapi.json`, and `/docs` to browse it. The page's scripts come from this server. */
export function serveOpenApi(app: INestApplication): void {
  const frame = new DocumentBuilder()
    .setTitle('Toolgate admin API')
    .setDescription('Configuration, approvals and the audit log. `x-roles` lists the roles that a route admits.')
    .setVersion('1')
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'token' }, 'member')
    .build();
  SwaggerModule.setup('docs', app, () => SwaggerModule.createDocument(app, frame), {
    raw: ['json'],
    jsonDocumentUrl: 'openapi.json',
    customSiteTitle: 'Toolgate admin API',
    swaggerOptions: { validatorUrl: null },
  });
}
