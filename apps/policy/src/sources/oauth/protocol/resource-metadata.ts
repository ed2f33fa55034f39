import { checkResourceAllowed } from '@modelcontextprotocol/client';
import { type Egress, EgressError } from '@toolgate/egress';
import { z } from 'zod';
import { words } from './answer-fields';
import { type Challenge, parseChallenge } from './challenge';
import { type MetadataReader, OAUTH_LIMITS, withoutFinalSlash } from './metadata-reader';
import { oauthProblem } from './oauth-failure';
import type { OAuthSource } from './oauth-grant';
import { vendorProfile } from './vendor-profile';

/** What a source says about its own protection (RFC 9728). */
export interface ResourceMetadata {
  resource: string;
  /** Empty if it names none. */
  issuers: string[];
  scope: string | undefined;
}

const documentSchema = z.object({
  resource: words,
  authorization_servers: words,
  authorization_server: words,
  scopes_supported: words,
});

const WELL_KNOWN = '/.well-known/oauth-protected-resource';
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

/** The source's URL without its user-info and query. Its path stays whole, since it names the resource. */
export function canonicalUrl(url: string): string {
  const { origin, pathname } = new URL(url);
  return pathname === '/' ? origin : origin + pathname;
}

export async function describeResource(
  egress: Egress,
  read: MetadataReader,
  source: OAuthSource,
): Promise<ResourceMetadata> {
  const url = canonicalUrl(source.url);
  const { origin, pathname } = new URL(url);
  const path = withoutFinalSlash(pathname);
  const challenge = await probe(egress, source);
  const pointers = challenge.resourceMetadata.flatMap((pointer) => URL.parse(pointer, url)?.href ?? []);
  const wellKnown = [WELL_KNOWN + path, WELL_KNOWN + pathname.replace(/^\/$/, ''), WELL_KNOWN, path + WELL_KNOWN];

  for await (const document of read([...pointers, ...wellKnown.map((place) => origin + place)])) {
    const described = documentSchema.parse(document);
    const named = described.authorization_servers ?? described.authorization_server ?? [];
    if (!described.resource && named.length === 0) continue;
    const issuers = named.map((issuer) => issuer.replace(/\/\.well-known\/[\w-]+$/, ''));
    if (!issuers.every((issuer) => URL.canParse(issuer))) {
      throw oauthProblem("the source's metadata names an authorization server by something other than a URL");
    }
    const resource = ownName(described.resource ?? [url], source, issuers);
    return { resource, issuers, scope: challenge.scope ?? described.scopes_supported?.join(' ') };
  }
  if (pointers.length > 0)
    throw oauthProblem('the resource metadata that the source points to is missing or malformed');
  return { resource: url, issuers: [], scope: challenge.scope };
}

/** A source that could name another's resource would be given the tokens for it. */
function ownName(names: string[], { url, oauth }: OAuthSource, issuers: string[]): string {
  const requestedResource = canonicalUrl(url);
  const isUrl = (name: string): boolean => /^https?:/i.test(name) && URL.canParse(name);
  const own = names
    .filter(isUrl)
    .find((name) =>
      checkResourceAllowed({ requestedResource, configuredResource: withoutFinalSlash(canonicalUrl(name)) }),
    );
  if (own) return own;
  // An id such as api://… cannot be checked. It is let pass where it would not be sent, and is never used.
  const isUnused = oauth.resource !== undefined || issuers.some((issuer) => vendorProfile(issuer).scopeNamesResource);
  if (names.some((name) => name === oauth.resource || (isUnused && !isUrl(name)))) return requestedResource;
  throw oauthProblem(
    "the source's metadata describes another resource than the source's URL; if it is right, set it as oauth.resource",
  );
}

/** Asks the source for its tools with no token, to read the challenge. An HTTP+SSE source or a REST API gets a GET. */
async function probe(egress: Egress, { url, headers, allow, isApi }: OAuthSource): Promise<Challenge> {
  const request = { url, ...OAUTH_LIMITS };
  try {
    const first = isApi
      ? { method: 'GET', headers }
      : { ...PROBE, method: 'POST', headers: { ...headers, ...PROBE.headers } };
    let response = await egress.request(allow, { ...request, ...first });
    response.discard();
    if (!isApi && (response.status === 404 || response.status === 405)) {
      response = await egress.request(allow, {
        ...request,
        method: 'GET',
        headers: { ...headers, accept: 'text/event-stream' },
      });
      response.discard();
    }
    // Amazon's API Gateway renames the header.
    const header = response.headers['www-authenticate'] ?? response.headers['x-amzn-remapped-www-authenticate'];
    return parseChallenge(header?.toString() ?? null);
  } catch (error) {
    // A request with no token may be sent to a login page.
    if (error instanceof EgressError && error.kind === 'redirect') return parseChallenge(null);
    throw error;
  }
}
