import { RouteConfig } from '@nestjs/platform-fastify';
import type { OAuthAnswer, ToolgateError } from '@toolgate/contracts';
import type { HttpExchange } from '../../http/http-exchange';
import type { ErrorFormat } from '../../http/route-config';

function codeOf({ status }: ToolgateError): string {
  if (status === 429 || status === 503) return 'temporarily_unavailable';
  return status >= 500 ? 'server_error' : 'invalid_request';
}

const errors: ErrorFormat = {
  body: (error) => ({ error: codeOf(error), error_description: error.message }),
  event: () => '',
};

/** A route that an OAuth client calls, perhaps from a web page, with no key. */
export const OAuthRoute = (): MethodDecorator => RouteConfig({ open: true, anyOrigin: true, errors });

export function sendOAuth(exchange: HttpExchange, { status, body }: OAuthAnswer): void {
  const challenge = status === 401 &&
    exchange.header('authorization') && { 'www-authenticate': 'Basic realm="toolgate"' };
  exchange.sendJson(body, status, { 'cache-control': 'no-store', ...challenge });
}
