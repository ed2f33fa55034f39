import {
  InsecureTokenEndpointError,
  IssuerMismatchError,
  OAuthError,
  OAuthErrorCode,
} from '@modelcontextprotocol/client';
import { ToolgateError } from '@toolgate/contracts';
import { EgressError } from '@toolgate/egress';

const KNOWN_CODES = new Set<string>([...Object.values(OAuthErrorCode), 'invalid_target']);

export const NO_METADATA = 'no authorization server metadata was found; set oauth.issuer or oauth.token_endpoint';

const REMEDIES = new Map([
  ['invalid_target', '; check oauth.resource and oauth.scope'],
  ['invalid_scope', '; check oauth.scope'],
]);

/** Names only a registered error code, and Entra's error number: other text from a server might echo a secret. */
export function refusalProblem(code: string, description = ''): string {
  const [number] = /^AADSTS\d{5,7}\b/.exec(description) ?? [];
  const named = (KNOWN_CODES.has(code) ? code : 'an unregistered error code') + (number ? ` (${number})` : '');
  return `the authorization server answered with ${named}${REMEDIES.get(code) ?? ''}`;
}

function problemOf(error: unknown): string {
  if (error instanceof ToolgateError || error instanceof EgressError) return error.message;
  if (error instanceof IssuerMismatchError)
    return "the authorization server's 'iss' or 'issuer' is missing or is not the expected one";
  if (error instanceof InsecureTokenEndpointError) return 'the token endpoint must use https, except on loopback';
  if (error instanceof OAuthError) return refusalProblem(error.code, error.message);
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
