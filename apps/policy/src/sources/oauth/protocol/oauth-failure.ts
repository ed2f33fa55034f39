import {
  InsecureTokenEndpointError,
  IssuerMismatchError,
  OAuthError,
  OAuthErrorCode,
  RegistrationRejectedError,
} from '@modelcontextprotocol/client';
import { ToolgateError } from '@toolgate/contracts';
import { EgressError } from '@toolgate/egress';

const KNOWN_CODES = new Set<string>(Object.values(OAuthErrorCode));

/** An OAuth error code, if it is a registered one: other text from a server might echo a secret. */
export const safeErrorCode = (code: string): string => (KNOWN_CODES.has(code) ? code : 'an unregistered error code');

function problemOf(error: unknown): string {
  if (error instanceof ToolgateError || error instanceof EgressError) return error.message;
  if (error instanceof IssuerMismatchError)
    return "the authorization server's 'iss' or 'issuer' is missing or is not the expected one";
  if (error instanceof InsecureTokenEndpointError) return 'the token endpoint must use https, except on loopback';
  if (error instanceof RegistrationRejectedError)
    return `dynamic registration was refused (HTTP ${error.status}); set oauth.client_id`;
  if (error instanceof OAuthError) return `the authorization server answered with ${safeErrorCode(error.code)}`;
  return 'the authorization server failed or gave a malformed answer';
}

/** Any failure of a flow as an error that is safe to show and to log. The SDK's own messages quote the server. */
export function oauthFailure(label: string, error: unknown): ToolgateError {
  const denied = error instanceof EgressError && error.kind === 'denied';
  return new ToolgateError(
    denied ? 'egress_denied' : 'oauth_failed',
    `OAuth for source '${label}' failed: ${problemOf(error)}`,
  );
}

/** An error whose text is safe to show. `oauthFailure` puts it into a sentence that names the source. */
export const oauthProblem = (problem: string): ToolgateError => new ToolgateError('oauth_failed', problem);
