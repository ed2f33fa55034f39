import {
  type AuthorizationServerMetadata,
  checkResourceAllowed,
  discoverAuthorizationServerMetadata,
  discoverOAuthProtectedResourceMetadata,
  type OAuthProtectedResourceMetadata,
} from '@modelcontextprotocol/client';
import { type Egress, EgressError } from '@toolgate/egress';
import { oauthProblem } from './oauth-failure';
import { type Challenge, type OAuthSource, parseChallenge } from './oauth-grant';

export const OAUTH_LIMITS = { timeoutMs: 10_000, maxBytes: 256 * 1024 };

export interface DiscoveredServer {
  server: AuthorizationServerMetadata;
  resource: string;
  /** What the source asks for when the operator has not said. */
  scope: string | undefined;
}

const REVISION = '2026-07-28';
const PROBE = {
  headers: {
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
    'mcp-protocol-version': REVISION,
    'mcp-method': 'tools/list',
  },
  body: JSON.stringify({
    jsonrpc: '2.0',
    id: 0,
    method: 'tools/list',
    params: {
      _meta: { 'io.modelcontextprotocol/protocolVersion': REVISION, 'io.modelcontextprotocol/clientCapabilities': {} },
    },
  }),
};

/** Asks the source for its tools with no token, to read the challenge. An HTTP+SSE source takes only a GET. */
async function probe(egress: Egress, { url, headers, allow }: OAuthSource): Promise<Challenge> {
  const request = { url, ...OAUTH_LIMITS };
  let response = await egress.request(allow, {
    ...request,
    ...PROBE,
    method: 'POST',
    headers: { ...headers, ...PROBE.headers },
  });
  response.discard();
  if (response.status === 404 || response.status === 405) {
    response = await egress.request(allow, {
      ...request,
      method: 'GET',
      headers: { ...headers, accept: 'text/event-stream' },
    });
    response.discard();
  }
  return parseChallenge(response.headers['www-authenticate']?.toString() ?? null);
}

/** Many sites redirect an unknown path to a login page. That counts as absent, so the next well-known URL is tried. */
function metadataFetch(egress: Egress, { allow }: OAuthSource): typeof fetch {
  const fetchFn = egress.fetchFor(allow, OAUTH_LIMITS);
  return (input, init) =>
    fetchFn(input, init).catch((error: unknown) => {
      if (error instanceof EgressError && error.kind === 'redirect') return new Response(null, { status: 404 });
      throw error;
    });
}

/** The source's URL without its user-info and query. Its path stays whole, since it names the resource. */
function canonicalUrl(url: string): string {
  const { origin, pathname } = new URL(url);
  return pathname === '/' ? origin : origin + pathname;
}

const withoutFinalSlash = (url: string): string => url.replace(/\/$/, '');

function chooseIssuer(
  { oauth, url }: OAuthSource,
  described: OAuthProtectedResourceMetadata | null,
  earlier: string | undefined,
): string {
  const named = described?.authorization_servers ?? [];
  const issuer = oauth.issuer ?? earlier;
  // Under revision 2025-03-26 a source is its own authorization server.
  if (!issuer || named.length === 0) return issuer ?? named[0] ?? `${new URL(url).origin}/`;
  const match = named.find((candidate) => withoutFinalSlash(candidate) === withoutFinalSlash(issuer));
  if (match) return match;
  throw oauthProblem(
    oauth.issuer
      ? 'the source does not name oauth.issuer among its authorization servers'
      : 'the source names another authorization server than before; to accept it, set oauth.issuer and give any secret again',
  );
}

/** Finds a source's authorization server by RFC 9728 and RFC 8414. With an `earlier` issuer, no other will do. */
export async function discoverServer(egress: Egress, source: OAuthSource, earlier?: string): Promise<DiscoveredServer> {
  const url = canonicalUrl(source.url);
  const { token_endpoint, issuer = token_endpoint } = source.oauth;
  if (token_endpoint && issuer) {
    const server = { issuer, token_endpoint, authorization_endpoint: '', response_types_supported: [] };
    return { server, resource: url, scope: undefined };
  }
  const fetchFn = metadataFetch(egress, source);
  const { resourceMetadataUrl, scope } = await probe(egress, source);
  const described = await discoverOAuthProtectedResourceMetadata(url, { resourceMetadataUrl }, fetchFn).catch(
    (error: unknown) => {
      if (error instanceof EgressError) throw error;
      if (resourceMetadataUrl)
        throw oauthProblem('the resource metadata that the source points to is missing or malformed');
      return null;
    },
  );
  if (described && !checkResourceAllowed({ requestedResource: url, configuredResource: described.resource })) {
    throw oauthProblem("the source's metadata describes another resource than the source's URL");
  }
  const server = await discoverAuthorizationServerMetadata(chooseIssuer(source, described, earlier), { fetchFn });
  if (!server)
    throw oauthProblem('no authorization server metadata was found; set oauth.issuer or oauth.token_endpoint');
  return {
    server,
    resource: described?.resource ?? url,
    scope: scope ?? (described?.scopes_supported?.join(' ') || undefined),
  };
}
