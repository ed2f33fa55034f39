import type { SourceOAuth } from '@toolgate/contracts';
import { clientAssertion } from './client-assertion';
import { clientCredentials, type Credentials } from './client-secret';
import type { ClientIdentity, GrantTerms, SecretStyle } from './oauth-grant';
import { vendorProfile } from './vendor-profile';

/** An operator's secret is not stored with a grant, so the present one is added here. */
export function clientOf({ client_secret }: SourceOAuth, { client }: GrantTerms): ClientIdentity {
  return client_secret ? { ...client, client_secret } : client;
}

/** The headers and form fields by which the authorization server knows Toolgate. An exchange may have none. */
export async function authenticateClient(
  oauth: SourceOAuth,
  terms: GrantTerms,
  style: SecretStyle | undefined,
): Promise<Credentials> {
  if (terms.client.client_id === '') return { headers: {}, form: {} };
  if (!oauth.private_key) return clientCredentials(clientOf(oauth, terms), style);
  const { token_endpoint, stated_issuer, issuer } = terms.server;
  const audience = vendorProfile(token_endpoint).assertionForEndpoint ? token_endpoint : (stated_issuer ?? issuer);
  return { headers: {}, form: await clientAssertion(oauth, audience) };
}
