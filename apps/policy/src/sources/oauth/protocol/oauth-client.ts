import {
  ClientCredentialsProvider,
  computeScopeUnion,
  exchangeAuthorization,
  fetchToken,
  isStrictScopeSuperset,
  type OAuthClientMetadata,
  OAuthError,
  refreshAuthorization,
  registerClient,
  startAuthorization,
  validateAuthorizationResponseIssuer,
} from '@modelcontextprotocol/client';
import { ToolgateError } from '@toolgate/contracts';
import type { Egress } from '@toolgate/egress';
import { clientAssertion } from './client-assertion';
import { type DiscoveredServer, discoverServer, OAUTH_LIMITS } from './discover-server';
import { oauthFailure, oauthProblem, safeErrorCode } from './oauth-failure';
import {
  type OAuthAttempt,
  type OAuthGrant,
  isPast,
  type OAuthSource,
  parseChallenge,
  type RejectedToken,
  type GrantTerms,
  type Tokens,
  tokensOf,
} from './oauth-grant';

/** How this deployment is known to an authorization server. */
export interface ClientUrls {
  redirectUri: string;
  /** Of the client ID metadata document; null when it is not served over https. */
  metadataUrl: string | null;
}

export interface AuthorizationResponse {
  code?: string;
  iss?: string;
  error?: string;
}

type TokenRequest = Omit<Parameters<typeof refreshAuthorization>[1], 'refreshToken'>;

const MAX_SCOPE_LENGTH = 4096;
/** Errors from a refresh that end the grant. An operator must connect the source again. */
const FINAL_ERRORS = new Set(['invalid_grant', 'invalid_client', 'unauthorized_client']);

const isLoopback = (url: URL): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);

export function clientMetadata(redirectUri: string): OAuthClientMetadata {
  return {
    client_name: 'Toolgate',
    application_type: isLoopback(new URL(redirectUri)) ? 'native' : 'web',
    redirect_uris: [redirectUri],
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
  };
}

/** The OAuth flows of one source. It stores nothing: each step takes a grant and gives the next. */
export class OAuthClient {
  private readonly fetchFn: typeof fetch;
  private readonly usesClientCredentials: boolean;

  constructor(
    private readonly egress: Egress,
    private readonly source: OAuthSource,
    /** Told of the server that was discovered, before any secret goes there. It may refuse by throwing. */
    private readonly onIssuer?: (issuer: string) => Promise<void>,
  ) {
    this.fetchFn = egress.fetchFor(source.allow, OAUTH_LIMITS);
    this.usesClientCredentials = source.oauth.grant_type === 'client_credentials';
  }

  /** The URL for the operator's browser, and what `finish` will need. */
  begin(previous: OAuthGrant | null, urls: ClientUrls, state: string): Promise<{ url: string; attempt: OAuthAttempt }> {
    return this.withSafeErrors(async () => {
      const found = await this.discover(previous);
      const { server, resource } = found;
      if (!server.code_challenge_methods_supported?.includes('S256')) {
        throw oauthProblem('the authorization server does not declare PKCE with S256');
      }
      const page = new URL(server.authorization_endpoint);
      if (page.protocol !== 'https:' && !(page.protocol === 'http:' && isLoopback(page))) {
        throw oauthProblem('the authorization endpoint must use https, except on loopback');
      }
      const earlier = previous?.server.issuer === server.issuer ? previous : null;
      const wanted = computeScopeUnion(this.source.oauth.scope ?? found.scope, earlier?.scope, earlier?.missingScope);
      const offline = wanted && server.scopes_supported?.includes('offline_access');
      const scope = offline ? computeScopeUnion(wanted, 'offline_access') : wanted;
      const client = await this.clientIdentity(server, urls, scope);
      const { redirectUri } = urls;
      const { authorizationUrl, codeVerifier } = await startAuthorization(server.issuer, {
        metadata: server,
        clientInformation: client,
        redirectUrl: redirectUri,
        scope,
        state,
        resource,
      });
      return {
        url: authorizationUrl.href,
        attempt: { version: 1, server, client, resource, scope, codeVerifier, redirectUri },
      };
    });
  }

  finish(
    { codeVerifier, redirectUri, ...terms }: OAuthAttempt,
    { code, iss, error }: AuthorizationResponse,
  ): Promise<OAuthGrant> {
    return this.withSafeErrors(async () => {
      const { server } = terms;
      const issParameterSupported = server.authorization_response_iss_parameter_supported === true;
      validateAuthorizationResponseIssuer({ iss, expectedIssuer: server.issuer, issParameterSupported });
      if (error || !code)
        throw oauthProblem(`the authorization server answered with ${error ? safeErrorCode(error) : 'no code'}`);
      const request = { ...this.tokenRequest(terms), authorizationCode: code, iss, codeVerifier, redirectUri };
      return { ...terms, tokens: tokensOf(await exchangeAuthorization(server.issuer, request)) };
    });
  }

  /** Whether `renew` has work to do before `tokenOf` is asked. */
  needsRenewal(grant: OAuthGrant | null, rejected: RejectedToken | null): boolean {
    if (!grant?.tokens) return this.usesClientCredentials;
    const { access, refresh, renewAt, expiresAt } = grant.tokens;
    return rejected?.token === access || isPast(refresh || this.usesClientCredentials ? renewAt : expiresAt);
  }

  /** The grant to store next. A failure that may pass is thrown, and leaves the stored grant as it is. */
  renew(grant: OAuthGrant | null, rejected: RejectedToken | null): Promise<OAuthGrant> {
    return this.withSafeErrors(async () => {
      const lacking = lackingScope(grant, rejected);
      if (grant && lacking !== null) {
        const scope = computeScopeUnion(grant.scope, lacking) ?? '';
        // With no one to consent, a scope that the operator set is a ceiling.
        const mayWiden = this.usesClientCredentials && !this.source.oauth.scope && scope.length <= MAX_SCOPE_LENGTH;
        if (mayWiden && isStrictScopeSuperset(scope, grant.scope))
          return this.useClientCredentials({ ...grant, scope });
        return { ...grant, missingScope: computeScopeUnion(lacking, grant.missingScope)?.slice(0, MAX_SCOPE_LENGTH) };
      }
      return grant && !this.usesClientCredentials ? this.refresh(grant) : this.useClientCredentials(grant);
    });
  }

  /** Throws `oauth_required` when only an operator can help. */
  tokenOf(grant: OAuthGrant | null, rejected: RejectedToken | null): Tokens {
    const lacking = lackingScope(grant, rejected);
    if (grant?.tokens && lacking === null) return grant.tokens;
    const state = !grant
      ? 'is not connected'
      : lacking === null
        ? 'has an expired OAuth grant'
        : 'needs a wider OAuth scope';
    const remedy = this.usesClientCredentials
      ? 'An operator must allow the scope in oauth.scope and at the authorization server'
      : `An operator must connect it: POST /admin/v1/tenants/{tenant}/sources/${this.source.label}/oauth/connect`;
    throw new ToolgateError('oauth_required', `Source '${this.source.label}' ${state}. ${remedy}`);
  }

  private async refresh(grant: OAuthGrant): Promise<OAuthGrant> {
    const refreshToken = grant.tokens?.refresh;
    if (!refreshToken) return { ...grant, tokens: null };
    try {
      const issued = await refreshAuthorization(grant.server.issuer, { ...this.tokenRequest(grant), refreshToken });
      return { ...grant, tokens: tokensOf({ ...issued, scope: issued.scope ?? grant.tokens?.scope }) };
    } catch (error) {
      if (error instanceof OAuthError && FINAL_ERRORS.has(error.code)) return { ...grant, tokens: null };
      throw error;
    }
  }

  private async useClientCredentials(previous: OAuthGrant | null): Promise<OAuthGrant> {
    const found = await this.discover(previous);
    const {
      client_id = '',
      client_secret,
      scope = computeScopeUnion(found.scope, previous?.scope),
    } = this.source.oauth;
    const terms = { ...found, scope, client: { client_id } };
    const request = this.tokenRequest(terms);
    const provider = Object.assign(
      new ClientCredentialsProvider({
        clientId: client_id,
        clientSecret: client_secret ?? '',
        expectedIssuer: found.server.issuer,
      }),
      { addClientAuthentication: request.addClientAuthentication },
    );
    const issued = await fetchToken(provider, found.server.issuer, { ...request, scope });
    return { version: 1, ...terms, tokens: tokensOf({ ...issued, refresh_token: undefined }) };
  }

  /** A pre-registered client stays with the server that it first met, so a source cannot send its secret elsewhere. */
  private async discover(previous: OAuthGrant | null): Promise<DiscoveredServer> {
    const { oauth, boundIssuer } = this.source;
    const earlier = oauth.client_id ? (boundIssuer ?? previous?.server.issuer) : undefined;
    const found = await discoverServer(this.egress, this.source, earlier);
    await this.onIssuer?.(earlier ?? found.server.issuer);
    return found;
  }

  private async clientIdentity(
    server: GrantTerms['server'],
    urls: ClientUrls,
    scope: string | undefined,
  ): Promise<GrantTerms['client']> {
    const { client_id } = this.source.oauth;
    if (client_id) return { client_id };
    if (urls.metadataUrl && server.client_id_metadata_document_supported) return { client_id: urls.metadataUrl };
    if (!server.registration_endpoint)
      throw oauthProblem('the authorization server does not register clients; set oauth.client_id');
    return registerClient(server.issuer, {
      metadata: server,
      clientMetadata: clientMetadata(urls.redirectUri),
      scope,
      fetchFn: this.fetchFn,
    });
  }

  private tokenRequest({ server, client, resource }: GrantTerms): TokenRequest {
    const { oauth } = this.source;
    return {
      metadata: server,
      clientInformation: oauth.client_secret ? { ...client, client_secret: oauth.client_secret } : client,
      addClientAuthentication: clientAssertion(oauth, server.issuer),
      resource,
      fetchFn: this.fetchFn,
    };
  }

  private async withSafeErrors<T>(flow: () => Promise<T>): Promise<T> {
    try {
      return await flow();
    } catch (error) {
      throw oauthFailure(this.source.label, error);
    }
  }
}

/** The scope that the source has just demanded of the grant's current token, or null if that is not why it refused. */
function lackingScope(grant: OAuthGrant | null, rejected: RejectedToken | null): string | null {
  if (!rejected || rejected.token !== grant?.tokens?.access) return null;
  const { error, scope = '' } = parseChallenge(rejected.challenge);
  return error === 'insufficient_scope' ? scope : null;
}
