import type { OAuthClientMetadata } from '@modelcontextprotocol/client';
import { z } from 'zod';
import { jsonObjectIn, text } from './answer-fields';
import { NO_METADATA, oauthProblem } from './oauth-failure';
import type { ClientIdentity, ServerMetadata } from './oauth-grant';

/** How this deployment is known to an authorization server. */
export interface ClientUrls {
  redirectUri: string;
  /** Of the client ID metadata document; null when it is not served over https. */
  metadataUrl: string | null;
}

const GRANT_TYPES = ['authorization_code', 'refresh_token'];
const AUTH_METHODS = ['client_secret_basic', 'client_secret_post', 'none'];

const registeredSchema = z.object({
  client_id: z.union([z.string().min(1), z.int().transform(String)]),
  client_secret: text,
  token_endpoint_auth_method: text,
});

export const isLoopback = (url: URL): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);

function clientMetadata(redirectUri: string): OAuthClientMetadata {
  return {
    client_name: 'Toolgate',
    application_type: isLoopback(new URL(redirectUri)) ? 'native' : 'web',
    redirect_uris: [redirectUri],
    grant_types: GRANT_TYPES,
    response_types: ['code'],
  };
}

/** The client ID metadata document, or null where it has no https URL. */
export function clientDocument({ redirectUri, metadataUrl }: ClientUrls): Record<string, unknown> | null {
  if (!metadataUrl) return null;
  return { client_id: metadataUrl, ...clientMetadata(redirectUri), token_endpoint_auth_method: 'none' };
}

/** For a source with no `client_id`: the metadata document if the server takes one, or else a new registration. */
export async function identifyClient(
  fetchFn: typeof fetch,
  server: ServerMetadata,
  { redirectUri, metadataUrl }: ClientUrls,
  scope: string | undefined,
): Promise<ClientIdentity> {
  if (metadataUrl && server.client_id_metadata_document_supported) return { client_id: metadataUrl };
  const { registration_endpoint: endpoint, token_endpoint_auth_methods_supported: methods } = server;
  if (!endpoint) throw oauthProblem('the authorization server does not register clients; set oauth.client_id');
  const headers = { 'content-type': 'application/json', accept: 'application/json' };
  const register = (body: object): Promise<Response> =>
    fetchFn(endpoint, { method: 'POST', headers, body: JSON.stringify(body) });

  let method = AUTH_METHODS.find((candidate) => methods?.includes(candidate));
  const metadata = clientMetadata(redirectUri);
  let response = await register({ ...metadata, scope, token_endpoint_auth_method: method });
  if ([400, 403, 422].includes(response.status)) {
    // Servers refuse a scope, a grant type or a confidential client that they do not offer to strangers.
    if (!methods || methods.includes('none')) method = 'none';
    const offered = server.grant_types_supported ?? GRANT_TYPES;
    const grant_types = offered.includes('refresh_token') ? GRANT_TYPES : ['authorization_code'];
    response = await register({
      ...metadata,
      application_type: undefined,
      grant_types,
      token_endpoint_auth_method: method,
    });
  }
  const { data: client } = registeredSchema.safeParse(jsonObjectIn(await response.text()));
  if (!response.ok || !client) {
    const outcome = response.ok ? 'gave no client_id' : `was refused (HTTP ${response.status})`;
    throw oauthProblem(server.assumed ? NO_METADATA : `dynamic registration ${outcome}; set oauth.client_id`);
  }
  // A server that gives a secret, and does not say otherwise, expects to be shown it.
  const asked = client.client_secret && method === 'none' ? undefined : method;
  return { ...client, token_endpoint_auth_method: client.token_endpoint_auth_method ?? asked };
}
