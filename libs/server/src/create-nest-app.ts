import type { ArgumentsHost, DynamicModule } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { FastifyAdapter, NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';

interface AppHandlers {
  /** Makes `request.body` of a body's bytes, whatever content type it declares. */
  readBody: (request: FastifyRequest, bytes: Buffer, done: (error: Error | null, body?: unknown) => void) => void;
  /** Answers whatever a hook, guard or route throws. */
  sendError: (error: unknown, reply: FastifyReply) => void;
}

/** Builds the providers and the HTTP server, and starts neither. Rejects with a failing provider's own error. */
export async function createNestApp(
  module: DynamicModule,
  adapter: FastifyAdapter,
  { readBody, sendError }: AppHandlers,
): Promise<NestFastifyApplication> {
  const fastify = adapter.getInstance<FastifyInstance>();
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('*', { parseAs: 'buffer' }, readBody);
  const options = { logger: false as const, abortOnError: false, bodyParser: false };
  const app = await NestFactory.create<NestFastifyApplication>(module, adapter, options);
  app.useGlobalFilters({
    catch: (error: unknown, host: ArgumentsHost) => sendError(error, host.switchToHttp().getResponse()),
  });
  return app;
}
