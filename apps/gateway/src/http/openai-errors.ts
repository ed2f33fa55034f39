import type { ToolgateError } from '@toolgate/contracts';
import { stringifyJson } from '@toolgate/exact-json';
import { ProviderError } from '@toolgate/providers';
import type { ErrorFormat } from './route-config';

const TYPE_BY_STATUS: Record<number, string> = {
  401: 'authentication_error',
  403: 'permission_error',
  424: 'external_connector_error',
  429: 'rate_limit_error',
};

export function openAiError(error: ToolgateError): { message: string; type: unknown; param: unknown; code: unknown } {
  const own = {
    type: TYPE_BY_STATUS[error.status] ?? (error.status >= 500 ? 'server_error' : 'invalid_request_error'),
    param: error.param,
    // The code that OpenAI gives when it cannot list a server's tools.
    code: error.code === 'discovery_failed' ? 'http_error' : error.code,
    ...(error.connectUrl && { connect_url: error.connectUrl }),
  };
  return { message: error.message, ...own, ...(error instanceof ProviderError && error.body) };
}

export const openAiErrors: ErrorFormat = {
  body: (error) => ({ error: openAiError(error) }),
  event: (error) => `data: ${stringifyJson({ error: openAiError(error) })}\n\n`,
};
