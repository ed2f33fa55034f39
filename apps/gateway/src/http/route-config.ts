import { RouteConfig } from '@nestjs/platform-fastify';
import type { ToolgateError } from '@toolgate/contracts';

/** How an API writes an error. */
export interface ErrorFormat {
  body(error: ToolgateError): object;
  /** The last event of a stream whose headers are already sent. */
  event(error: ToolgateError): string;
}

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The route takes no key. Every other route needs a tenant's. */
    open?: boolean;
    /** An open route that any web page may call. */
    anyOrigin?: boolean;
    /** Its path names a tenant, and its 401 says where to sign in. */
    signsIn?: boolean;
    /** Default: OpenAI's. */
    errors?: ErrorFormat;
  }
}

export const Open = (): MethodDecorator => RouteConfig({ open: true });

export const Errors = (errors: ErrorFormat): MethodDecorator => RouteConfig({ errors });
