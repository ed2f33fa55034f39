import { fileURLToPath } from 'node:url';
import type { INestApplication } from '@nestjs/common';
import { SwaggerModule, type OpenAPIObject } from '@nestjs/swagger';

/** The build copies this folder into dist/. */
const SWAGGER_UI = fileURLToPath(new URL('../../../node_modules/swagger-ui-dist/', import.meta.url));

/** Serves `/openapi.json`, and `/docs` to browse it. The page's scripts come from this server. */
export function serveOpenApi(app: INestApplication, title: string, buildDocument: () => OpenAPIObject): void {
  SwaggerModule.setup('docs', app, buildDocument, {
    raw: ['json'],
    jsonDocumentUrl: 'openapi.json',
    customSiteTitle: title,
    customSwaggerUiPath: SWAGGER_UI,
    swaggerOptions: { validatorUrl: null },
  });
}
