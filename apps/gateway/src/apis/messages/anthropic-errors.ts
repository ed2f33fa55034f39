import type { ToolgateError } from '@toolgate/contracts';
import { ProviderError } from '@toolgate/providers';
import type { ErrorFormat } from '../../http/route-config';
import { messageEvent } from './output/message-event';

const TYPE_BY_STATUS: Record<number, string> = {
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  504: 'timeout_error',
  529: 'overloaded_error',
};

function anthropicError(error: ToolgateError): object {
  const { status, message, code, param } = error;
  // An error inside a provider's stream has a type and no status of its own.
  const said = error instanceof ProviderError ? error.body?.type : undefined;
  const type =
    Object.values(TYPE_BY_STATUS).find((known) => known === said) ??
    TYPE_BY_STATUS[status] ??
    (status >= 500 ? 'api_error' : 'invalid_request_error');
  // Anthropic's clients read a code from `details`.
  return { type, message, code, param, details: { error_code: code } };
}

export const anthropicErrors: ErrorFormat = {
  body: (error) => ({ type: 'error', error: anthropicError(error) }),
  event: (error) => messageEvent('error', { error: anthropicError(error) }),
};
