import { IssuerMismatchError } from '@modelcontextprotocol/client';
import { hasOAuthSecret, type SourceOAuth } from '@toolgate/contracts';
import type { Egress } from '@toolgate/egress';
import { type MetadataReader, metadataReader } from './metadata-reader';
import { NO_METADATA, oauthProblem } from './oauth-failure';
import type { OAuthSource, ServerMetadata } from './oauth-grant';
import { canonicalUrl, describeResource } from './resource-metadata';
import { isSameIssuer, readServerMetadata } from './server-metadata';
import { vendorProfile } from './vendor-profile';

export interface DiscoveredServer {
  server: ServerMetadata;
  resource: string | undefined;
  /** What the source asks for when the operator has not said. */
  scope: string | undefined;
}

/** Finds a source's authorization server by RFC 9728 and RFC 8414. With an `earlier` issuer, no other will do. */
export async function discoverServer(egress: Egress, source: OAuthSource, earlier?: string): Promise<DiscoveredServer> {
  const { oauth, url } = source;
  const { authorization_endpoint, token_endpoint, issuer } = oauth;
  if (token_endpoint) {
    const name = issuer ? { issuer } : { issuer: token_endpoint, stated_issuer: null };
    const server = { ...name, authorization_endpoint, token_endpoint };
    return { server, resource: resourceToSend(oauth, server, canonicalUrl(url)), scope: undefined };
  }
  const read = metadataReader(egress, source.allow);
  // A user's token goes to the server that the operator named, whatever the source says of itself.
  const { resource, issuers, scope } =
    oauth.grant_type === 'token_exchange'
      ? { resource: canonicalUrl(url), issuers: [], scope: undefined }
      : await describeResource(egress, read, source);
  const chosen = chooseIssuer(oauth, issuers, earlier);
  const server = chosen
    ? await readServerMetadata(read, chosen)
    : ((await readOwnMetadata(read, url)) ?? assumedMetadata(source));
  if (!server) throw oauthProblem(NO_METADATA);
  return { server, resource: resourceToSend(oauth, server, resource), scope };
}

function chooseIssuer(oauth: SourceOAuth, named: string[], earlier: string | undefined): string | undefined {
  const issuer = oauth.issuer ?? earlier;
  if (!issuer || named.length === 0) return issuer ?? named[0];
  const match = named.find((candidate) => isSameIssuer(candidate, issuer));
  if (match) return match;
  throw oauthProblem(
    oauth.issuer
      ? 'the source does not name oauth.issuer among its authorization servers'
      : 'the source names another authorization server than before; to accept it, set oauth.issuer and give any secret again',
  );
}

/**
 * Under revision 2025-03-26 a source is its own authorization server. Many serve a copy of another's metadata instead.
 * That only names the other, whose endpoints are then read from the server itself.
 */
async function readOwnMetadata(read: MetadataReader, url: string): Promise<ServerMetadata | null> {
  try {
    return await readServerMetadata(read, `${new URL(url).origin}/`);
  } catch (error) {
    if (!(error instanceof IssuerMismatchError) || !URL.canParse(error.received ?? '')) throw error;
    const server = await readServerMetadata(read, error.received ?? '');
    if (!server) throw error;
    return server;
  }
}

/** That revision requires PKCE. Only a registration shows that the endpoints exist, so no secret is sent on a guess. */
function assumedMetadata({ url, oauth }: OAuthSource): ServerMetadata | null {
  if (oauth.client_id || hasOAuthSecret(oauth)) return null;
  const { origin } = new URL(url);
  return {
    issuer: origin,
    assumed: true,
    authorization_endpoint: `${origin}/authorize`,
    token_endpoint: `${origin}/token`,
    registration_endpoint: `${origin}/register`,
    code_challenge_methods_supported: ['S256'],
  };
}

/**
 * With no resource, the scope alone says what a token is for. So where the source chose the scope and no person will
 * see it, the resource is sent even to a server that may refuse it.
 */
function resourceToSend(oauth: SourceOAuth, server: ServerMetadata, own: string): string | undefined {
  if (oauth.resource !== undefined) return oauth.resource || undefined;
  const isScopeSeen = oauth.scope !== undefined || oauth.grant_type === 'authorization_code';
  return isScopeSeen && vendorProfile(server.token_endpoint).scopeNamesResource ? undefined : own;
}
