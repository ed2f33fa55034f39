import type { SourceOAuth } from '@toolgate/contracts';
import type { Allowance } from '@toolgate/egress';

export interface OAuthSource {
  label: string;
  url: string;
  headers: Readonly<Record<string, string>>;
  oauth: SourceOAuth;
  allow: Allowance;
  /** Whether `url` is the base of a REST API, to which no MCP request may be posted. */
  isApi?: boolean;
  /** The authorization server that the source's secret was first used with. */
  boundIssuer?: string;
}

/** The parts of an authorization server's metadata (RFC 8414) that the flows use. */
export interface ServerMetadata {
  /** What the server is known by: the name to which secrets are bound. */
  issuer: string;
  /** What it calls itself, where that is another name. Null if nobody has said. */
  stated_issuer?: string | null;
  /** Whether the server has no metadata, and these are the endpoints that revision 2025-03-26 assumes. */
  assumed?: true;
  token_endpoint: string;
  authorization_endpoint?: string;
  registration_endpoint?: string;
  revocation_endpoint?: string;
  scopes_supported?: string[];
  grant_types_supported?: string[];
  token_endpoint_auth_methods_supported?: string[];
  code_challenge_methods_supported?: string[];
  client_id_metadata_document_supported?: boolean;
  authorization_response_iss_parameter_supported?: boolean;
}

export interface ClientIdentity {
  client_id: string;
  client_secret?: string;
  token_endpoint_auth_method?: string;
}

/** The ways in which servers want a client secret. */
export type SecretStyle = 'basic' | 'basic_encoded' | 'basic_with_id' | 'post';

/** How a server wants its token requests, where servers differ. It is learnt from their answers. */
export interface RequestStyle {
  secret?: SecretStyle;
  scopeOnRefresh?: boolean;
  resourceOnRefresh?: boolean;
}

/** Whom tokens come from, and what they are asked for. */
export interface GrantTerms {
  server: ServerMetadata;
  client: ClientIdentity;
  /** The RFC 8707 resource indicator, if one is sent. */
  resource: string | undefined;
  scope: string | undefined;
  style?: RequestStyle;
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

/** Whether the grant has a token that works, or can get one with nobody's help. */
export const isUsable = ({ tokens }: OAuthGrant): boolean =>
  !!tokens && (!!tokens.refresh || !isPast(tokens.expiresAt));

export const isPast = (time: number | null): boolean => time !== null && time <= Date.now();
