import { ToolgateError } from '@toolgate/contracts';
import { EgressError } from '@toolgate/egress';
import {
  AuthorizationResponseError,
  ClientError,
  ResponseBodyError,
  WWWAuthenticateChallengeError,
} from 'openid-client';

/** The codes of RFC 6749, 8693 and 8707 and of OpenID Connect. Other text from a server might echo a secret. */
const KNOWN_CODES = new Set(
  `invalid_request invalid_client invalid_grant invalid_scope invalid_target invalid_token unauthorized_client
  unsupported_grant_type unsupported_response_type access_denied server_error temporarily_unavailable
  insufficient_scope interaction_required login_required consent_required account_selection_required`.split(/\s+/),
);

interface Details {
  /** The registered OAuth error that the provider answered with. */
  oauthCode?: string;
  /** The provider gave no verdict, so the same request may work later. */
  unavailable?: boolean;
  egressDenied?: boolean;
}

/** Any failure of an exchange with an identity provider. It is safe to show and to log. */
export class IdentityProviderError extends ToolgateError {
  readonly oauthCode: string | null;
  readonly unavailable: boolean;

  /** `problem` is a clause, for a caller that wants a sentence of its own. */
  constructor(
    readonly problem: string,
    details: Details = {},
  ) {
    super(details.egressDenied ? 'egress_denied' : 'oauth_failed', `The identity provider failed: ${problem}.`);
    this.oauthCode = details.oauthCode ?? null;
    this.unavailable = details.unavailable ?? false;
  }

  static from(error: unknown): IdentityProviderError {
    if (error instanceof IdentityProviderError) return error;
    if (error instanceof EgressError) {
      const egressDenied = error.kind === 'denied';
      return new IdentityProviderError(error.message, { egressDenied, unavailable: !egressDenied });
    }
    if (error instanceof ResponseBodyError) return refusal(error.error, error.error_description, error.status);
    if (error instanceof AuthorizationResponseError) return refusal(error.error, error.error_description);
    if (error instanceof WWWAuthenticateChallengeError) {
      return refusal(error.cause[0]?.parameters.error ?? 'invalid_client', '', error.status);
    }
    if (!(error instanceof ClientError)) return new IdentityProviderError('its answer is malformed');
    const { cause } = error;
    if (cause instanceof EgressError || cause instanceof IdentityProviderError) return this.from(cause);
    if (cause instanceof Response && !cause.ok) {
      return new IdentityProviderError(`it answered with HTTP ${cause.status}`, { unavailable: isBusy(cause.status) });
    }
    // These messages are the library's own fixed sentences, which name a claim or a field and never its value.
    const isCheck = cause instanceof Error && cause.name === 'OperationProcessingError';
    return new IdentityProviderError(`its answer is not valid (${isCheck ? cause.message : error.message})`);
  }
}

const isBusy = (status: number): boolean => status >= 500 || status === 429;

function refusal(code: string, description = '', status = 400): IdentityProviderError {
  const oauthCode = KNOWN_CODES.has(code) ? code : undefined;
  const [entraNumber] = /^AADSTS\d{5,7}\b/.exec(description) ?? [];
  const named = (oauthCode ?? 'an unregistered error code') + (entraNumber ? ` (${entraNumber})` : '');
  const unavailable = isBusy(status) || code === 'temporarily_unavailable' || code === 'server_error';
  return new IdentityProviderError(`it answered with ${named}`, { oauthCode, unavailable });
}
