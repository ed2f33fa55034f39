import { ToolgateError, type ErrorDetails } from '@toolgate/contracts';
import type { JsonObject } from '@toolgate/exact-json';

interface ProviderErrorDetails extends ErrorDetails {
  status?: number;
  body?: JsonObject;
  retryable?: boolean;
}

/** A provider refused, failed or could not be reached. Nothing in it holds the provider's secrets. */
export class ProviderError extends ToolgateError {
  override readonly name = 'ProviderError';
  /** The provider's HTTP status; 504 if it timed out, 502 if it gave none. */
  override readonly status: number;
  /** The provider's `error` object. */
  readonly body: JsonObject | undefined;
  readonly retryable: boolean;

  constructor(message: string, { status = 502, body, retryable, ...details }: ProviderErrorDetails = {}) {
    super('provider_error', message, details);
    this.status = status;
    this.body = body;
    this.retryable = retryable ?? (status >= 500 || [408, 409, 429].includes(status));
  }
}
