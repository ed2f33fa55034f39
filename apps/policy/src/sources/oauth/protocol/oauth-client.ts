import {
  computeScopeUnion,
  isStrictScopeSuperset,
  OAuthError,
  validateAuthorizationResponseIssuer,
} from '@modelcontextprotocol/client';
import { hasOAuthSecret, ToolgateError } from '@toolgate/contracts';
import type { Egress } from '@toolgate/egress';
import { authorizationRequest, requireUsableForConsent } from './authorization-request';
import { parseChallenge } from './challenge';
import { type DiscoveredServer, discoverServer } from './discover-server';
import { type ClientUrls, identifyClient } from './identify-client';
import { OAUTH_LIMITS } from './metadata-reader';
import { oauthFailure, oauthProblem, refusalProblem } from './oauth-failure';
import {
  type GrantTerms,
  isPast,
  type OAuthAttempt,
  type OAuthGrant,
  type OAuthSource,
  type RejectedToken,
  type Tokens,
} from './oauth-grant';
import { requestTokens } from './request-tokens';
import { expectedIss } from './server-metadata';

export interface AuthorizationResponse {
  code?: string;
  iss?: string;
  error?: string;
  error_description?: string;
}

interface Begun {
  url: string;
  attempt: OAuthAttempt;
}

const MAX_SCOPE_LENGTH = 4096;
/** Errors from a refresh that end the grant. The source must be connected again. */
const FINAL_ERRORS = new Set(['invalid_grant', 'invalid_client', 'unauthorized_client']);

/** The OAuth flows of one source. It stores nothing: each step takes a grant and gives the next. */
export class OAuthClient {
  private readonly usesClientCredentials: boolean;

  constructor(
    private readonly egress: Egress,
    private readonly source: OAuthSource,
    /** Told of the server that was discovered, before any secret goes there. It may refuse by throwing. */
    private readonly onIssuer?: (issuer: string) => Promise<void>,
  ) {
    this.usesClientCredentials = source.oauth.grant_type === 'client_credentials';
  }

  /** The URL for the browser, and what `finish` will need. */
  async begin(previous: OAuthGrant | null, urls: ClientUrls, state: string): Promise<Begun> {
    return this.beginWith(await this.consentTerms(previous, urls), urls, state);
  }

  /** As `begin`, with terms that may serve many users. It sends nothing. */
  beginWith(terms: GrantTerms, { redirectUri }: ClientUrls, state: string): Begun {
    const { url, codeVerifier } = authorizationRequest(terms, this.source.oauth, redirectUri, state);
    return { url, attempt: { version: 1, ...terms, codeVerifier, redirectUri } };
  }

  /** Finds the authorization server and what to ask it for, and registers there if need be. */
  consentTerms(previous: OAuthGrant | null, urls: ClientUrls): Promise<GrantTerms> {
    return this.withSafeErrors(async () => {
      const found = await this.discover(previous);
      const { server, resource } = found;
      const { oauth, allow } = this.source;
      requireUsableForConsent(server, oauth);
      const earlier = previous?.server.issuer === server.issuer ? previous : null;
      const wanted = computeScopeUnion(oauth.scope ?? found.scope, earlier?.scope, earlier?.missingScope);
      const offline = wanted && server.scopes_supported?.includes('offline_access');
      const scope = offline ? computeScopeUnion(wanted, 'offline_access') : wanted;
      const client = oauth.client_id
        ? { client_id: oauth.client_id }
        : await identifyClient(this.egress.fetchFor(allow, OAUTH_LIMITS), server, urls, scope);
      return { server, client, resource, scope };
    });
  }

  /** Where users' tokens are exchanged, and for what. */
  exchangeTerms(): Promise<GrantTerms> {
    return this.withSafeErrors(async () => {
      const found = await this.discover(null);
      const { client_id = '', scope = found.scope } = this.source.oauth;
      return { ...found, scope, client: { client_id } };
    });
  }

  finish(
    { codeVerifier, redirectUri, ...terms }: OAuthAttempt,
    { code, iss, error, error_description }: AuthorizationResponse,
  ): Promise<OAuthGrant> {
    return this.withSafeErrors(async () => {
      const { server } = terms;
      const issParameterSupported = server.authorization_response_iss_parameter_supported === true;
      validateAuthorizationResponseIssuer({ iss, expectedIssuer: expectedIss(server, iss), issParameterSupported });
      if (error) throw oauthProblem(refusalProblem(error, error_description));
      if (!code) throw oauthProblem('the authorization server answered with no code');
      const form = {
        grant_type: 'authorization_code',
        code,
        code_verifier: codeVerifier,
        redirect_uri: redirectUri,
      } as const;
      return { ...terms, ...(await requestTokens(this.egress, this.source, terms, form)) };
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
    const state = tokensOrProblem(grant, rejected);
    if (typeof state !== 'string') return state;
    const remedy = this.usesClientCredentials
      ? 'An operator must allow the scope in oauth.scope and at the authorization server'
      : `An operator must connect it: POST /admin/v1/tenants/{tenant}/sources/${this.source.label}/oauth/connect`;
    throw new ToolgateError('oauth_required', `Source '${this.source.label}' ${state}. ${remedy}`);
  }

  private async refresh(grant: OAuthGrant): Promise<OAuthGrant> {
    if (!grant.tokens?.refresh) return { ...grant, tokens: null };
    const { refresh, scope: granted } = grant.tokens;
    // A server may have granted less than was asked for. Entra leaves offline_access out of what it says it granted.
    const offline = grant.scope?.split(' ').find((word) => word === 'offline_access');
    const asked = new Set(grant.scope?.split(' '));
    const isNarrower = granted?.split(' ').every((word) => asked.has(word) || asked.size === 0);
    const scope = isNarrower ? computeScopeUnion(granted, offline) : grant.scope;
    try {
      const form = { grant_type: 'refresh_token', refresh_token: refresh, scope } as const;
      const { tokens, style } = await requestTokens(this.egress, this.source, grant, form);
      return {
        ...grant,
        style,
        tokens: { ...tokens, refresh: tokens.refresh ?? refresh, scope: tokens.scope ?? granted },
      };
    } catch (error) {
      if (!(error instanceof OAuthError) || !FINAL_ERRORS.has(error.code)) throw error;
      // A client secret that has run out must not cost every user their connection. The operator can replace it.
      const { per_user, client_id } = this.source.oauth;
      if (per_user && client_id && error.code !== 'invalid_grant') throw error;
      return { ...grant, tokens: null };
    }
  }

  private async useClientCredentials(previous: OAuthGrant | null): Promise<OAuthGrant> {
    const found = await this.discover(previous);
    const { client_id = '', scope = computeScopeUnion(found.scope, previous?.scope) } = this.source.oauth;
    const terms = { ...found, scope, client: { client_id }, style: previous?.style };
    const form = { grant_type: 'client_credentials', scope } as const;
    const { tokens, style } = await requestTokens(this.egress, this.source, terms, form);
    return { version: 1, ...terms, style, tokens: { ...tokens, refresh: undefined } };
  }

  /** A pre-registered client stays with the server that it first met, so a source cannot send its secret elsewhere. */
  private async discover(previous: OAuthGrant | null): Promise<DiscoveredServer> {
    const { oauth, boundIssuer } = this.source;
    const earlier = oauth.client_id || hasOAuthSecret(oauth) ? (boundIssuer ?? previous?.server.issuer) : undefined;
    const found = await discoverServer(this.egress, this.source, earlier);
    await this.onIssuer?.(earlier ?? found.server.issuer);
    return found;
  }

  private async withSafeErrors<T>(flow: () => Promise<T>): Promise<T> {
    try {
      return await flow();
    } catch (error) {
      throw oauthFailure(this.source.label, error);
    }
  }
}

/** The grant's tokens, or the words that follow the source's name to say why it has none to use. */
export function tokensOrProblem(grant: OAuthGrant | null, rejected: RejectedToken | null): Tokens | string {
  if (!grant) return 'is not connected';
  if (lackingScope(grant, rejected) !== null) return 'needs a wider OAuth scope';
  return grant.tokens ?? 'has an expired OAuth grant';
}

/** The scope that the source has just demanded of the grant's current token, or null if that is not why it refused. */
function lackingScope(grant: OAuthGrant | null, rejected: RejectedToken | null): string | null {
  if (!rejected || rejected.token !== grant?.tokens?.access) return null;
  const { error, scope = '' } = parseChallenge(rejected.challenge);
  return error === 'insufficient_scope' ? scope : null;
}
