import type { INestApplication } from '@nestjs/common';
import { SwaggerModule, type OpenAPIObject } from '@nestjs/swagger';

/** Serves `/openapi.json`, and `/docs` to browse it. The page's scripts come from this server. */
export function serveOpenApi(app: INestApplication, title: string, buildDocument: () => OpenAPIObject): void {
  SwaggerModule.setup('docs', app, buildDocument, {
    raw: ['json'],
    jsonDocumentUrl: 'openapi.json',
    customSiteTitle: title,
    swaggerOptions: { validatorUrl: null },
  });
}
