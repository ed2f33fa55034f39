import type { OpenAPIObject } from '@nestjs/swagger';
import { z } from 'zod';
import { openAiError } from './reply-bodies';
import { HEADERS, ROUTES, type Route } from './routes';

const TEXT = { type: 'string' };
const HTML = { 'text/html': {} };
const RUN_HEADERS = {
  'x-toolgate-run': { description: "The run's id", schema: TEXT },
  'x-toolgate-status': { description: "The run's status, unless the reply is streamed or relayed", schema: TEXT },
  'x-toolgate-provider': { description: 'The provider that answered', schema: TEXT },
};
const WITH_KEY = [{ key: [] }, { keyHeader: [] }, { key: [], userToken: [] }, { keyHeader: [], userToken: [] }];
const SECURITY = { key: WITH_KEY, metrics: [{ metricsToken: [] }], open: [] };

export function gatewayDocument(): OpenAPIObject {
  const paths: Record<string, object> = {};
  for (const [name, route] of Object.entries(ROUTES)) {
    const [method, path] = name.split(' ') as [string, string];
    paths[path] = { ...paths[path], [method]: operation(path, route) };
  }
  return {
    openapi: '3.1.0',
    info: {
      title: 'Toolgate gateway',
      description: "The model APIs follow their vendors' references. This lists what the gateway reads and adds.",
      version: '1',
    },
    paths,
    components: {
      securitySchemes: {
        key: { type: 'http', scheme: 'bearer', description: "A tenant's key, or a user's JWT" },
        keyHeader: { type: 'apiKey', in: 'header', name: 'x-api-key', description: "A tenant's key, or a user's JWT" },
        userToken: {
          type: 'apiKey',
          in: 'header',
          name: 'x-toolgate-user-token',
          description: "A user's JWT, beside a key",
        },
        metricsToken: { type: 'http', scheme: 'bearer', description: 'The metrics, admin or internal token' },
      },
    },
  };
}

function operation(path: string, route: Route): object {
  const { summary, access, headers = [], byUser, query, body, streams, reply, error } = route;
  const success = reply === 'page' ? HTML : reply ? json(reply) : { 'text/plain': {} };
  return {
    summary,
    security: SECURITY[access ?? 'key'],
    parameters: [
      ...(path.match(/(?<=\{)\w+/g) ?? []).map((name) => ({ name, in: 'path', required: true, schema: TEXT })),
      ...(byUser ? [{ name: 'user', in: 'query', description: 'The user whom it must belong to', schema: TEXT }] : []),
      ...Object.entries<z.ZodType>(query?.shape ?? {}).map(([name, field]) => ({
        name,
        in: 'query',
        schema: described(field),
      })),
      ...headers.map((name) => ({ name, in: 'header', description: HEADERS[name], schema: TEXT })),
    ],
    requestBody: body && { required: true, content: json(body) },
    responses: {
      200: {
        description: 'Success',
        headers: headers.includes('x-toolgate-run') ? RUN_HEADERS : undefined,
        content: streams ? { ...success, 'text/event-stream': {} } : success,
      },
      default: { description: 'An error', content: reply === 'page' ? HTML : json(error ?? openAiError) },
    },
  };
}

function json(schema: z.ZodType): object {
  return { 'application/json': { schema: described(schema) } };
}

function described(schema: z.ZodType): object {
  const { $schema, ...written } = z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    override: ({ zodSchema, jsonSchema }) => {
      // A preprocessed list is content, for which a string may stand.
      const preprocessed = zodSchema instanceof z.ZodPipe && zodSchema.in instanceof z.ZodTransform;
      if (preprocessed && jsonSchema.type === 'array') Object.assign(jsonSchema, { type: ['string', 'array'] });
      // For an empty tuple zod writes an empty `prefixItems`, which JSON Schema forbids.
      if (jsonSchema.prefixItems?.length === 0) delete jsonSchema.prefixItems;
    },
  });
  return written;
}
