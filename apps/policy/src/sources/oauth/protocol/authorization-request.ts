import { hash, randomBytes } from 'node:crypto';
import type { SourceOAuth } from '@toolgate/contracts';
import { isLoopback } from './identify-client';
import { oauthProblem } from './oauth-failure';
import type { GrantTerms, ServerMetadata } from './oauth-grant';
import { vendorProfile } from './vendor-profile';

/**
 * PKCE is always sent. Entra and Cognito check it without declaring so, which is accepted from a server where an
 * operator has registered the client.
 */
export function requireUsableForConsent(server: ServerMetadata, { client_id }: SourceOAuth): void {
  const methods = server.code_challenge_methods_supported;
  if (methods ? !methods.some((method) => method.toUpperCase() === 'S256') : !client_id) {
    const remedy = methods ? '' : '; if it supports it, register a client there and set oauth.client_id';
    throw oauthProblem(`the authorization server does not declare PKCE with S256${remedy}`);
  }
  if (!server.authorization_endpoint) throw oauthProblem('the authorization server has no authorization endpoint');
  const page = new URL(server.authorization_endpoint);
  if (page.protocol !== 'https:' && !(page.protocol === 'http:' && isLoopback(page))) {
    throw oauthProblem('the authorization endpoint must use https, except on loopback');
  }
}

/** The URL that the browser opens. An operator's parameter replaces a default, and an empty one removes it. */
export function authorizationRequest(
  { server, client, resource, scope }: GrantTerms,
  { authorization_params }: SourceOAuth,
  redirectUri: string,
  state: string,
): { url: string; codeVerifier: string } {
  const url = new URL(server.authorization_endpoint ?? '');
  const profile = vendorProfile(url.href);
  const codeVerifier = randomBytes(32).toString('base64url');
  const parameters = {
    // OpenID Connect gives a refresh token only after a prompt.
    prompt: scope?.split(' ').includes('offline_access') && !profile.noConsentPrompt ? 'consent' : undefined,
    ...profile.authorizationParams,
    ...authorization_params,
    response_type: 'code',
    client_id: client.client_id,
    redirect_uri: redirectUri,
    code_challenge: hash('sha256', codeVerifier, 'base64url'),
    code_challenge_method: 'S256',
    state,
    scope,
    resource,
  };
  for (const [name, value] of Object.entries(parameters)) if (value) url.searchParams.set(name, value);
  return { url: url.href, codeVerifier };
}
