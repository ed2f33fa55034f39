import {
  type AuthorizationServerMetadata,
  extractWWWAuthenticateParams,
  type OAuthClientInformationMixed,
  type OAuthTokens,
} from '@modelcontextprotocol/client';
import { type SourceOAuth, ToolgateError } from '@toolgate/contracts';
import type { Allowance } from '@toolgate/egress';

export interface OAuthSource {
  label: string;
  url: string;
  headers: Readonly<Record<string, string>>;
  oauth: SourceOAuth;
  allow: Allowance;
  /** The authorization server that the source's secret was first used with. */
  boundIssuer?: string;
}

/** Whom tokens come from, and what they are asked for. */
export interface GrantTerms {
  server: AuthorizationServerMetadata;
  client: OAuthClientInformationMixed;
  /** The RFC 8707 resource indicator. */
  resource: string;
  scope: string | undefined;
}

export interface Tokens {
  access: string;
  refresh: string | undefined;
  /** What the server says that it gave, where it does. */
  scope: string | undefined;
  /** Milliseconds since the epoch; null when the server gave no lifetime. */
  expiresAt: number | null;
  renewAt: number | null;
}

/** What a source was authorized with, and its current tokens. Stored as sealed JSON. */
export interface OAuthGrant extends GrantTerms {
  version: 1;
  /** Null once they can be neither used nor refreshed. */
  tokens: Tokens | null;
  /** What the source has demanded beyond what the token carries. */
  missingScope?: string;
}

/** A browser's visit to the authorization server that has not come back yet. Stored as sealed JSON. */
export interface OAuthAttempt extends GrantTerms {
  version: 1;
  codeVerifier: string;
  redirectUri: string;
}

/** A token that the source has just refused, and its `WWW-Authenticate` header. */
export interface RejectedToken {
  token: string;
  challenge: string | null;
}

export type Challenge = ReturnType<typeof extractWWWAuthenticateParams>;

const MAX_RENEW_AHEAD_MS = 60_000;
const MAX_LIFETIME_SECONDS = 10 * 365 * 86_400;

export function parseChallenge(header: string | null): Challenge {
  const bearer = /\bBearer [\x20-\x7e]*/i.exec(header ?? '')?.[0];
  if (!bearer) return {};
  const challenge = extractWWWAuthenticateParams(new Response(null, { headers: { 'www-authenticate': bearer } }));
  return { ...challenge, scope: challenge.scope?.slice(0, 1024) };
}

export function tokensOf(issued: OAuthTokens): Tokens {
  if (!/^[\x21-\x7e]+$/.test(issued.access_token)) {
    throw new ToolgateError('oauth_failed', 'the authorization server issued a token that cannot go in a header');
  }
  const now = Date.now();
  // Some servers send 0 for a token that does not expire.
  const lifetime = issued.expires_in ? Math.min(Math.max(issued.expires_in, 0), MAX_LIFETIME_SECONDS) * 1000 : null;
  return {
    access: issued.access_token,
    refresh: issued.refresh_token,
    scope: issued.scope,
    expiresAt: lifetime === null ? null : now + lifetime,
    renewAt: lifetime === null ? null : now + lifetime - Math.min(MAX_RENEW_AHEAD_MS, lifetime / 4),
  };
}

export const isPast = (time: number | null): boolean => time !== null && time <= Date.now();

export const hasSecret = (oauth: SourceOAuth): boolean => Boolean(oauth.client_secret ?? oauth.private_key);
