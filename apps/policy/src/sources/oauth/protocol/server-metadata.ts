import { buildDiscoveryUrls, IssuerMismatchError } from '@modelcontextprotocol/client';
import { z } from 'zod';
import { flag, text, words } from './answer-fields';
import { type MetadataReader, withoutFinalSlash } from './metadata-reader';
import type { ServerMetadata } from './oauth-grant';
import { isVendorAlias } from './vendor-profile';

const documentSchema = z.object({
  issuer: text,
  authorization_endpoint: text,
  token_endpoint: text,
  registration_endpoint: text,
  revocation_endpoint: text,
  scopes_supported: words,
  grant_types_supported: words,
  token_endpoint_auth_methods_supported: words,
  code_challenge_methods_supported: words,
  client_id_metadata_document_supported: flag,
  authorization_response_iss_parameter_supported: flag,
});

/** Whether two names differ at most by a final slash, the case of the host, or a default port. */
export function isSameIssuer(one: string, other: string): boolean {
  const normal = (issuer: string): string => withoutFinalSlash(URL.parse(issuer)?.href ?? issuer);
  return normal(one) === normal(other);
}

/**
 * The metadata of the server called `named`, or null if it has none. Throws an `IssuerMismatchError` if all that was
 * found is another server's.
 */
export async function readServerMetadata(read: MetadataReader, named: string): Promise<ServerMetadata | null> {
  const standard = buildDiscoveryUrls(named).map(({ url }) => url.href);
  const appended = `${withoutFinalSlash(named)}/.well-known/oauth-authorization-server`;
  const atRoot = buildDiscoveryUrls(new URL(named).origin).map(({ url }) => url.href);
  let other: string | undefined;

  for await (const document of read([...standard, appended])) {
    const server = toMetadata(document, named);
    if (!server) continue;
    if (isSameIssuer(server.issuer, named)) return server;
    if (isAlias(named, server)) return { ...server, issuer: named, stated_issuer: server.issuer };
    other ??= server.issuer;
  }
  if (other !== undefined) throw new IssuerMismatchError('metadata', named, other);
  // What is at the root of a host may be another tenant's, so it counts only if it gives this very name.
  for await (const document of read(atRoot.filter((url) => !standard.includes(url)))) {
    const server = toMetadata(document, named);
    if (server && isSameIssuer(server.issuer, named)) return server;
  }
  return null;
}

function toMetadata(document: Record<string, unknown>, named: string): ServerMetadata | null {
  const { issuer, ...fields } = documentSchema.parse(document);
  const absolute = (endpoint: string | undefined): string | undefined => endpoint && URL.parse(endpoint, named)?.href;
  const token_endpoint = absolute(fields.token_endpoint);
  if (!issuer || !token_endpoint) return null;
  return {
    ...fields,
    issuer,
    token_endpoint,
    authorization_endpoint: absolute(fields.authorization_endpoint),
    registration_endpoint: absolute(fields.registration_endpoint),
    revocation_endpoint: absolute(fields.revocation_endpoint),
  };
}

/**
 * A host with a path for each tenant may call itself by the bare host, as Atlassian's does. That mixes nothing up while
 * codes and secrets go to that same host.
 */
function isAlias(name: string, { issuer, token_endpoint }: ServerMetadata): boolean {
  const [named, stated] = [new URL(name), URL.parse(issuer)];
  if (!stated) return false;
  const isOwnHost = isSameIssuer(issuer, named.origin) && new URL(token_endpoint).origin === named.origin;
  return isOwnHost || isVendorAlias(named, stated);
}

/** The `iss` that an authorization response must have if it has one, given the one that came. */
export function expectedIss({ issuer, stated_issuer = issuer }: ServerMetadata, iss = ''): string | undefined {
  // Entra's metadata for many tenants has a placeholder for the tenant of whoever signs in.
  return stated_issuer?.replace('{tenantid}', (placeholder) => /[\da-f-]{36}/.exec(iss)?.[0] ?? placeholder);
}
