import type { ToolgateError } from '@toolgate/contracts';
import { isJsonObject } from '@toolgate/exact-json';
import { ProviderError } from '@toolgate/providers';
import type { ErrorFormat } from '../../http/route-config';
import { inAnthropicWords } from './context-overflow';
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
  const { status, code, param } = error;
  const upstream = error instanceof ProviderError ? error : undefined;
  // An error inside a provider's stream has a type and no status of its own.
  const said = upstream?.body?.type;
  const type =
    Object.values(TYPE_BY_STATUS).find((known) => known === said) ??
    TYPE_BY_STATUS[status] ??
    (status >= 500 ? 'api_error' : 'invalid_request_error');
  return {
    type,
    message: upstream ? inAnthropicWords(upstream) : error.message,
    code,
    param,
    connect_url: error.connectUrl,
    details: detailsOf(error),
  };
}

/** Anthropic's clients read a code from `details`, and recover from some. */
function detailsOf(error: ToolgateError): object {
  // The SDK's tool runner asks for a thread by default, and on this code sends whole histories instead.
  if (error.code === 'invalid_request' && error.param === 'thread') {
    return { error_code: 'thread_unsupported_request', unsupported: ['thread'] };
  }
  const own = error instanceof ProviderError ? error.body?.details : undefined;
  return { error_code: error.code, ...(isJsonObject(own) && own) };
}

export const anthropicErrors: ErrorFormat = {
  body: (error) => ({ type: 'error', error: anthropicError(error) }),
  event: (error) => messageEvent('error', { error: anthropicError(error) }),
};
