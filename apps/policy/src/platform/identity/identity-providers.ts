import { Injectable } from '@nestjs/common';
import { isSecureUrl } from '@toolgate/contracts';
import { Egress, type Allowance } from '@toolgate/egress';
import { LRUCache } from 'lru-cache';
import * as oidc from 'openid-client';
import { clientAuthentications } from './client-authentication';
import { IdentityProviderError } from './identity-provider-error';

const LIMITS = { timeoutMs: 10_000, maxBytes: 512 * 1024, followMoved: true };
const METADATA_TTL_MS = 5 * 60_000;

/** How long a failed discovery is remembered, so that strangers who open a sign-in page cannot cause a fetch each. */
const FAILURE_TTL_MS = 2000;

/** Toolgate as a client of one identity provider. */
export interface OidcClient {
  issuer: string;
  clientId: string;
  /** Absent for a public client. */
  clientSecret?: string | null;
  allow: Allowance;
  /** For `grant` only: used in place of discovery. */
  tokenEndpoint?: string;
}

export interface SignInOptions {
  redirectUri: string;
  /** By default a random one. */
  state?: string;
  /** By default `openid`, and those of `profile`, `email`, `groups` and `optionalScopes` that the provider lists. */
  scope?: string | null;
  optionalScopes?: readonly string[];
  /** Such as `prompt`. */
  parameters?: Record<string, string>;
}

/** Secret. Keep it sealed and tied to the browser until that comes back. */
export interface PendingSignIn {
  state: string;
  nonce: string;
  codeVerifier: string;
  redirectUri: string;
}

export type IssuedTokens = oidc.TokenEndpointResponse;

export interface SignedIn {
  /** Those of the ID token, over those of the userinfo endpoint if that was asked. */
  claims: oidc.IDToken;
  tokens: IssuedTokens;
}

/** The only way to an OpenID provider. Every request goes through the egress guard, and every failure is an `IdentityProviderError`. */
@Injectable()
export class IdentityProviders {
  private readonly discovered = new LRUCache<string, Promise<oidc.ServerMetadata>>({ max: 1000, ttl: METADATA_TTL_MS });

  constructor(private readonly egress: Egress) {}

  /** The provider's OpenID configuration, from a cache unless `fresh`. */
  discover({ issuer, allow }: Pick<OidcClient, 'issuer' | 'allow'>, fresh = false): Promise<oidc.ServerMetadata> {
    const key = JSON.stringify([issuer, allow.entries]);
    const known = fresh ? undefined : this.discovered.get(key);
    if (known) return known;
    const metadata = safely(() => this.fetchMetadata(issuer, allow));
    this.discovered.set(key, metadata);
    metadata.catch(() => {
      if (this.discovered.peek(key) === metadata) this.discovered.set(key, metadata, { ttl: FAILURE_TTL_MS });
    });
    return metadata;
  }

  /** Where to send the browser, with PKCE, a state and a nonce. */
  beginSignIn(client: OidcClient, options: SignInOptions): Promise<{ url: string; pending: PendingSignIn }> {
    return safely(async () => {
      const server = await this.discover(client);
      const pending: PendingSignIn = {
        state: options.state ?? oidc.randomState(),
        nonce: oidc.randomNonce(),
        codeVerifier: oidc.randomPKCECodeVerifier(),
        redirectUri: options.redirectUri,
      };
      const url = oidc.buildAuthorizationUrl(this.configure(client, server, oidc.None()), {
        ...options.parameters,
        redirect_uri: pending.redirectUri,
        scope: options.scope ?? defaultScope(server, options.optionalScopes),
        state: pending.state,
        nonce: pending.nonce,
        code_challenge: await oidc.calculatePKCECodeChallenge(pending.codeVerifier),
        code_challenge_method: 'S256',
      });
      requireSecure(url);
      return { url: url.href, pending };
    });
  }

  /**
   * Exchanges the code in the callback's `query`, and checks the ID token and its signature. The userinfo endpoint is
   * asked if the ID token lacks one of `wantedClaims`, which are names or dotted paths.
   */
  finishSignIn(
    client: OidcClient,
    pending: PendingSignIn,
    query: URLSearchParams,
    wantedClaims: readonly string[] = [],
  ): Promise<SignedIn> {
    return this.authenticated(client, async (config) => {
      oidc.enableNonRepudiationChecks(config);
      const tokens = await oidc.authorizationCodeGrant(config, new URL(`?${query.toString()}`, pending.redirectUri), {
        expectedState: pending.state,
        expectedNonce: pending.nonce,
        pkceCodeVerifier: pending.codeVerifier,
        idTokenExpected: true,
      });
      return withUserInfo(config, { tokens, claims: tokens.claims() as oidc.IDToken }, wantedClaims);
    });
  }

  /** Asks about the user again, as `finishSignIn` does. Null if the provider's answer has no ID token. */
  refresh(client: OidcClient, refreshToken: string, wantedClaims: readonly string[] = []): Promise<SignedIn | null> {
    return this.authenticated(client, async (config) => {
      oidc.enableNonRepudiationChecks(config);
      const tokens = await oidc.refreshTokenGrant(config, refreshToken);
      const claims = tokens.claims();
      return claims ? withUserInfo(config, { tokens, claims }, wantedClaims) : null;
    });
  }

  /** Any request to the token endpoint, such as a refresh or a token exchange. `claims` are those of a new ID token. */
  grant(
    client: OidcClient,
    grantType: string,
    parameters: Record<string, string>,
  ): Promise<{ tokens: IssuedTokens; claims: oidc.IDToken | undefined }> {
    return this.authenticated(client, async (config) => {
      const tokens = await oidc.genericGrantRequest(config, grantType, parameters);
      return { tokens, claims: tokens.claims() };
    });
  }

  /** Sends the secret in the other way if the client is refused, which a server decides before it spends a grant. */
  private async authenticated<T>(client: OidcClient, request: (config: oidc.Configuration) => Promise<T>): Promise<T> {
    const { issuer, tokenEndpoint } = client;
    const server = tokenEndpoint ? { issuer, token_endpoint: tokenEndpoint } : await this.discover(client);
    let refusal: unknown;
    for (const authentication of clientAuthentications(client.clientSecret, server)) {
      try {
        return await request(this.configure(client, server, authentication));
      } catch (error) {
        const failure = IdentityProviderError.from(error);
        if (failure.oauthCode !== 'invalid_client') throw failure;
        refusal = failure;
      }
    }
    throw refusal;
  }

  private configure(client: OidcClient, server: oidc.ServerMetadata, auth: oidc.ClientAuth): oidc.Configuration {
    const config = new oidc.Configuration(server, client.clientId, undefined, auth);
    config[oidc.customFetch] = this.fetchFor(client.allow);
    // `requireSecure` takes its place, and excepts loopback.
    oidc.allowInsecureRequests(config);
    return config;
  }

  private async fetchMetadata(issuer: string, allow: Allowance): Promise<oidc.ServerMetadata> {
    const base = issuer.replace(/\/$/, '');
    const config = await oidc.discovery(new URL(`${base}/.well-known/openid-configuration`), '-', {}, oidc.None(), {
      [oidc.customFetch]: this.fetchFor(allow),
      execute: [oidc.allowInsecureRequests],
    });
    const server = config.serverMetadata();
    // The library's own comparison lets Entra's `common` through, which stands for every organisation.
    if (server.issuer.replace(/\/$/, '') !== base) {
      throw new IdentityProviderError(`its configuration is for another issuer, ${server.issuer.slice(0, 200)}`);
    }
    return server;
  }

  private fetchFor(allow: Allowance): oidc.CustomFetch {
    const guarded = this.egress.fetchFor(allow, LIMITS);
    return (url, options) => {
      requireSecure(new URL(url));
      return guarded(url, options);
    };
  }
}

async function withUserInfo(
  config: oidc.Configuration,
  { claims, tokens }: SignedIn,
  wantedClaims: readonly string[],
): Promise<SignedIn> {
  const isComplete = wantedClaims.every((name) => (claims[name] ?? claims[name.split('.')[0] as string]) !== undefined);
  if (isComplete || !config.serverMetadata().userinfo_endpoint) return { claims, tokens };
  const userInfo = await oidc.fetchUserInfo(config, tokens.access_token, claims.sub).catch((error: unknown) => {
    const { problem, unavailable, code } = IdentityProviderError.from(error);
    const details = { unavailable, egressDenied: code === 'egress_denied' };
    throw new IdentityProviderError(`at its userinfo endpoint, ${problem}`, details);
  });
  return { claims: { ...userInfo, ...claims }, tokens };
}

function requireSecure({ href, host }: URL): void {
  if (isSecureUrl(href)) return;
  throw new IdentityProviderError(`${host} must use https, as all but loopback addresses must`);
}

/** Google and Entra refuse a scope that they do not know, and Okta and Dex send groups only if asked. */
function defaultScope({ scopes_supported }: oidc.ServerMetadata, optional: readonly string[] = []): string {
  const listed = Array.isArray(scopes_supported) ? scopes_supported : ['profile', 'email'];
  const wanted = ['profile', 'email', 'groups', ...optional].filter((scope) => listed.includes(scope));
  return [...new Set(['openid', ...wanted])].join(' ');
}

async function safely<T>(step: () => Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (error) {
    throw IdentityProviderError.from(error);
  }
}
